package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Managed is one entry of an object's managedFields.
type Managed struct {
	Manager string
	// Applied is set for a server-side apply. Any other write also holds the maps and lists that it made.
	Applied bool
	// Time is when the manager last changed the object, in whole seconds. It is zero for a write to the scale.
	Time   time.Time
	Fields *fieldpath.Set
}

// ManagedFields returns who holds which fields of a live object, but for its status.
func ManagedFields(live map[string]any) []Managed {
	var all []Managed
	for _, entry := range Items(live, "metadata", "managedFields") {
		m := Managed{Manager: Text(entry, "manager"), Applied: entry["operation"] == "Apply", Fields: fieldpath.NewSet()}
		m.Time, _ = time.Parse(time.RFC3339, Text(entry, "time"))
		// It was decoded from JSON.
		fields, _ := json.Marshal(Map(entry, "fieldsV1"))
		if entry["subresource"] != "status" && m.Fields.FromJSON(bytes.NewReader(fields)) == nil {
			all = append(all, m)
		}
	}
	return all
}

// Leaves returns the paths of the fields that have no others below them.
func (m Managed) Leaves() []fieldpath.Path {
	var paths []fieldpath.Path
	m.Fields.Leaves().Iterate(func(path fieldpath.Path) { paths = append(paths, path.Copy()) })
	return paths
}

// Within reports whether the manager holds a field, or any below it.
func (m Managed) Within(path fieldpath.Path) bool {
	below := m.Fields
	for _, element := range path {
		below = below.WithPrefix(element)
	}
	return m.Fields.Has(path) || !below.Empty()
}

// FieldAt returns the value at a path of managedFields, or nil.
func FieldAt(object map[string]any, path fieldpath.Path) any {
	var found any = object
	for _, element := range path {
		fields, _ := found.(map[string]any)
		list, _ := found.([]any)
		found = nil
		if element.FieldName != nil {
			found = fields[*element.FieldName]
		} else if i := slices.IndexFunc(list, func(item any) bool { return picks(element, item) }); i >= 0 {
			found = list[i]
		}
	}
	return found
}

// picks reports whether an element of a path stands for an item of a list.
func picks(element fieldpath.PathElement, item any) bool {
	if element.Key == nil {
		return element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}

// FieldName writes a path of managedFields as a [Difference] names its field.
func FieldName(path fieldpath.Path) string {
	var name strings.Builder
	for _, element := range path {
		switch {
		case element.FieldName != nil && strings.ContainsAny(*element.FieldName, "./"):
			fmt.Fprintf(&name, "[%q]", *element.FieldName)
		case element.FieldName != nil:
			name.WriteString("." + *element.FieldName)
		case element.Key != nil:
			var keys []string
			for _, key := range *element.Key {
				keys = append(keys, fmt.Sprint(key.Value.Unstructured()))
			}
			name.WriteString("[" + strings.Join(keys, "/") + "]")
		default:
			name.WriteString(element.String())
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

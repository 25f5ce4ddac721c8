package kube

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Difference is one field that differs. A nil side is absent.
type Difference struct {
	Field    string
	From, To any
}

// Lacks returns the fields of want that live does not have. It allows for the server's usual
// ways of rewriting an object, so that an empty result needs no dry run to confirm it.
func Lacks(live, want map[string]any) []Difference {
	d := differ{subset: true}
	d.compare("", declared(live), declared(AsStored(want)))
	return d.found
}

// AsStored turns a Secret's stringData into data, as the API server does. It does not change its argument.
func AsStored(object map[string]any) map[string]any {
	text := Map(object, "stringData")
	if text == nil || !RefOf(object).Is("", "Secret") {
		return object
	}
	object = maps.Clone(object)
	if data := Map(object, "data"); data != nil {
		object["data"] = maps.Clone(data)
	}
	for key := range text {
		Ensure(object, "data")[key] = base64.StdEncoding.EncodeToString([]byte(Text(text, key)))
	}
	delete(object, "stringData")
	return object
}

// Diff returns all that differs between two states of one object, but for what the server keeps for itself.
func Diff(before, after map[string]any) []Difference {
	var d differ
	d.compare("", declared(before), declared(after))
	return d.found
}

func declared(object map[string]any) map[string]any {
	out := maps.Clone(object)
	delete(out, "apiVersion")
	delete(out, "status")
	metadata := map[string]any{}
	for _, key := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		if value := Field(object, "metadata", key); value != nil {
			metadata[key] = value
		}
	}
	out["metadata"] = metadata
	return out
}

type differ struct {
	// subset ignores what only the first side has.
	subset bool
	found  []Difference
}

func (d *differ) compare(path string, from, to any) {
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	switch {
	case d.subset && (to == nil || from == nil && empty(to)):
	case (wasMap || from == nil) && (isMap || to == nil) && len(fromMap)+len(toMap) > 0:
		d.compareMaps(path, fromMap, toMap)
	case wasList && isList:
		d.compareLists(path, fromList, toList)
	case !reflect.DeepEqual(from, to) && !sameQuantity(path, from, to):
		d.found = append(d.found, Difference{strings.TrimPrefix(path, "."), from, to})
	}
}

func (d *differ) compareMaps(path string, from, to map[string]any) {
	keys := slices.Collect(maps.Keys(to))
	for key := range from {
		if _, both := to[key]; !both && !d.subset {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		// The server drops most zero values, but not from maps of strings.
		if value, ok := to[key].(string); ok && value == "" && from[key] == nil && isStringMap(path) {
			d.found = append(d.found, Difference{strings.TrimPrefix(path+"."+key, "."), nil, ""})
		} else if strings.ContainsAny(key, "./") {
			d.compare(fmt.Sprintf("%s[%q]", path, key), from[key], to[key])
		} else {
			d.compare(path+"."+key, from[key], to[key])
		}
	}
}

func isStringMap(path string) bool {
	return path == ".data" || strings.HasSuffix(path, ".labels") || strings.HasSuffix(path, ".annotations")
}

func (d *differ) compareLists(path string, from, to []any) {
	before := len(d.found)
	fromNames, toNames := byName(from), byName(to)
	switch {
	case len(from) == len(to) && slices.Equal(names(from), names(to)):
		for i := range to {
			label := fmt.Sprint(i)
			if toNames != nil {
				label = names(to)[i]
			}
			d.compare(path+"["+label+"]", from[i], to[i])
		}
		return
	case fromNames != nil && toNames != nil:
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(names(from), names(to))))) {
			d.compare(path+"["+name+"]", fromNames[name], toNames[name])
		}
	}
	if len(d.found) == before {
		d.found = append(d.found, Difference{strings.TrimPrefix(path, "."), from, to})
	}
}

func names(list []any) []string {
	out := make([]string, len(list))
	for i, item := range list {
		m, _ := item.(map[string]any)
		out[i] = Text(m, "name")
	}
	return out
}

// byName returns a list's items by their names, or nil unless each has its own.
func byName(list []any) map[string]any {
	items := map[string]any{}
	for i, name := range names(list) {
		if name == "" || items[name] != nil {
			return nil
		}
		items[name] = list[i]
	}
	return items
}

// empty reports whether the server would leave a value out. It keeps false and 0 where they mean
// something, so a dry run decides on those.
func empty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == ""
}

// quantityPath matches the fields in which the server rewrites an amount, such as 0.5 to 500m.
var quantityPath = regexp.MustCompile(`^\.spec\.(hard|.*\bresources\.)`)

func sameQuantity(path string, a, b any) bool {
	if !quantityPath.MatchString(path) {
		return false
	}
	x, errX := resource.ParseQuantity(fmt.Sprint(a))
	y, errY := resource.ParseQuantity(fmt.Sprint(b))
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

package limit

import (
	"reflect"
	"strings"
)

// What Go takes for a container and for each thing in it, about.
const (
	listSize, itemSize = 32, 16
	mapSize, entrySize = 256, 64
)

// ownSize returns the memory of a value, without that of the values in it.
func ownSize(v reflect.Value) int {
	switch v.Kind() {
	case reflect.Interface:
		return ownSize(v.Elem())
	case reflect.String:
		return v.Len()
	case reflect.Slice:
		return listSize + v.Len()*int(v.Type().Elem().Size())
	case reflect.Map:
		return mapSize + v.Len()*entrySize
	}
	return 0
}

// extent is how large values are when they are written out.
type extent struct {
	bytes, items int
	// endless is set for a value that holds itself, or has too many items or levels to tell.
	endless bool
}

// scalarSize is the text of a number or a switch, about.
const scalarSize = 8

// add takes in a value, and gives up at the limits.
func (e *extent) add(value any, depth int) {
	e.items++
	e.bytes += 2 * depth
	if e.items > maxItems || depth > maxDepth {
		e.endless = true
	}
	if e.endless {
		return
	}
	// Reflection is slow, and nearly all values have these types.
	switch v := value.(type) {
	case string:
		e.bytes += len(v)
		if depth > 0 {
			e.bytes += 2 * depth * strings.Count(v, "\n")
		}
	case []byte:
		e.bytes += len(v)
	case nil, bool, int, int64, float64:
		e.bytes += scalarSize
	case []any:
		for i := 0; i < len(v) && !e.endless; i++ {
			e.add(v[i], depth+1)
		}
	case map[string]any:
		for key, item := range v {
			if e.endless {
				return
			}
			e.bytes += len(key)
			e.add(item, depth+1)
		}
	default:
		e.addOther(reflect.ValueOf(value), depth)
	}
}

// addOther leaves out what is in a struct, since no template can put anything there.
func (e *extent) addOther(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Slice:
		for i := 0; i < v.Len() && !e.endless; i++ {
			e.add(v.Index(i).Interface(), depth+1)
		}
	case reflect.Map:
		for entry := v.MapRange(); !e.endless && entry.Next(); {
			e.bytes += ownSize(entry.Key())
			e.add(entry.Value().Interface(), depth+1)
		}
	default:
		e.bytes += max(scalarSize, ownSize(v))
	}
}

// addMerged takes in the work of a merge, which goes down only where both sides have a map.
// The bytes are those of the entries that it adds.
func (e *extent) addMerged(into, from map[string]any, depth int) {
	for key, item := range from {
		e.items++
		if e.items > maxItems || depth > maxDepth {
			e.endless = true
			return
		}
		other, both := into[key]
		if !both {
			e.bytes += entrySize
		} else if inner := asMap(other); inner != nil {
			e.addMerged(inner, asMap(item), depth+1)
		}
	}
}

// asMap also takes Helm's own type for values.
func asMap(value any) map[string]any {
	if named, ok := value.(interface{ AsMap() map[string]any }); ok {
		return named.AsMap()
	}
	plain, _ := value.(map[string]any)
	return plain
}

// measure returns the extent of values that are about to be gone through, which must be within the limits.
func (m *Meter) measure(values ...any) extent {
	var e extent
	for _, value := range values {
		e.add(value, 0)
	}
	m.admit(e)
	return e
}

func (m *Meter) admit(e extent) {
	if e.endless {
		m.stop(tooManyItems())
	}
	if e.bytes > maxValue {
		m.stop(tooLarge())
	}
}

package chart

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// Differing returns the paths of the fields in which two renders of one object differ.
// A list's items are named by their index.
func Differing(a, b *Object) [][]string {
	if bytes.Equal(a.JSON, b.JSON) {
		return nil
	}
	return differing(a.Copy(), b.Copy(), nil)
}

// At follows a path of Differing's.
func At(value any, path []string) any {
	for _, key := range path {
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			value = fields[key]
		}
	}
	return value
}

func differing(a, b any, path []string) [][]string {
	var paths [][]string
	mapA, _ := a.(map[string]any)
	mapB, _ := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case reflect.DeepEqual(a, b):
	case mapA != nil && mapB != nil:
		for _, key := range slices.Sorted(maps.Keys(mapA)) {
			paths = append(paths, differing(mapA[key], mapB[key], append(slices.Clip(path), key))...)
		}
	case listA != nil && len(listA) == len(listB):
		for i := range listA {
			paths = append(paths, differing(listA[i], listB[i], append(slices.Clip(path), strconv.Itoa(i)))...)
		}
	default:
		paths = append(paths, path)
	}
	return paths
}

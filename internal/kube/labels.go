package kube

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// LabelsOf returns a raw object's labels.
func LabelsOf(object map[string]any) labels.Set { return labelSet(Map(object, "metadata", "labels")) }

func labelSet(raw map[string]any) labels.Set {
	set := labels.Set{}
	for key, value := range raw {
		set[key], _ = value.(string)
	}
	return set
}

// Selects reports whether a raw label selector matches. One that cannot be read does, and is left to the checks.
func Selects(raw map[string]any, set labels.Set) bool {
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &typed) != nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	return err != nil || selector.Matches(set)
}

// LabelsSetBy returns the keys of the labels that a field manager holds on a live object.
func LabelsSetBy(live map[string]any, manager string) []string {
	var keys []string
	for _, entry := range Items(live, "metadata", "managedFields") {
		for field := range Map(entry, "fieldsV1", "f:metadata", "f:labels") {
			key, isLabel := strings.CutPrefix(field, "f:")
			if isLabel && entry["manager"] == manager {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

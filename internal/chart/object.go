package chart

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Object is one Kubernetes object of a chart.
type Object struct {
	// Ref has the namespace that the object really goes to, once Settle has run.
	kube.Ref
	// File is the chart's file that it comes from.
	File string
	// Text is the YAML as the chart wrote it, and JSON the same object.
	Text string
	JSON []byte
	// Data is the object decoded, and must not be changed. For a CRD it has only apiVersion, kind and metadata.
	Data map[string]any
	// Definition is set for a CRD.
	Definition *kube.Definition
	// Hook is nil for an object that is part of the release's manifest.
	Hook *helmrelease.Hook
	// Overwrites is the file of an earlier copy with other content, which Distinct has dropped.
	Overwrites string
}

// Copy returns the whole object with its namespace, for the caller to change.
func (o *Object) Copy() map[string]any {
	object := o.asWritten()
	if metadata := kube.Ensure(object, "metadata"); o.Namespace == "" {
		delete(metadata, "namespace")
	} else {
		metadata["namespace"] = o.Namespace
	}
	return object
}

// asWritten is Copy without the namespace that the object is sent to.
func (o *Object) asWritten() map[string]any {
	var object map[string]any
	// The same bytes were decoded when the object was made.
	_ = utiljson.Unmarshal(o.JSON, &object)
	return object
}

// Annotation returns one of the object's annotations.
func (o *Object) Annotation(key string) string {
	return kube.Text(o.Data, "metadata", "annotations", key)
}

// Settle gives namespaced objects without a namespace the release's, and takes it from cluster-scoped ones.
// A kind that is not among kinds is taken to be namespaced.
func Settle(objects []*Object, namespace string, kinds kube.Kinds) {
	for _, o := range objects {
		o.Namespace = cmp.Or(kube.Text(o.Data, "metadata", "namespace"), namespace)
		if kind, known := kinds.Any(o.GVK()); known && !kind.Namespaced || o.IsCRD() {
			o.Namespace = ""
		}
	}
}

// Distinct keeps the last copy of each object, which is the one that Helm leaves in the cluster. The objects must be settled.
func Distinct(objects []*Object) []*Object {
	last := map[string]*Object{}
	for _, o := range objects {
		last[o.ID()] = o
	}
	var kept []*Object
	for _, o := range objects {
		switch winner := last[o.ID()]; {
		case winner == o || o.Name == "":
			kept = append(kept, o)
		case !bytes.Equal(o.JSON, winner.JSON):
			winner.Overwrites = o.File
		}
	}
	return kept
}

// byKind sorts objects as Helm installs them.
func byKind(objects []*Object) {
	rank := func(o *Object) int {
		if i := slices.Index(releaseutil.InstallOrder, o.Kind); i >= 0 {
			return i
		}
		return len(releaseutil.InstallOrder)
	}
	slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind)) })
}

// Refs returns the objects' names.
func Refs(objects []*Object) []kube.Ref {
	refs := make([]kube.Ref, len(objects))
	for i, o := range objects {
		refs[i] = o.Ref
	}
	return refs
}

// Without returns the objects that are not among others.
func Without(objects, others []*Object) []*Object {
	ids := map[string]bool{}
	for _, o := range others {
		ids[o.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return ids[o.ID()] })
}

// CRDNames returns the names of the CRDs among objects.
func CRDNames(objects []*Object) []string {
	var names []string
	for _, o := range objects {
		if o.IsCRD() {
			names = append(names, o.Name)
		}
	}
	return names
}

// Awaited returns the objects that can be less than ready.
func Awaited(objects []*Object) []kube.Ref {
	return Refs(slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool {
		return kube.PodTemplate(o.Data) == nil && !o.IsCustom() && !o.IsAPIService() && !o.Is("", "Service")
	}))
}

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

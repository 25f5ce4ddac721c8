package gitops

import (
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// MayTakeData reports whether deleting an object could lose data. An engine is kept from pruning such
// objects, and Slipway's own guard judges them once their chart has dropped them.
func MayTakeData(object Object) bool {
	ref := kube.RefOf(object)
	return ref.IsData() || ref.IsCustom() || kube.DeletesClaims(object)
}

func keepAnnotations() Object {
	return Object{chart.PolicyAnnotation: "keep", chart.GuardedAnnotation: "true"}
}

// KeepsData reports whether a live HelmRelease has Flux keep its data when it uninstalls the release.
func KeepsData(helmRelease Object) bool {
	return len(kube.Items(helmRelease, "spec", "postRenderers")) > 0
}

// Reinstalls reports whether Flux uninstalls a release on the way from one HelmRelease to another.
func Reinstalls(from, to Object) bool {
	chartOf := func(object Object) string { return kube.Text(object, "spec", "chart", "spec", "chart") }
	return ReleaseOf(from) != ReleaseOf(to) || path.Base(chartOf(from)) != path.Base(chartOf(to))
}

// keepPatches puts Helm's keep policy into the manifest that Flux stores, which is all that an uninstall looks at.
func (i *Item) keepPatches() []Object {
	patches := dataPatches(Object{chart.PolicyAnnotation: "keep"})
	if i.Unit == nil {
		return patches
	}
	targets := map[string]Object{}
	for _, o := range i.Unit.Objects {
		switch {
		case o.IsData() || !MayTakeData(o.Data):
		case o.IsCustom():
			targets[o.Group()+"/"+o.Kind] = Object{"group": o.Group(), "kind": o.Kind}
		default:
			targets[o.ID()] = Object{"group": o.Group(), "kind": o.Kind, "name": o.Name}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		// A policy that the chart sets must not come to look like ours.
		targets[key]["annotationSelector"] = "!" + chart.PolicyAnnotation
		patches = append(patches, annotationPatch(targets[key], keepAnnotations()))
	}
	return patches
}

func dataPatches(annotations Object) []Object {
	var patches []Object
	for _, kind := range kube.DataKinds() {
		patches = append(patches, annotationPatch(present(Object{"group": kind.Group(), "kind": kind.Kind}), annotations))
	}
	return patches
}

// annotationPatch returns a patch of Kustomize's. Its target says what is patched, whatever the patch calls itself.
func annotationPatch(target, annotations Object) Object {
	// Maps of strings always encode.
	text, _ := json.Marshal(Object{"apiVersion": "v1", "kind": target["kind"], "metadata": Object{"name": "any", "annotations": annotations}})
	return Object{"target": target, "patch": string(text)}
}

package kube

import (
	"slices"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// ClaimKinds returns the kinds of data that live in a namespace.
func ClaimKinds() []Ref {
	return []Ref{
		Core("PersistentVolumeClaim", "", ""),
		{APIVersion: "snapshot.storage.k8s.io/v1", Kind: "VolumeSnapshot"},
		{APIVersion: "groupsnapshot.storage.k8s.io/v1", Kind: "VolumeGroupSnapshot"},
	}
}

// VolumeKinds returns the kinds that stand for the storage behind claims and snapshots.
func VolumeKinds() []Ref {
	return []Ref{
		Core("PersistentVolume", "", ""),
		{APIVersion: "snapshot.storage.k8s.io/v1", Kind: "VolumeSnapshotContent"},
		{APIVersion: "groupsnapshot.storage.k8s.io/v1", Kind: "VolumeGroupSnapshotContent"},
	}
}

// DataKinds returns the kinds that are data, and the two whose deletion takes other objects along.
func DataKinds() []Ref {
	return slices.Concat(ClaimKinds(), VolumeKinds(), []Ref{CRD(""), Core("Namespace", "", "")})
}

// IsData reports whether an object is of one of DataKinds.
func (r Ref) IsData() bool {
	return slices.ContainsFunc(DataKinds(), func(kind Ref) bool { return r.Is(kind.Group(), kind.Kind) })
}

// IsCustom reports whether an object is of a kind that a CRD or an aggregated API adds.
func (r Ref) IsCustom() bool { return !apis.BuiltIn(r.Group()) }

// UID returns a live object's UID.
func UID(object map[string]any) string { return Text(object, "metadata", "uid") }

// Terminating reports whether a live object's deletion has begun.
func Terminating(object map[string]any) bool {
	return Field(object, "metadata", "deletionTimestamp") != nil
}

// RefsOf returns the names of raw objects.
func RefsOf(objects []map[string]any) []Ref {
	refs := make([]Ref, len(objects))
	for i, object := range objects {
		refs[i] = RefOf(object)
	}
	return refs
}

// In reports whether the object is among some others, in any API version.
func (r Ref) In(refs []Ref) bool {
	id := r.ID()
	return slices.ContainsFunc(refs, func(other Ref) bool { return other.ID() == id })
}

// Union returns some objects, and then those of more that are not among them.
func Union(refs, more []Ref) []Ref { return slices.Concat(refs, Except(more, refs)) }

// Except returns the objects that are not among others.
func Except(refs, others []Ref) []Ref {
	ids := map[string]bool{}
	for _, ref := range others {
		ids[ref.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return ids[ref.ID()] })
}

// Apps returns a kind of workload in a namespace, or in all.
func Apps(kind, namespace string) Ref {
	return Ref{APIVersion: "apps/v1", Kind: kind, Namespace: namespace}
}

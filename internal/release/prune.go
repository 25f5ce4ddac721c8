package release

import (
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// IsHook reports whether a live object was made as a hook, and no release has taken it since.
func IsHook(live map[string]any) bool {
	return kube.Text(live, "metadata", "annotations", helmrelease.HookAnnotation) != "" && Of(live) == ""
}

// Guard returns the guard through which the owner's deletions go.
func (r *Manager) Guard() kube.Guard {
	return kube.Guard{Cluster: r.Cluster, Owner: r.Owner, Expendable: r.Expendable}
}

// Moving reports whether an object that one add-on gives up is another's to take.
func (r *Manager) Moving(ref kube.Ref) bool { return r.StillWanted != nil && r.StillWanted(ref) }

// Deletion asks for objects that no record lists to go, but for those that are kept or moving.
func (r *Manager) Deletion(refs []kube.Ref, belongs func(live map[string]any) bool) kube.Deletion {
	return kube.Deletion{Refs: refs, Belongs: belongs, Spare: func(live map[string]any) bool { return chart.Kept(live) || r.Moving(kube.RefOf(live)) }}
}

// Prune asks for those of a release's objects and hooks to go that are still its own, but for those that are kept or moving.
func (r *Manager) Prune(h History, objects []*chart.Object) kube.Deletion {
	return prune(h, objects, r.Moving)
}

func prune(h History, objects []*chart.Object, moving func(kube.Ref) bool) kube.Deletion {
	stored := map[string]*chart.Object{}
	var refs []kube.Ref
	for _, o := range objects {
		if stored[o.ID()] == nil {
			stored[o.ID()] = o
			refs = append(refs, o.Ref)
		}
	}
	// The server drops a namespace that a chart gives to a cluster-scoped object, so a live name may not be among the stored ones.
	was := func(live map[string]any, is func(*chart.Object) bool) bool {
		o := stored[kube.RefOf(live).ID()]
		return o != nil && is(o)
	}
	return kube.Deletion{
		Refs: refs,
		Belongs: func(live map[string]any) bool {
			return Of(live) == h.String() || IsHook(live) && was(live, func(o *chart.Object) bool { return o.Hook != nil })
		},
		Spare: func(live map[string]any) bool {
			return chart.Kept(live) || was(live, (*chart.Object).Kept) || moving(kube.RefOf(live))
		},
	}
}

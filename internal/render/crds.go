package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Several charts may ship one CRD, and each would undo the others. So the first that has it in a crds/ folder
// creates it. That one also keeps it up to date, unless a release has it among its templates.

// Shipper returns the first unit that has an object in a crds/ folder, or nil.
func (r *Result) Shipper(ref kube.Ref) *Unit {
	return r.firstWith(ref, func(u *Unit) []*chart.Object { return u.CRDs })
}

// Holder returns the unit whose release has an object, or nil.
func (r *Result) Holder(ref kube.Ref) *Unit {
	return r.firstWith(ref, func(u *Unit) []*chart.Object { return u.Objects })
}

func (r *Result) firstWith(ref kube.Ref, objects func(*Unit) []*chart.Object) *Unit {
	for _, u := range r.Units {
		if slices.ContainsFunc(objects(u), func(o *chart.Object) bool { return o.Name == ref.Name && o.ID() == ref.ID() }) {
			return u
		}
	}
	return nil
}

// Definition is the copy of a CRD that the cluster ends up with.
type Definition struct {
	Unit   *Unit
	Object *chart.Object
	// Loose is set if it comes from a crds/ folder.
	Loose bool
}

// Definitions returns the CRD of each kind that the units define.
func (r *Result) Definitions() map[schema.GroupKind]Definition {
	all := map[schema.GroupKind]Definition{}
	for _, u := range r.Units {
		for i, o := range u.All() {
			if o.Definition == nil {
				continue
			}
			kind := schema.GroupKind{Group: o.Definition.Spec.Group, Kind: o.Definition.Spec.Names.Kind}
			loose := i < len(u.CRDs)
			if _, defined := all[kind]; !defined || !loose {
				all[kind] = Definition{u, o, loose}
			}
		}
	}
	return all
}

// orderSharedCRDs makes all that have a copy of a CRD wait for the step that creates it.
func (r *Result) orderSharedCRDs() {
	for _, u := range r.Units {
		for _, o := range u.CRDs {
			if first := r.Shipper(o.Ref); first != u {
				r.Order.Step(graph.CRDs.ID(u.Key)).Need(graph.CRDs.ID(first.Key), "it applies "+o.String()+" for both")
			} else if holder := r.Holder(o.Ref); holder != nil {
				r.step(holder).Need(graph.CRDs.ID(u.Key), "it creates "+o.String())
			}
		}
	}
}

package direct

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// CRDs is what was found of a unit's CRDs.
type CRDs struct {
	// Shipped are the objects of its crds/ folders that are missing or differ. Helm itself never upgrades them.
	Shipped []Comparison
	// Unverified are the CRDs among its templates that are not known to be as the chart wants them.
	Unverified []*chart.Object
	// Unconverted are those whose objects could not be read, since the Service that converts them will not exist.
	Unconverted []Conversion
}

// Conversion is a CRD with the Service that converts its versions.
type Conversion struct {
	CRD     *chart.Object
	Service kube.Ref
	// Works is set if objects that can be read today would be cut off.
	Works bool
}

func (o *observer) crds(ctx context.Context, u *render.Unit) (CRDs, error) {
	found := CRDs{Unverified: slices.DeleteFunc(slices.Clone(u.Objects), func(crd *chart.Object) bool { return !crd.IsCRD() || o.Verified(crd) })}
	for _, crd := range u.CRDs {
		if o.state.Result.Shipper(crd.Ref) != u || o.Verified(crd) {
			continue
		}
		c, err := o.shipped(ctx, u, crd)
		if err != nil {
			return found, err
		}
		if c.differs() {
			found.Shipped = append(found.Shipped, c)
		}
	}
	var err error
	found.Unconverted, err = o.unconverted(ctx, u)
	return found, err
}

func (o *observer) shipped(ctx context.Context, u *render.Unit, crd *chart.Object) (Comparison, error) {
	live, err := o.Get(ctx, crd)
	c := beside(crd, live)
	if err != nil || live == nil || o.state.Result.Holder(crd.Ref) != nil {
		return c, err
	}
	want, err := o.WantedCRD(ctx, crd, live)
	if err != nil {
		return c, err
	}
	if crdAction(o.Inventory, u, live, o.state.Adopt) == plan.None {
		c.Differences = o.Conceal(crd.Ref, kube.Lacks(live, map[string]any{"spec": want["spec"]}), cluster.Secrets{})
		return c, nil
	}
	err = o.compare(ctx, &c, want, false, cluster.Secrets{Landing: u.Landing})
	if err == nil && !c.differs() {
		o.Verify(crd, live)
	}
	return c, err
}

func (o *observer) unconverted(ctx context.Context, u *render.Unit) ([]Conversion, error) {
	var found []Conversion
	for _, crd := range u.All() {
		if crd.Definition == nil || len(crd.Definition.Spec.Versions) < 2 || crd.Definition.Spec.Conversion.Webhook.ClientConfig.Service == nil {
			continue
		}
		named := crd.Definition.Spec.Conversion.Webhook.ClientConfig.Service
		ref := kube.Core("Service", named.Namespace, named.Name)
		if slices.ContainsFunc(o.state.Result.Units, func(other *render.Unit) bool { return slices.Contains(chart.Refs(other.Objects), ref) }) {
			continue
		}
		service, err := o.Kube.Metadata(ctx, ref)
		if err != nil {
			return nil, err
		}
		// One that this release made, and no longer renders, is about to go.
		if service != nil && release.Of(service) != u.ReleaseName() {
			continue
		}
		live, err := o.Get(ctx, crd)
		if err != nil {
			return nil, err
		}
		changes := live != nil && len(kube.Lacks(live, map[string]any{"spec": crd.Copy()["spec"]})) > 0
		found = append(found, Conversion{crd, ref, changes || service != nil})
	}
	return found, nil
}

// crdAction says what a unit may do to an object of its crds/ folders. It is None for someone else's.
func crdAction(inv cluster.Inventory, u *render.Unit, live map[string]any, adopt bool) plan.Action {
	holder, _ := inv.HolderOf(u)
	from := release.Of(live)
	switch {
	case live == nil:
		return plan.Create
	case inv.Labelled(live):
		return plan.Update
	case kube.OwnerOf(live) != "":
	case from == u.ReleaseName() || inv.OwnsRelease(inv.Histories[from]) || holder.Owns(live) || inv.Predecessor(u, live) != nil:
		return plan.Update
	case from == "" && adopt:
		return plan.Adopt
	}
	return plan.None
}

// crds decides the step that applies a unit's crds/ folders.
func (d decider) crds(u *render.Unit) *cluster.Step {
	step := cluster.UpToDate(graph.CRDs.ID(u.Key))
	var apply []*chart.Object
	for _, c := range d.Units[u.Key].CRDs.Shipped {
		action := crdAction(d.Inventory, u, c.Live, d.state.Adopt)
		if action == plan.None {
			step.Report(c.Object, u.Warningf(diag.NotOwned, "%s differs from the chart's and is someone else's, so it is left as it is", c.Ref).
				WithFix("if nobody else manages it, run up --adopt"))
			continue
		}
		apply = append(apply, c.Object)
		d.list(step, u, c)
		if step.Action == plan.None || action != plan.Create {
			step.Action = action
		}
	}
	if len(apply) > 0 {
		step.Reason = fmt.Sprintf("%d of %d to apply", len(apply), len(u.CRDs))
		step.Ops = []graph.Op{cluster.ApplyCRDs{Limit: graph.Limit(u.Timeout), Objects: apply}}
	}
	return step
}

// changingGroups returns the API groups whose CRDs may change with some units.
func (d decider) changingGroups(units []*render.Unit) map[string]bool {
	groups := map[string]bool{}
	for _, u := range units {
		crds := slices.Clone(d.Units[u.Key].CRDs.Unverified)
		for _, c := range d.Units[u.Key].CRDs.Shipped {
			if crdAction(d.Inventory, u, c.Live, d.state.Adopt) != plan.None {
				crds = append(crds, c.Object)
			}
		}
		for _, crd := range crds {
			if crd.Definition != nil {
				groups[crd.Definition.Spec.Group] = true
			} else {
				groups[crd.Group()] = true
			}
		}
	}
	return groups
}

func checkConversions(step *cluster.Step, u *render.Unit, unconverted []Conversion) {
	for _, c := range unconverted {
		f := u.Warningf(diag.InvalidObject, "%s has its versions converted by %s, which nothing makes", c.CRD.Ref, c.Service).
			WithFix("install the chart in the namespace that its CRDs name, or switch its webhook on")
		if c.Works {
			f.Severity = diag.Error
		}
		step.Report(c.CRD, f)
	}
}

package direct

import (
	"bytes"
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// Release is what was found of a unit's release.
type Release struct {
	// Early is set if the chart looks up what the add-ons before it are still to write.
	Early bool
	// Earlier is nil if the labels of the records say enough.
	Earlier *release.Earlier
	// Current is set if it needs no new revision. Objects are then those that may have drifted, and otherwise those of Next.
	Current bool
	Objects []Comparison
	// Vanished are the deleted objects with generated values that no manifest lists.
	Vanished []*chart.Object

	// Next is the next revision, unless Unrendered says why there is none. Generates is set if it has lasting random values.
	Next       *chart.Rendering
	Unrendered error
	Generates  bool
	// Hooks are its hooks. A new one has any live object that has its name, and another its differences from the one that ran last.
	// Pruned is the verdict on what it leaves behind.
	Hooks  []Comparison
	Pruned cluster.Review
}

func (o *observer) release(ctx context.Context, u *render.Unit) (Release, error) {
	coming, early, err := o.upstream(u)
	r := Release{Early: early}
	if err != nil {
		return r, err
	}
	install := o.state.Install(u, o.HistoryOf(u))
	install.Lookups = o.Lookups(u, coming)
	if !u.Looked && !install.Regenerate && install.History.Holds(o.Owner, u.Rendering) {
		r.Current = true
		r.Objects, err = o.drift(ctx, u, u.Objects, nil)
		return r, err
	}
	r.Earlier, err = o.Earlier(ctx, install.History)
	if err != nil {
		return r, err
	}
	o.Source.HideGenerated(r.Earlier.Generated())
	standing, reason := o.Classify(u, r.Earlier.Last())
	if standing.Refusal(u, reason, mayAdopt(o.state, o.Inventory, u)) != nil {
		return r, nil
	}
	r.Vanished, err = o.Releases.Vanished(ctx, r.Earlier)
	if err != nil {
		return r, err
	}
	install.Regenerate = install.Regenerate && !regeneratedSince(o.state.ApprovedStep(u.Step()), r.Earlier)
	if omitted, unchanged := o.unchanged(ctx, install, r.Earlier, standing); unchanged {
		r.Current = true
		r.Objects, err = o.drift(ctx, u, r.Earlier.Objects, omitted)
		return r, err
	}
	install.Handover = changesHands(o.state, o.Inventory, u, r.Earlier)
	err = o.revision(ctx, u, install, standing, &r)
	return r, err
}

// regeneratedSince reports whether a run of a saved plan has already made the revision that it approved.
func regeneratedSince(approved plan.Step, earlier *release.Earlier) bool {
	last := earlier.Last()
	return approved.ID != "" && last != nil && last.Ours() && !interrupted(earlier) && last.Version > approved.Basis.Revision
}

// drift compares the objects of a release that has the right revision. The chart takes the omitted ones as it finds them.
func (o *observer) drift(ctx context.Context, u *render.Unit, objects, omitted []*chart.Object) ([]Comparison, error) {
	objects = slices.DeleteFunc(slices.Clone(objects), o.Verified)
	compared, err := kube.Each(ctx, objects, func(ctx context.Context, object *chart.Object) (Comparison, error) {
		live, err := o.Get(ctx, object)
		c := beside(object, live)
		if err != nil || live == nil || slices.Contains(omitted, object) {
			return c, err
		}
		want, err := o.Releases.Wanted(ctx, o.HistoryOf(u), object, live)
		if err == nil {
			err = o.compare(ctx, &c, want, false, cluster.Secrets{Landing: u.Landing})
		}
		if err == nil && len(c.Differences) == 0 {
			o.Verify(object, live)
		}
		return c, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(compared, func(c Comparison) bool {
		return c.Live == nil && expires(c.Object) || c.Live != nil && slices.Contains(omitted, c.Object)
	}), nil
}

// revision renders a release's next revision, and compares it with the cluster.
func (o *observer) revision(ctx context.Context, u *render.Unit, install release.Install, standing cluster.Standing, r *Release) error {
	secrets := o.SecretsOf(ctx, u, r.Earlier)
	next, keys := u.Rendering, r.Earlier.Keys(install.History)
	// In a new namespace there is nothing to keep, and keys are slow to make.
	if standing != cluster.Absent || o.Namespaces[u.Namespace] != nil || u.Looked {
		draft, err := o.Releases.Draft(ctx, install, r.Earlier)
		if err != nil {
			r.Unrendered = err
			return context.Cause(ctx)
		}
		o.Source.HideGenerated(draft.Lasting)
		next, keys = draft.Rendering, draft.Keys()
		r.Generates = draft.Generates()
	}
	r.Next = next
	varies := next != u.Rendering && (next.Random || next.Dated || chart.Mentions(u.Input.Chart.Chart, ".Release.Revision"))
	var err error
	r.Objects, err = kube.Each(ctx, next.Objects, func(ctx context.Context, object *chart.Object) (Comparison, error) {
		same := slices.ContainsFunc(r.Earlier.Objects, func(old *chart.Object) bool { return old.Ref == object.Ref && bytes.Equal(old.JSON, object.JSON) })
		return o.preview(ctx, u, object, !same, secrets)
	})
	if err != nil {
		return err
	}
	r.Hooks, err = kube.Each(ctx, next.Hooks, func(ctx context.Context, hook *chart.Object) (Comparison, error) {
		return o.hook(ctx, hook, r.Earlier, secrets)
	})
	if err != nil {
		return err
	}
	if varies {
		markGenerated(r.Objects, u.Objects)
		markGenerated(r.Hooks, u.Hooks)
	}
	r.Pruned, err = o.Review(ctx, keys.Guard(o.Releases.Prune(install.History, r.Earlier.Stale(next))))
	return err
}

// hook compares a hook with the one that ran last, or else looks for an object that has its name.
func (o *observer) hook(ctx context.Context, hook *chart.Object, earlier *release.Earlier, secrets cluster.Secrets) (Comparison, error) {
	c := beside(hook, nil)
	i := slices.IndexFunc(earlier.Hooks, func(old *chart.Object) bool { return old.ID() == hook.ID() })
	if i >= 0 {
		c.Differences = o.Conceal(hook.Ref, kube.Diff(kube.AsStored(earlier.Hooks[i].Copy()), kube.AsStored(hook.Copy())), secrets)
		return c, nil
	}
	var err error
	c.Live, err = o.Get(ctx, hook)
	return c, err
}

// markGenerated finds what a draft has in place of the placeholders of the repeatable render.
func markGenerated(compared []Comparison, repeatable []*chart.Object) {
	for i, c := range compared {
		if c.differs() {
			compared[i].MarkGenerated(repeatable)
		}
	}
}

// preview compares one object of a new revision.
func (o *observer) preview(ctx context.Context, u *render.Unit, object *chart.Object, changed bool, secrets cluster.Secrets) (Comparison, error) {
	c := beside(object, nil)
	live, err := o.Get(ctx, object)
	if err != nil || remade(o.Inventory, u, live) {
		return c, err
	}
	c.Live = live
	want, err := o.Releases.Wanted(ctx, o.HistoryOf(u), object, live)
	switch {
	case err != nil:
	case live != nil:
		c.Shed, err = o.shedPVCs(ctx, want, live)
		if err == nil {
			err = o.compare(ctx, &c, want, changed, secrets)
		}
	// The checks have validated a new CRD with the server's own code, and a dry run of one is slow.
	case o.dryRuns && !object.IsCRD() && o.MayHold(object.Ref):
		_, err = o.dryRun(ctx, &c, want)
	}
	return c, err
}

// shedPVCs returns the PVCs that a StatefulSet's policy would delete if it were applied as it is.
func (o *observer) shedPVCs(ctx context.Context, want, live map[string]any) ([]kube.Ref, error) {
	if !kube.ShedsClaims(want, live) || kube.Field(want, "spec", "replicas") == nil {
		return nil, nil
	}
	pvcs, err := o.Kube.Claims(ctx, kube.RefOf(live).Namespace, live)
	return slices.DeleteFunc(kube.RefsOf(pvcs), func(pvc kube.Ref) bool {
		ordinal, _ := kube.ClaimOrdinal(live, pvc)
		return ordinal < kube.Number(want, "spec", "ordinals", "start")+kube.Number(want, "spec", "replicas")
	}), err
}

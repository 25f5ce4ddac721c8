package deploy

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// guardManager holds the annotations that keep an engine from pruning data.
const guardManager = "slipway-gitops"

// dropped returns the objects that an add-on had, and that its chart no longer renders.
func (h *handing) dropped() []kube.Ref {
	if h.Unit == nil {
		return nil
	}
	return except(h.was.refs(), chart.Refs(h.Unit.All()))
}

// guard keeps the engine from pruning what may take data along, and what moves to another add-on.
// Of a workload it guards the data alone, since nothing but the engine knows when the rest is to go.
func (e *engine) guard(ctx context.Context, h *handing, report func(string)) error {
	dropped := h.dropped()
	refs := slices.DeleteFunc(slices.Clone(h.was.refs()), func(ref kube.Ref) bool { return !ref.IsData() })
	var rendered []kube.Ref
	if h.Unit != nil {
		rendered = chart.Refs(slices.DeleteFunc(slices.Clone(h.Unit.Objects), func(o *chart.Object) bool { return !o.Kept() && !gitops.MayTakeData(o.Data) }))
		refs = slices.Concat(rendered, dropped)
	}
	return kube.All(ctx, refs, func(ctx context.Context, ref kube.Ref) error {
		return kube.Retry(ctx, report, func() error {
			live, err := e.readForGuard(ctx, ref)
			if err != nil || live == nil {
				return err
			}
			atRisk := gitops.MayTakeData(live) || e.releases.Moving(ref) || slices.Contains(h.was.keys(nil).IDs, ref.ID())
			annotations := gitops.Guard(e.given.Engine, live, among(ref, dropped))
			if annotations == nil || !among(ref, rendered) && (!atRisk || !h.was.owns(live)) {
				return nil
			}
			stub := kube.Stub(ref, live)
			kube.Map(stub, "metadata")["annotations"] = annotations
			_, err = e.client.Apply(ctx, ref, stub, kube.Write{Manager: guardManager, Quiet: true})
			return err
		})
	})
}

func (e *engine) readForGuard(ctx context.Context, ref kube.Ref) (map[string]any, error) {
	switch {
	case !e.client.Serves(ref.GVK()):
		return nil, nil
	case ref.Is("apps", "StatefulSet"):
		return e.client.Get(ctx, ref)
	}
	return e.client.Metadata(ctx, ref)
}

// pruning asks for those dropped objects to go that the engine was kept from pruning.
func (e *engine) pruning(h *handing) kube.Deletion {
	return h.keys().Guard(e.releases.Deletion(h.dropped(), func(live map[string]any) bool {
		guarded := kube.AppliedBy(live, guardManager) || gitops.Annotation(live, chart.GuardedAnnotation) != "" || kube.RefOf(live).IsData()
		return guarded && h.was.owns(live)
	}))
}

// describePruning lists what an add-on's new render deletes and keeps.
func (e *engine) describePruning(ctx context.Context, h *handing, d *decision) error {
	dropped := e.releases.Deletion(h.dropped(), func(live map[string]any) bool { return h.was.owns(live) && !release.IsHook(live) })
	return e.review(ctx, d, h.keys().Guard(dropped))
}

// checkDataSafety refuses the changes on which an engine would lose data whatever the annotations say.
func (e *engine) checkDataSafety(ctx context.Context, h *handing) error {
	u := h.Unit
	for _, o := range u.Objects {
		if !o.Is("apps", "StatefulSet") || kube.Field(o.Data, "spec", "replicas") == nil {
			continue
		}
		live, err := e.get(ctx, o)
		if err != nil {
			return err
		}
		if kube.ShedsClaims(o.Data, live) {
			e.fault(about(o, u.Errorf(diag.GitOpsUnsupported, "%s would scale %s down, and its policy whenScaled: Delete would delete claims", e.title(), o.Ref).
				WithFix("set that policy to Retain, or list %s under gitops.direct", u.Key)))
		}
	}
	live := e.home.find(kube.RefOf(h.Main()))
	if e.given.Engine != blueprint.Flux || live == nil || gitops.KeepsData(live) {
		return nil
	}
	if gitops.Reinstalls(live, h.Main()) {
		e.fault(u.Errorf(diag.GitOpsUnsupported, "Flux would uninstall the release %s, whose claims and CRDs are not yet marked to be kept", gitops.ReleaseOf(live)).
			WithFix("run up once with the old namespace, release and chart, and change them after that"))
	}
	// Those marks make Flux render the chart again. A chart with claims has been looked at already.
	if u.HasClaims() {
		return nil
	}
	return e.refuseNewSecrets(ctx, u)
}

// heldByEngine reports whether a live object is that of an add-on or workload which this blueprint gave its engine.
func (l *live) heldByEngine(object map[string]any) bool {
	return l.engine != nil && slices.ContainsFunc(l.engine.sorted(), func(h *holding) bool { return h.owns(object) && among(kube.RefOf(object), h.refs()) })
}

package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// claimRelease decides whether the engine may have a unit's release and objects. It would take them without asking.
func (e *engine) claimRelease(ctx context.Context, h *handing, d *decision, outdated bool) error {
	u, history := h.Unit, e.historyOf(h.Unit)
	if h.was.Engine != "" && h.was.Engine != e.given.Engine {
		e.fault(u.Errorf(diag.GitOpsUnsupported, "it is %s's, and cannot pass straight to %s", gitops.Title(h.was.Engine), e.title()).
			WithFix("run up with manageAddons: false first"))
		return nil
	}
	earlier := &release.Earlier{}
	// Flux keeps its own record where Helm does.
	if h.was.Engine != blueprint.Flux || history.Last().Owner != "" {
		var err error
		if earlier, err = e.releases.Earlier(ctx, history); err != nil {
			return err
		}
	}
	state, reason := classify(history, earlier.Last(), e.releases.Owner, u.Digest)
	switch h.fromHelm = state != absent; {
	case state == theirs:
		e.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("give this add-on another release or namespace, or remove it from one of the blueprints"))
		return nil
	case state == foreign && !e.session.options.Adopt:
		e.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("once that tool has stopped managing it, run up --adopt"))
		return nil
	case state == foreign:
		d.Action, d.Reason = plan.Adopt, reason
	case state == absent && !outdated:
		return nil
	}
	// The passwords to a chart's claims may also be there from a revision of Flux's own, or from before a removal.
	rendersAgain := gitops.Annotation(e.home.find(kube.RefOf(h.Main())), gitops.DigestAnnotation) != digestOfItem(h.Item)
	if e.given.Engine == blueprint.Flux && (h.fromHelm && h.was.Step == "" || rendersAgain && u.HasClaims()) {
		if err := e.refuseNewSecrets(ctx, u); err != nil {
			return err
		}
	}
	if err := errors.Join(e.checkDataSafety(ctx, h), e.describePruning(ctx, h, d)); err != nil {
		return err
	}
	e.borrow(h)
	known := union(h.was.refs(), chart.Refs(earlier.Objects))
	fresh := slices.DeleteFunc(slices.Clone(u.Objects), func(o *chart.Object) bool { return among(o.Ref, known) })
	existing, err := kube.Each(ctx, fresh, e.get)
	for i, o := range fresh {
		if existing[i] == nil {
			d.Changes = append(d.Changes, added(o))
		} else if !h.was.owns(existing[i]) {
			e.claim(u, d, o, existing[i], false)
		}
	}
	if d.Action == plan.Adopt && state == absent {
		d.Reason, h.fromHelm = "some of its objects were made by another tool", true
	}
	return err
}

// borrow notes the CRDs of a crds/ folder that are someone else's, so that no deletion of data ever takes them.
func (e *engine) borrow(h *handing) {
	h.next.Borrowed = h.was.Borrowed
	for _, o := range h.Unit.CRDs {
		existing := e.crds[o.Name]
		owner := kube.OwnerOf(existing)
		if existing == nil || owner == e.releases.Owner || owner == "" && e.session.options.Adopt || among(o.Ref, h.was.refs()) {
			continue
		}
		h.next.Borrowed = append(h.next.Borrowed, o.Ref)
		e.fault(about(o, h.Unit.Warningf(diag.GitOpsDiffers, "%s is not this add-on's, and %s replaces it with the chart's", o.Ref, e.title()).
			WithFix("to leave it as it is, list %s under gitops.direct", h.Unit.Key)))
	}
}

// refuseNewSecrets guards what a chart made up at random. Flux renders the chart again, and has no way to keep a field.
func (e *engine) refuseNewSecrets(ctx context.Context, u *render.Unit) error {
	unkept, err := e.releases.Unkept(ctx, e.installSeeing(u, nil))
	for _, o := range u.Objects {
		if keys := unkept[o.Ref]; len(keys) > 0 {
			e.fault(about(o, u.Errorf(diag.GitOpsUnsupported, "Flux would generate %s of %s anew", strings.Join(keys, " and "), o.Ref).
				WithFix("use the chart's option for an existing Secret, list %s under gitops.direct, or accept new values with waive: [%s]", u.Key, diag.GitOpsUnsupported)))
		}
	}
	return err
}

// history reads a release's revisions again, since Flux may have added one during this run.
func (e *engine) history(ctx context.Context, releaseID string) (release.History, error) {
	all, err := e.releases.Histories(ctx)
	return all[releaseID], err
}

func (e *engine) beforeHandOver(ctx context.Context, h *handing, report func(string)) error {
	if err := e.guard(ctx, h, report); err != nil || !h.fromHelm || e.given.Engine != blueprint.Flux {
		return err
	}
	// Flux would copy the owner label to its own revisions.
	history, err := e.history(ctx, h.next.Release)
	if err != nil {
		return err
	}
	return e.releases.Disown(ctx, history)
}

// afterHandOver leaves the engine as the only owner. The records go last, since they say that there is work left.
func (e *engine) afterHandOver(ctx context.Context, h *handing, report func(string)) error {
	if err := e.beforeHandOver(ctx, h, report); err != nil || !h.fromHelm || e.given.Engine == blueprint.Flux {
		return err
	}
	history := e.historyOf(h.Unit)
	earlier, err := e.releases.Earlier(ctx, history)
	if err != nil {
		return err
	}
	err = kube.All(ctx, slices.Concat(h.Unit.CRDs, h.Unit.Objects), func(ctx context.Context, o *chart.Object) error {
		return kube.Retry(ctx, report, func() error { return e.leaveToArgo(ctx, o.Ref) })
	})
	if err == nil {
		err = e.releases.Guard().Remove(ctx, earlier.Keys(history).Guard(e.releases.Prune(history, earlier.Stale(h.Unit.Rendering))), report)
	}
	if err != nil {
		return err
	}
	return e.releases.Forget(ctx, history)
}

// leaveToArgo takes Helm's hold and marks off an object. A value that is dropped later would otherwise stay for ever.
func (e *engine) leaveToArgo(ctx context.Context, ref kube.Ref) error {
	live, err := e.client.Metadata(ctx, ref)
	if err != nil || !kube.AppliedBy(live, gitops.ArgoManager) {
		return err
	}
	if err = e.client.TakeFields(ctx, live, release.FieldManager); err == nil {
		err = e.client.Relinquish(ctx, ref, gitops.ArgoManager, release.FieldManager)
	}
	if owner := kube.OwnerOf(live); err == nil && owner != "" {
		err = e.client.Label(ctx, ref, map[string]any{kube.OwnerLabel: owner})
	}
	return err
}

// leaveToHelm is the reverse of leaveToArgo.
func (e *engine) leaveToHelm(ctx context.Context, ref kube.Ref) error {
	live, err := e.client.Metadata(ctx, ref)
	if err == nil && live != nil && ref.Group() == "rbac.authorization.k8s.io" {
		err = e.client.TakeFields(ctx, live, gitops.ArgoRBACManager)
	}
	if err != nil {
		return err
	}
	return e.client.Relinquish(ctx, ref, release.FieldManager, gitops.ArgoManager, gitops.ArgoRBACManager, guardManager)
}

// takesBack reports whether a unit that Slipway installs is still an engine's, or one of its live objects if that is given.
func (l *live) takesBack(u *render.Unit, object map[string]any) bool {
	if l.engine == nil {
		return false
	}
	h := l.engine.holdings[render.AddonStep(u.Key)]
	return h != nil && (object == nil || h.owns(object))
}

// takeBack wraps a unit's ordinary steps: the engine stops before them, and its traces go after them.
func (e *engine) takeBack(u *render.Unit, h *holding) {
	stop := bounded(u.Timeout, func(ctx context.Context, report graph.Report) error { return e.halt(ctx, h, report) })
	if crds := e.decisions[render.CRDStep(u.Key)]; crds != nil && crds.Run != nil {
		crds.Run = inOrder(stop, crds.Run)
	}
	d := e.decisions[h.Step]
	d.Action, d.Reason = plan.Update, fmt.Sprintf("Slipway takes it back from %s", gitops.Title(h.Engine))
	d.Changes = append(d.Changes, going(h.objects)...)
	d.Run = inOrder(stop, d.Run, bounded(u.Timeout, func(ctx context.Context, report graph.Report) error {
		refs := chart.Refs(slices.Concat(u.CRDs, u.Objects))
		err := kube.All(ctx, refs, func(ctx context.Context, ref kube.Ref) error {
			return kube.Retry(ctx, report, func() error { return e.leaveToHelm(ctx, ref) })
		})
		if err == nil && h.Engine == blueprint.Flux && h.Release != e.historyOf(u).String() {
			err = e.uninstall(ctx, h, u.Timeout, report)
		}
		if err == nil {
			err = e.releases.Guard().Remove(ctx, e.releases.Deletion(except(h.refs(), chart.Refs(u.All())), h.owns), report)
		}
		if err != nil {
			return err
		}
		return e.forget(ctx, h, report)
	}))
}

func inOrder(runs ...runner) runner {
	return func(ctx context.Context, report graph.Report) error {
		for _, run := range runs {
			if run == nil {
				continue
			}
			if err := run(ctx, report); err != nil {
				return err
			}
		}
		return nil
	}
}

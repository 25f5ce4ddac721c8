package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/helm"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// decideRelease decides the step that installs a unit.
func (l *live) decideRelease(ctx context.Context, u *render.Unit) error {
	d, err := l.decideHelm(ctx, u)
	if err == nil {
		err = l.confirmRole(ctx, u, d)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", u.Key, err)
	}
	l.set(render.AddonStep(u.Key), d)
	return nil
}

func (l *live) decideHelm(ctx context.Context, u *render.Unit) (*decision, error) {
	h := l.historyOf(u)
	if h.Holds(l.releases.Owner, u.Rendering) {
		return l.decideDrift(ctx, u, u.Objects)
	}
	earlier, err := l.releases.Earlier(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, record := range earlier.Records {
		if record.Note != nil {
			l.session.hide(record.Note.Secrets...)
			l.hideGenerated(record.Note.Generated, record.Note.Pins)
		}
	}
	state, reason := classify(h, earlier.Last(), l.releases.Owner, u.Digest)
	d := decide(plan.Update, reason)
	switch {
	case state == current:
		return l.decideDrift(ctx, u, earlier.Objects)
	case state == theirs:
		l.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("give this add-on another release or namespace, or remove it from one of the blueprints"))
		return d, nil
	case state == foreign && !l.session.options.Adopt && !l.takesBack(u, nil):
		l.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("once that tool has stopped managing it, run up --adopt"))
		return d, nil
	case state == foreign:
		d.Action = plan.Adopt
	case state == absent:
		d.Action = plan.Create
	default:
		if was, is := earlier.Last().Chart.Metadata.Version, u.Input.Chart.Metadata.Version; was != is && earlier.Last().Ours() {
			d.Reason = fmt.Sprintf("the chart moves from %s to %s", was, is)
		}
		if earlier.Good == nil {
			d.trouble, d.neverWorked = reason, true
		}
	}

	l.recall(ctx, u, earlier)
	install := l.install(u)
	if d.Action != plan.Update && (l.session.options.Adopt || l.takesBack(u, nil)) {
		if install.Note.Pins, err = l.releases.Inherit(ctx, install); err != nil {
			return nil, err
		}
	}
	rendering := u.Rendering
	if state != absent || len(install.Note.Pins) > 0 {
		if rendering, err = l.releases.Render(ctx, install, earlier); err != nil {
			for _, f := range u.Explain(err) {
				l.fault(f)
			}
			return d, context.Cause(ctx)
		}
		l.hideGenerated(rendering.Generated, rendering.Pins)
	}
	if install.Fresh, err = l.propose(ctx, u, d, rendering, earlier); err != nil {
		return nil, err
	}
	// A rollback gives back what an unfinished revision took, so its giver has to wait as well.
	d.takes = earlier.Taken(d.takes)
	install.Note.Taken = d.takes
	// A release that only changes hands is not upgraded, so its migrations need not run again.
	install.NoHooks = state == foreign && len(d.Changes) == 0 && earlier.RanHooks(rendering.Hooks)
	d.Run = func(ctx context.Context, report graph.Report) error { return l.releases.Install(ctx, install, report) }
	return d, nil
}

// hideGenerated masks the passwords that a chart made up, wherever it has put them.
func (l *live) hideGenerated(generated map[string]json.RawMessage, pins []helm.Pin) {
	var texts []string
	for _, raw := range generated {
		var text string
		if json.Unmarshal(raw, &text) == nil {
			texts = append(texts, text)
		}
	}
	for _, pin := range pins {
		texts = append(texts, pin.Value)
	}
	// A short one is a suffix for a name, and would match ordinary text.
	l.session.hide(slices.DeleteFunc(texts, func(text string) bool { return len(text) < 8 })...)
}

// propose lists what a new revision changes, and checks that its objects are free to take.
// It reports whether none of them exists.
func (l *live) propose(ctx context.Context, u *render.Unit, d *decision, rendering *helm.Rendering, earlier *helm.Earlier) (fresh bool, err error) {
	stored := map[string]*helm.Object{}
	for _, o := range earlier.Objects {
		stored[o.ID()] = o
	}
	type outcome struct {
		existing map[string]any
		changes  []plan.Change
		shed     []kube.Ref
	}
	outcomes, err := kube.Each(ctx, rendering.Objects, func(ctx context.Context, o *helm.Object) (out outcome, err error) {
		if out.existing, err = l.get(ctx, o); err != nil {
			return out, err
		}
		if l.remakes(u, out.existing) {
			return outcome{changes: []plan.Change{added(o)}}, nil
		}
		want, err := l.releases.Wanted(ctx, l.historyOf(u), o, out.existing)
		if err != nil {
			return out, err
		}
		if out.existing == nil {
			out.changes = []plan.Change{added(o)}
			// The checks have validated a new CRD with the server's own code, and a dry run of one is slow.
			if l.dryRuns && !o.IsCRD() && l.client.Serves(o.GVK()) && (o.Namespace == "" || l.namespaces[o.Namespace] != nil) {
				_, err = l.dryRun(ctx, u, o, want)
			}
			return out, err
		}
		if out.shed, err = l.shedClaims(ctx, want, out.existing); err != nil {
			return out, err
		}
		compare := l.preview
		if old := stored[o.ID()]; old != nil && string(old.JSON) == string(o.JSON) {
			compare = l.differences
		}
		differences, err := compare(ctx, u, o, out.existing, want)
		out.changes = l.changes(o.Ref, differences)
		return out, err
	})
	if err != nil {
		return false, err
	}
	fresh = true
	for i, out := range outcomes {
		o := rendering.Objects[i]
		d.Changes, d.kept = append(d.Changes, out.changes...), append(d.kept, out.shed...)
		if out.existing != nil {
			fresh = false
			l.claim(u, d, o, out.existing, stored[o.ID()] != nil || among(o.Ref, helm.Refs(earlier.Hooks)))
		}
	}
	if err := l.claimHooks(ctx, u, d, helm.Without(rendering.Hooks, earlier.Hooks)); err != nil {
		return false, err
	}
	return fresh, l.review(ctx, d, l.releases.Prune(l.historyOf(u), earlier.Stale(rendering)))
}

// shedClaims returns the claims that a StatefulSet's policy would delete if it were applied as it is. They are kept.
func (l *live) shedClaims(ctx context.Context, want, existing map[string]any) ([]kube.Ref, error) {
	if !kube.ShedsClaims(want, existing) || kube.Field(want, "spec", "replicas") == nil {
		return nil, nil
	}
	claims, err := l.client.Claims(ctx, kube.RefOf(existing).Namespace, existing)
	return slices.DeleteFunc(kube.RefsOf(claims), func(claim kube.Ref) bool {
		ordinal, _ := kube.ClaimOrdinal(existing, claim)
		return ordinal < kube.Number(want, "spec", "ordinals", "start")+kube.Number(want, "spec", "replicas")
	}), err
}

// claimHooks refuses new hooks whose names are taken, since running one deletes or overwrites what has its name.
func (l *live) claimHooks(ctx context.Context, u *render.Unit, d *decision, hooks []*helm.Object) error {
	existing, err := kube.Each(ctx, hooks, l.get)
	for i, o := range hooks {
		if existing[i] != nil {
			l.claim(u, d, o, existing[i], helm.IsHook(existing[i]))
		}
	}
	return err
}

// claim decides whether a release may take an object that exists. recorded says that its own records list the object.
func (l *live) claim(u *render.Unit, d *decision, o *helm.Object, existing map[string]any, recorded bool) {
	release := helm.ReleaseOf(existing)
	holder, owner := l.histories[release], kube.OwnerOf(existing)
	if len(holder.Revisions) > 0 {
		owner = holder.Last().Owner
	}
	whose, fix := "nothing says that it is ours", "run up --adopt to take it over, or delete it"
	switch {
	case release == l.historyOf(u).String() || release == "" && (recorded || l.takesBack(u, existing)):
		return
	case owner == l.releases.Owner || l.heldByEngine(existing) || owner == "" && l.inheritedFrom(u, existing) != nil:
		d.takes[o.ID()] = release
		return
	case owner != "":
		whose, fix = fmt.Sprintf("it belongs to the blueprint with the owner %q", owner), "remove it from one of the blueprints"
	case l.session.options.Adopt:
		d.Action, d.takes[o.ID()] = plan.Adopt, release
		return
	case release != "":
		whose = "it belongs to the Helm release " + release
	}
	l.fault(about(o, u.Errorf(diag.NotOwned, "%s exists, and %s", o.Ref, whose).WithFix("%s", fix)))
}

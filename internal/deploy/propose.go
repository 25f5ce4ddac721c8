package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// propose lists what a new revision changes, and checks that its objects are free to take.
// It reports whether none of them exists.
func (l *live) propose(ctx context.Context, u *render.Unit, d *decision, rendering *chart.Rendering, earlier *release.Earlier) (fresh bool, err error) {
	stored := map[string]*chart.Object{}
	for _, o := range earlier.Objects {
		stored[o.ID()] = o
	}
	type outcome struct {
		existing map[string]any
		changes  []plan.Change
		shed     []kube.Ref
	}
	outcomes, err := kube.Each(ctx, rendering.Objects, func(ctx context.Context, o *chart.Object) (out outcome, err error) {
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
			l.claim(u, d, o, out.existing, stored[o.ID()] != nil || among(o.Ref, chart.Refs(earlier.Hooks)))
		}
	}
	return fresh, l.claimHooks(ctx, u, d, chart.Without(rendering.Hooks, earlier.Hooks))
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
func (l *live) claimHooks(ctx context.Context, u *render.Unit, d *decision, hooks []*chart.Object) error {
	existing, err := kube.Each(ctx, hooks, l.get)
	for i, o := range hooks {
		if existing[i] != nil {
			l.claim(u, d, o, existing[i], release.IsHook(existing[i]))
		}
	}
	return err
}

// claim decides whether a release may take an object that exists. recorded says that its own records list the object.
func (l *live) claim(u *render.Unit, d *decision, o *chart.Object, existing map[string]any, recorded bool) {
	releaseID := release.Of(existing)
	holder, owner := l.histories[releaseID], kube.OwnerOf(existing)
	if len(holder.Revisions) > 0 {
		owner = holder.Last().Owner
	}
	whose, fix := "nothing says that it is ours", "run up --adopt to take it over, or delete it"
	switch {
	case releaseID == l.historyOf(u).String() || releaseID == "" && (recorded || l.takesBack(u, existing)):
		return
	case owner == l.releases.Owner || l.heldByEngine(existing) || owner == "" && l.inheritedFrom(u, existing) != nil:
		d.takes[o.ID()] = releaseID
		return
	case owner != "":
		whose, fix = fmt.Sprintf("it belongs to the blueprint with the owner %q", owner), "remove it from one of the blueprints"
	case l.session.options.Adopt:
		d.Action, d.takes[o.ID()] = plan.Adopt, releaseID
		return
	case releaseID != "":
		whose = "it belongs to the Helm release " + releaseID
	}
	l.fault(about(o, u.Errorf(diag.NotOwned, "%s exists, and %s", o.Ref, whose).WithFix("%s", fix)))
}

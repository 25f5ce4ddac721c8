package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// decideDrift compares a release that has the right revision with its live objects.
// Drift is mended from the stored manifest, with no new revision and no hooks. The chart takes the omitted objects as it finds them.
func (l *live) decideDrift(ctx context.Context, u *render.Unit, objects, omitted []*chart.Object) (*decision, error) {
	h := l.historyOf(u)
	type outcome struct {
		changes []plan.Change
		health  kube.Health
	}
	outcomes, err := kube.Each(ctx, objects, func(ctx context.Context, o *chart.Object) (outcome, error) {
		healthy := outcome{health: kube.Health{Ready: true}}
		if l.verified(o) {
			return healthy, nil
		}
		existing, err := l.get(ctx, o)
		if err != nil || existing == nil && kube.Field(o.Data, "spec", "ttlSecondsAfterFinished") != nil {
			return healthy, err
		}
		if existing == nil {
			return outcome{[]plan.Change{added(o)}, kube.HealthOf(nil)}, nil
		}
		if slices.Contains(omitted, o) {
			return healthy, nil
		}
		want, err := l.releases.Wanted(ctx, h, o, existing)
		if err != nil {
			return healthy, err
		}
		differences, err := l.differences(ctx, u, o, existing, want)
		if err == nil && len(differences) == 0 {
			l.verify(o, existing)
		}
		return outcome{l.changes(o.Ref, differences), kube.HealthOf(existing)}, err
	})
	if err != nil {
		return nil, err
	}
	d := decide(plan.None, "up to date")
	var drifted, awaited []*chart.Object
	for i, out := range outcomes {
		if len(out.changes) > 0 {
			drifted, d.Changes = append(drifted, objects[i]), append(d.Changes, out.changes...)
			d.Action, d.Reason = plan.Update, "drift: live objects differ from the release"
		}
		if !out.health.Ready && d.trouble == "" {
			d.trouble = fmt.Sprintf("%s: %s", objects[i].Ref, out.health.Reason)
		}
		if !out.health.Ready || len(out.changes) > 0 {
			awaited = append(awaited, objects[i])
		}
	}
	d.applies = drifted
	if refs := l.wait(u).Refs(awaited); len(drifted)+len(refs) > 0 {
		d.Run = bounded(u.Timeout, func(ctx context.Context, report graph.Report) error {
			if err := l.releases.Apply(ctx, h, drifted, false, report); err != nil {
				return err
			}
			return l.client.Wait(ctx, refs, kube.HealthOf, report)
		})
	}
	return d, nil
}

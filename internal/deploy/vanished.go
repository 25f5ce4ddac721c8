package deploy

import (
	"context"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// restoreVanished adds to a decision that deleted objects with generated values come back first, where no drift check covers them.
func (l *live) restoreVanished(ctx context.Context, u *render.Unit, d *decision, earlier *release.Earlier) error {
	vanished, err := l.releases.Vanished(ctx, earlier)
	if err != nil || len(vanished) == 0 {
		return err
	}
	if d.Action == plan.None {
		d.Action, d.Reason = plan.Update, "drift: live objects differ from the release"
	}
	for _, o := range vanished {
		d.Changes = append(d.Changes, added(o))
	}
	restore := bounded(u.Timeout, func(ctx context.Context, report graph.Report) error {
		return l.releases.Restore(ctx, l.historyOf(u), vanished, report)
	})
	d.Run = inOrder(restore, d.Run)
	return nil
}

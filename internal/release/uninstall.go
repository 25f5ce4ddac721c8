package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
)

// Uninstall removes a release, and can be run again at any point.
// What it keeps gets the owner label, by which a later deletion of data finds it.
func (r *Manager) Uninstall(ctx context.Context, h History, timeout time.Duration, report func(string)) error {
	earlier, err := r.Earlier(ctx, h)
	if err != nil {
		return err
	}
	last := earlier.Last()
	if last == nil {
		return r.Forget(ctx, h)
	}
	keys := earlier.Keys(h)
	if h.Untrusted {
		earlier.Hooks = nil
	}
	resumed := last.Info.Status == common.StatusUninstalling
	// To run such a hook again at the deletion would overwrite its passwords.
	standing, err := r.standing(ctx, earlier.Hooks, keys.IDs)
	if err != nil {
		return err
	}
	hooks := hookRunner{Manager: r, hooks: chart.Without(earlier.Hooks, standing), objects: earlier.Objects, timeout: timeout, report: report}
	// Hooks of a release that never worked may never finish.
	hooks.optional = earlier.Good == nil && !resumed
	var unfinished error
	err = inTurn(ctx,
		func(ctx context.Context) error {
			// The status is written after these hooks, since they need objects that a resumed run may have deleted.
			if resumed {
				return nil
			}
			if err := within(timeout, func(ctx context.Context) error { return r.secureKeys(ctx, h, earlier, report) })(ctx); err != nil {
				return err
			}
			if err := hooks.run(ctx, helmrelease.HookPreDelete); err != nil {
				return err
			}
			return r.save(ctx, last, common.StatusUninstalling, "Deletion underway", false)
		},
		within(timeout, func(ctx context.Context) error {
			return r.Guard().Prepare(ctx, keys.Guard(r.Prune(h, earlier.Owned())), report)
		}),
		r.removing(keys.Guard(r.Prune(h, slices.Concat(earlier.Objects, earlier.Held))), timeout, report),
		func(ctx context.Context) error {
			// As under Helm the release goes all the same, or a hook that cannot pass would hold it for ever.
			unfinished = hooks.run(ctx, helmrelease.HookPostDelete)
			return context.Cause(ctx)
		},
		// Helm leaves hook objects behind, and they would keep the namespace from going.
		r.removing(keys.Guard(r.Prune(h, earlier.Hooks)), timeout, report),
		within(timeout, func(ctx context.Context) error { return r.Forget(ctx, h) }),
	)
	if err == nil && unfinished != nil {
		return fmt.Errorf("%w\n  the release is removed all the same", unfinished)
	}
	return err
}

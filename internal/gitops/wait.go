package gitops

import (
	"slices"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/render"
)

// skipsWait reports whether the engine is not to wait for an item. One whose pods a later step needs is waited for,
// unless that wait would come before a hook that its pods may need.
func (i *Item) skipsWait() bool {
	return i.Unit != nil && i.Unit.Wait.Off && (!i.Unit.Serves || laterHook(i.Unit) != nil)
}

// laterHook returns a hook that runs after a unit's objects are written, or nil.
func laterHook(u *render.Unit) *chart.Object {
	for _, o := range u.Hooks {
		if o.Runs(helmrelease.HookPostInstall, helmrelease.HookPostUpgrade) {
			return o
		}
	}
	return nil
}

// follower returns an item that must come after another, or nil.
func (d *Delivery) follower(item *Item) *Item {
	for _, other := range d.Items {
		if slices.Contains(other.after, item) {
			return other
		}
	}
	return nil
}

// putUnawaitedLast moves the items that are not waited for into the last wave, since Argo CD waits for every other.
func (d *Delivery) putUnawaitedLast() {
	last := 0
	for _, item := range d.Items {
		last = max(last, item.wave)
	}
	for _, item := range d.Items {
		if item.skipsWait() && d.follower(item) == nil {
			item.wave = last
		}
	}
}

// checkRollback refuses "rollback: true". Neither engine is let to roll back, since that can lose data.
func (d *Delivery) checkRollback(u *render.Unit) diag.Findings {
	if !u.Rollback.Stated || u.Rollback.Off {
		return nil
	}
	return diag.Findings{unsupported(u, u.Rollback.Position, "remove rollback", "rollback is true, but %s retries a failed upgrade and never rolls it back", d.Engine)}
}

package gitops

import (
	"slices"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/blueprint"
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

// checkWait refuses "wait: false" where Argo CD would wait all the same.
func (d *Delivery) checkWait(item *Item) diag.Findings {
	u := item.Unit
	if d.Engine != blueprint.ArgoCD || !u.Wait.Off {
		return nil
	}
	refusal := func(format string, args ...any) diag.Finding {
		return diag.Errorf(diag.GitOpsUnsupported, u.Wait.Position, format, args...).For(u.Addon).WithFix("%s", orDirect(u, "remove wait"))
	}
	if hook := laterHook(u); hook != nil {
		f := refusal("wait is false, but Argo CD runs the hook %s only once all else of %s is healthy", hook.Ref, u.Key)
		f.ChartFile, f.Object = hook.File, hook.String()
		return diag.Findings{f}
	}
	follower := d.follower(item)
	if d.Root == nil || follower == nil || !item.skipsWait() {
		return nil
	}
	return diag.Findings{refusal("wait is false, but Argo CD takes %s from the repository only once %s is healthy", follower.Name, u.Key)}
}

// checkRollback refuses "rollback: true". Neither engine is let to roll back, since that can lose data.
func (d *Delivery) checkRollback(u *render.Unit) diag.Findings {
	if !u.Rollback.Stated || u.Rollback.Off {
		return nil
	}
	return diag.Findings{diag.Errorf(diag.GitOpsUnsupported, u.Rollback.Position, "rollback is true, but %s retries a failed upgrade and never rolls it back", Title(d.Engine)).
		For(u.Addon).WithFix("%s", orDirect(u, "remove rollback"))}
}

package delivery

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// Item is what was found of the root, an add-on or a workload.
type Item struct {
	// Objects are those that the engine is given for it. The other fields are for an add-on.
	Objects []Comparison
	// Earlier are the Helm records that are not the engine's own.
	Earlier     *release.Earlier
	WithoutRole []kube.Ref

	// Live holds the chart's objects by id. It is nil unless the add-on is to change.
	Live map[string]map[string]any
	// Edits are what the engine will do to those that exist.
	Edits []cluster.Edit
	// Pruned is the verdict on the objects that the chart has dropped, and Stale on those that only Helm's records still list.
	Pruned, Stale cluster.Review
	// Regenerated holds, for each live Secret, the keys that the engine would generate anew.
	Regenerated map[kube.Ref][]string
}

// change is an item beside what the engine has of it.
type change struct {
	*gitops.Item
	Was App
}

func (c change) outdated() bool { return c.Was.Receipt.Digest != c.Digest() }

// switchesFrom reports whether another engine than the given one has the item.
func (c change) switchesFrom(engine gitops.Engine) bool {
	return c.Was.Receipt.Engine != "" && c.Was.engine() != engine
}

// dropped returns the objects that an add-on had, and that its chart no longer renders.
func (c change) dropped() []kube.Ref {
	if c.Unit == nil {
		return nil
	}
	return kube.Except(c.Was.refs(), chart.Refs(c.Unit.All()))
}

// fresh returns the add-on's objects that neither its receipt nor its records list.
func (c change) fresh(earlier *release.Earlier) []*chart.Object {
	known := kube.Union(c.Was.refs(), chart.Refs(earlier.Objects))
	return slices.DeleteFunc(slices.Clone(c.Unit.Objects), func(o *chart.Object) bool { return o.In(known) })
}

// scaled returns the add-on's StatefulSets that set their number of replicas.
func (c change) scaled() []*chart.Object {
	return slices.DeleteFunc(slices.Clone(c.Unit.Objects), func(o *chart.Object) bool {
		return !o.Is("apps", "StatefulSet") || kube.Field(o.Data, "spec", "replicas") == nil
	})
}

// pruning asks for those dropped objects to go that pass a test, but for the passwords to data.
func (c change) pruning(releases *release.Manager, goes func(live map[string]any) bool) kube.Deletion {
	deletion := releases.Deletion(c.dropped(), func(live map[string]any) bool { return c.Was.owns(live) && goes(live) })
	return c.Was.keys(c.Unit.Objects).Guard(deletion)
}

// unguarded reports whether Flux has an item without the marks that keep its data through an uninstall.
func (inv Inventory) unguarded(item *gitops.Item) bool {
	live := inv.live(item.Main())
	return live != nil && gitops.EngineOf(kube.RefOf(live)).Traits().UsesHelm && !gitops.KeepsData(live)
}

func (o observer) item(ctx context.Context, item *gitops.Item) (found *Item, err error) {
	found = &Item{Earlier: &release.Earlier{}}
	c, root := change{item, o.app(item.Step)}, o.state.Delivery.Root
	switch {
	case o.presence == Absent:
	case item == root:
		found.Objects, err = o.compare(ctx, in(o.Home, item.Objects...), o.givenOther(item))
	// Where no engine runs, a root makes no children, and the receipt alone says what was validated.
	case c.outdated() || o.presence == Running || root == nil:
		found.Objects, err = o.compare(ctx, in(o.Home, item.ObjectsBeside(o.live(item.Main()))...), c.outdated())
	}
	if err != nil || item.Unit == nil {
		return found, err
	}
	if !c.switchesFrom(o.state.Delivery.Engine) {
		err = o.release(ctx, c, found)
	}
	if err == nil && o.presence == Running {
		found.WithoutRole, err = o.cluster.WithoutRole(ctx, item.Unit)
	}
	return found, err
}

// release reads what the engine would take without asking: an add-on's Helm release and its objects.
func (o observer) release(ctx context.Context, c change, found *Item) (err error) {
	u, history := c.Unit, o.cluster.HistoryOf(c.Unit)
	// Flux keeps its own record where Helm does.
	if !c.Was.engine().Traits().UsesHelm || history.Last().Owner != "" {
		found.Earlier, err = o.cluster.Earlier(ctx, history)
	}
	if err != nil {
		return err
	}
	standing, reason := o.cluster.Classify(u, found.Earlier.Last())
	unchanged := standing == cluster.Absent && !c.outdated()
	if unchanged && o.syncsAgain(c.Item, found) {
		found.Edits, _, err = o.preview(ctx, u, found.Earlier)
	}
	if unchanged || standing.Refusal(u, reason, o.state.Adopt) != nil {
		return err
	}
	if o.mayRegenerate(c, standing) {
		install := o.state.Install(u, history)
		install.Lookups = o.cluster.Lookups(u, nil)
		found.Regenerated, err = o.cluster.Releases.Unkept(ctx, install)
	}
	if err != nil {
		return err
	}
	found.Pruned, err = o.cluster.Review(ctx, c.pruning(o.cluster.Releases, func(live map[string]any) bool { return !release.IsHook(live) }))
	if err != nil {
		return err
	}
	if standing != cluster.Absent {
		stale := o.cluster.Releases.Prune(history, found.Earlier.Stale(u.Rendering))
		stale.Refs = kube.Except(stale.Refs, c.dropped())
		found.Stale, err = o.cluster.Review(ctx, found.Earlier.Keys(history).Guard(stale))
	}
	if err != nil {
		return err
	}
	found.Edits, found.Live, err = o.preview(ctx, u, found.Earlier)
	return err
}

// syncsAgain reports whether an add-on that has not changed must still be given to the engine.
func (o observer) syncsAgain(item *gitops.Item, found *Item) bool {
	live := o.live(item.Main())
	drifted := slices.ContainsFunc(found.Objects, func(c Comparison) bool { return c.Live == nil || len(c.Differences) > 0 })
	return drifted || !item.Manual && (gitops.Suspended(live) || gitops.StateOf(live).Failed)
}

// mayRegenerate reports whether Flux is about to render a chart whose random values matter. It has no way to keep a field.
func (o observer) mayRegenerate(c change, standing cluster.Standing) bool {
	switch {
	case !o.state.Delivery.Engine.Traits().UsesHelm:
		return false
	case standing != cluster.Absent && !c.Was.exists():
		return true
	case c.Unit.HasClaims():
		// The passwords to PVCs may also be there from a revision of Flux's own, or from before a removal.
		return o.givenOther(c.Item)
	}
	// The marks that keep data make Flux render the chart again.
	return o.unguarded(c.Item)
}

package delivery

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// guardManager holds the annotations that keep an engine from pruning data.
const guardManager = "slipway-gitops"

// guarded reports whether the engine was kept from pruning a live object.
func guarded(live map[string]any) bool {
	return kube.AppliedBy(live, guardManager) || gitops.Annotation(live, chart.GuardedAnnotation) != "" || kube.RefOf(live).IsData()
}

// guard keeps the engine from pruning what may take data along, and what moves to another add-on.
// Of a workload it guards the data alone, since nothing but the engine knows when the rest is to go.
func (r *Runner) guard(ctx context.Context, c change, report graph.Report) error {
	dropped, keys := c.dropped(), c.Was.keys(nil).IDs
	refs := slices.DeleteFunc(slices.Clone(c.Was.refs()), func(ref kube.Ref) bool { return !ref.IsData() })
	var rendered []kube.Ref
	if c.Unit != nil {
		rendered = chart.Refs(slices.DeleteFunc(slices.Clone(c.Unit.Objects), func(o *chart.Object) bool { return !o.Kept() && !gitops.MayTakeData(o.Data) }))
		refs = slices.Concat(rendered, dropped)
	}
	return r.forEach(ctx, refs, report, func(ctx context.Context, ref kube.Ref) error {
		live, err := r.peek(ctx, ref, ref.Is("apps", "StatefulSet"))
		if err != nil || live == nil {
			return err
		}
		atRisk := gitops.MayTakeData(live) || r.cluster.Releases.Moving(ref) || slices.Contains(keys, ref.ID())
		annotations := r.given.Engine.Guard(live, ref.In(dropped))
		if annotations == nil || !ref.In(rendered) && (!atRisk || !c.Was.owns(live)) {
			return nil
		}
		stub := kube.Stub(ref, live)
		kube.Map(stub, "metadata")["annotations"] = annotations
		_, err = r.cluster.Kube.Apply(ctx, ref, stub, kube.Write{Manager: guardManager, Quiet: true})
		return err
	})
}

// peek returns an object of the cluster, whole or as metadata, without asking for a kind that is not served.
func (c *Client) peek(ctx context.Context, ref kube.Ref, whole bool) (map[string]any, error) {
	switch {
	case !c.cluster.Kube.Serves(ref.GVK()):
		return nil, nil
	case whole:
		return c.cluster.Kube.Get(ctx, ref)
	}
	return c.cluster.Kube.Metadata(ctx, ref)
}

// forEach does something to all of some objects at once, and repeats it while its failure is transient.
func (c *Client) forEach(ctx context.Context, refs []kube.Ref, report graph.Report, do func(context.Context, kube.Ref) error) error {
	return kube.All(ctx, refs, func(ctx context.Context, ref kube.Ref) error {
		return kube.Retry(ctx, report, func() error { return do(ctx, ref) })
	})
}

// history reads a release's revisions again, since Flux may have added one during this run.
func (c *Client) history(ctx context.Context, name string) (release.History, error) {
	all, err := c.cluster.Releases.Histories(ctx)
	return all[name], err
}

// protect guards an item's data, and takes the owner label off records from which Flux would copy it to its own revisions.
func (r *Runner) protect(ctx context.Context, op syncApp, report graph.Report) error {
	if err := r.guard(ctx, op.change, report); err != nil || !op.FromHelm || !r.given.Engine.Traits().UsesHelm {
		return err
	}
	history, err := r.history(ctx, op.Receipt.Release)
	if err != nil {
		return err
	}
	return r.cluster.Releases.Disown(ctx, history)
}

// leaveToEngine makes the engine the only owner of what it has synced. The records go last, since they say that there is work left.
func (r *Runner) leaveToEngine(ctx context.Context, op syncApp, report graph.Report) error {
	if err := r.protect(ctx, op, report); err != nil || !op.FromHelm || r.given.Engine.Traits().UsesHelm {
		return err
	}
	releases, history := r.cluster.Releases, r.cluster.HistoryOf(op.Unit)
	earlier, err := releases.Earlier(ctx, history)
	if err != nil {
		return err
	}
	if err := r.forEach(ctx, chart.Refs(slices.Concat(op.Unit.CRDs, op.Unit.Objects)), report, r.leaveToArgo); err != nil {
		return err
	}
	stale := earlier.Keys(history).Guard(releases.Prune(history, earlier.Stale(op.Unit.Rendering)))
	if err := releases.Guard().Remove(ctx, stale, report); err != nil {
		return err
	}
	return releases.Forget(ctx, history)
}

// leaveToArgo takes Helm's hold and marks off an object. A value that is dropped later would otherwise stay for ever.
func (c *Client) leaveToArgo(ctx context.Context, ref kube.Ref) error {
	client := c.cluster.Kube
	live, err := client.Metadata(ctx, ref)
	if err != nil || !kube.AppliedBy(live, gitops.ArgoManager) {
		return err
	}
	if err := client.TakeFields(ctx, live, release.FieldManager); err != nil {
		return err
	}
	if err := client.Relinquish(ctx, ref, gitops.ArgoManager, release.FieldManager); err != nil || kube.OwnerOf(live) == "" {
		return err
	}
	return client.Label(ctx, ref, map[string]any{kube.OwnerLabel: kube.OwnerOf(live)})
}

// leaveToHelm is the reverse of leaveToArgo.
func (c *Client) leaveToHelm(ctx context.Context, ref kube.Ref) error {
	client := c.cluster.Kube
	live, err := client.Metadata(ctx, ref)
	if err == nil && live != nil && ref.Group() == "rbac.authorization.k8s.io" {
		err = client.TakeFields(ctx, live, gitops.ArgoRBACManager)
	}
	if err != nil {
		return err
	}
	return client.Relinquish(ctx, ref, release.FieldManager, gitops.ArgoManager, gitops.ArgoRBACManager, guardManager)
}

func handback(u *render.Unit, app App) cluster.Handback {
	limit := graph.Limit(u.Timeout)
	dropped := slices.DeleteFunc(kube.Except(app.refs(), chart.Refs(u.All())), kube.Ref.IsData)
	return cluster.Handback{
		Key: u.Key, Reason: fmt.Sprintf("Slipway takes it back from %s", app.engine()), Changes: append(removed(app.Objects), cluster.Removed(dropped)...),
		Before: suspendApp{limit, app}, After: []graph.Op{takeBack{limit, app, u}, deleteApp{limit, app}},
	}
}

// takeBack makes Helm the only owner of a unit that Slipway has installed again, and deletes what only the engine had of it.
type takeBack struct {
	graph.Limit
	App  App
	Unit *render.Unit
}

func (op takeBack) Run(ctx context.Context, r *Runner, report graph.Report) error {
	u, releases := op.Unit, r.cluster.Releases
	app, err := r.reread(ctx, op.App)
	if err == nil {
		err = r.forEach(ctx, chart.Refs(slices.Concat(u.CRDs, u.Objects)), report, r.leaveToHelm)
	}
	if err == nil && app.engine().Traits().UsesHelm && app.Receipt.Release != u.ReleaseName() {
		_, err = r.uninstallRelease(ctx, app, u.Timeout, report)
	}
	if err != nil {
		return err
	}
	return releases.Guard().Remove(ctx, releases.Deletion(kube.Except(app.refs(), chart.Refs(u.All())), app.owns), report)
}

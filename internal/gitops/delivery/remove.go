package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/plan"
)

// Leaving is an app that is to go.
type Leaving struct {
	cluster.Leaving
	App App
	// Keys are its passwords, which Argo CD's receipt names, and Flux's own record.
	Keys release.Keys
}

// observeLeaving reads the apps that a state does not have, and asks the guard about each.
func (c *Client) observeLeaving(ctx context.Context, state *desired.State) ([]Leaving, error) {
	apps := slices.DeleteFunc(slices.Clone(c.Apps), func(app App) bool { return state.Keeps(app.ID) })
	return kube.Each(ctx, apps, func(ctx context.Context, app App) (Leaving, error) {
		l, err := c.leaving(ctx, app, !state.ClusterGoes && !state.Unmanaged(app.addon()))
		return l, app.ID.Wrap(err)
	})
}

func (c *Client) leaving(ctx context.Context, app App, review bool) (Leaving, error) {
	l := Leaving{Leaving: cluster.Leaving{Release: app.Receipt.Release, Note: app.Receipt.Note}, App: app}
	if app.ID.Kind == graph.Addon {
		l.Note.Key = app.ID.Key
	}
	objects, err := kube.Each(ctx, app.refs(), func(ctx context.Context, ref kube.Ref) (map[string]any, error) { return c.peek(ctx, ref, !ref.IsCRD()) })
	if err != nil {
		return l, err
	}
	for _, live := range objects {
		if live != nil && app.owns(live) {
			l.Objects = append(l.Objects, &chart.Object{Ref: kube.RefOf(live), Data: live})
		}
	}
	l.Hooks, err = c.deletionHooks(app.Receipt)
	if err != nil {
		return l, err
	}
	history := c.cluster.Histories[l.Release]
	earlier, err := c.cluster.Earlier(ctx, history)
	if err != nil {
		return l, err
	}
	l.Keys = app.keys(l.Objects)
	l.Keys.IDs = append(l.Keys.IDs, earlier.Keys(history).IDs...)
	if review {
		l.Review, err = c.cluster.ReviewRemoval(ctx, l.Keys.Guard(c.cluster.Releases.Deletion(app.refs(), app.owns)), nil)
	}
	return l, err
}

// spareID is the id of an app's removal when another step has the app's own.
func (a App) spareID() graph.ID { return graph.GitOps.ID(a.ID.String()) }

// stepIn returns the step of a graph that deals with the app, or nil.
func (a App) stepIn(g *graph.Graph) *graph.Step { return cmp.Or(g.Step(a.spareID()), g.Step(a.ID)) }

// removals decides how the leaving apps go.
func (d decider) removals(others cluster.Decisions) []cluster.Removal {
	var removals []cluster.Removal
	for _, l := range d.Leaving {
		app, limit := l.App, l.Limit()
		r := cluster.NewRemoval(app.ID, d.state, l.Leaving)
		if d.state.Result.Order.Step(r.ID) != nil || others.Removes(r.ID) {
			r.ID = app.spareID()
		}
		r.Changes = append(r.Changes, removed(app.Objects)...)
		r.Prune(l.Review)
		var op graph.Op = uninstallApp{App: app, Keys: l.Keys, Wait: limit.Timeout()}
		if d.state.Unmanaged(app.addon()) {
			r.Set(plan.Update, cluster.LetGo)
			op = cluster.Disown{Leaving: l.Leaving, Refs: app.refs()}
		} else if slices.ContainsFunc(app.installers(), Object.installsElsewhere) {
			r.Reason += "; its objects are in another cluster, and stay"
		}
		r.Ops = []graph.Op{suspendApp{limit, app}, op, deleteApp{limit, app}}
		removals = append(removals, r)
	}
	return removals
}

// reread returns an app with its objects as they are now. The engine may have synced more since the plan.
func (c *Client) reread(ctx context.Context, app App) (App, error) {
	var err error
	app.Objects, err = kube.Each(ctx, app.Objects, func(ctx context.Context, o Object) (Object, error) {
		live, err := c.get(ctx, o)
		// Someone else may have taken the name.
		if gitops.Annotation(live, gitops.StepAnnotation) == o.step() {
			o.Data = live
		}
		return o, err
	})
	return app, err
}

// suspendApp stops the engine's work on an app.
type suspendApp struct {
	graph.Limit
	App App
}

func (op suspendApp) Run(ctx context.Context, r *Runner, report graph.Report) error {
	if err := r.suspendForGood(ctx, op.App.installers(), report); err != nil {
		return err
	}
	app, err := r.reread(ctx, op.App)
	if err != nil {
		return err
	}
	// A sync that was cut short never takes its finalizer off its hooks.
	return kube.All(ctx, app.refs(), func(ctx context.Context, ref kube.Ref) error {
		live, err := r.peek(ctx, ref, false)
		finalizers := kube.Texts(live, "metadata", "finalizers")
		i := slices.Index(finalizers, gitops.ArgoHookFinalizer)
		if i < 0 || !app.owns(live) {
			return err
		}
		return r.patch(ctx, local(ref), gitops.Object{"metadata": gitops.Object{"finalizers": slices.Delete(finalizers, i, i+1)}}, report)
	})
}

// uninstallApp deletes a suspended app's objects as it would those of a release. An engine's own deletion would take data too.
type uninstallApp struct {
	graph.Limit
	App  App
	Keys release.Keys
	// Wait bounds each of its waits.
	Wait time.Duration
}

func (op uninstallApp) Run(ctx context.Context, r *Runner, report graph.Report) error {
	app, err := r.reread(ctx, op.App)
	if err != nil {
		return err
	}
	hadRelease, err := r.uninstallRelease(ctx, app, op.Wait, report)
	if err != nil {
		return err
	}
	receipt := app.Receipt
	// The release's hooks are those of the receipt, and must not run twice.
	if hadRelease {
		receipt.Hooks = nil
	}
	rest := release.Unrecorded{Objects: app.refs(), Belongs: app.owns, Keys: op.Keys, Begin: func(ctx context.Context) error {
		receipt.Uninstalling, receipt.Digest = true, ""
		receipt.Objects = app.refs()
		return r.save(ctx, receipt, report)
	}}
	// Hooks of a chart that never worked may never finish.
	if slices.ContainsFunc(app.installers(), func(o Object) bool { return gitops.HasSynced(o.Data) }) {
		rest.Hooks, err = r.deletionHooks(receipt)
	}
	if err != nil {
		return err
	}
	return r.cluster.Releases.UninstallUnrecorded(ctx, rest, op.Wait, report)
}

// uninstallRelease removes an app's Helm release, and reports whether it had one: Flux's, or one that was being handed over.
func (c *Client) uninstallRelease(ctx context.Context, app App, wait time.Duration, report graph.Report) (bool, error) {
	history, err := c.history(ctx, app.Receipt.Release)
	engines := len(history.Revisions) > 0 && history.Last().Owner == "" && app.engine().Traits().UsesHelm
	if err != nil || !engines && !c.cluster.OwnsRelease(history) {
		return false, err
	}
	return true, c.cluster.Releases.Uninstall(ctx, history, wait, report)
}

// deleteApp deletes what the engine was given for an app, and last its receipt.
type deleteApp struct {
	graph.Limit
	App App
}

func (op deleteApp) Run(ctx context.Context, r *Runner, report graph.Report) error {
	app, err := r.reread(ctx, op.App)
	if err == nil {
		err = r.orphan(ctx, app.Objects, report)
	}
	if err != nil {
		return err
	}
	return r.cluster.Releases.Guard().Remove(ctx, kube.Deletion{Refs: []kube.Ref{app.Receipt.ref(r.cluster.Owner)}}, report)
}

// cleanupStep removes what an engine was given besides add-ons and workloads.
func cleanupStep() graph.ID { return graph.GitOps.ID("cleanup") }

// unwanted returns the objects of the setup and the root that the blueprint no longer has.
func (d decider) unwanted() []Object {
	given := d.state.Delivery
	if given != nil && d.Unreachable != nil {
		return nil
	}
	objects := slices.Concat(d.formerRoots(given), without(d.objectsOf(gitops.SetupStep()), wanted(d.Setup)))
	// The hubs go first, so that a spoke which has lost its receipt is in none.
	for _, r := range d.Setups {
		if given == nil || r.Hub != d.Home {
			objects = append(objects, local(r.ref(d.Cluster.Owner)))
		}
	}
	return objects
}

func addCleanup(g *graph.Graph, objects []Object, reason string) {
	if len(objects) > 0 {
		g.Add(&graph.Step{ID: cleanupStep(), Action: plan.Delete, Reason: reason, Changes: removed(objects), Ops: []graph.Op{deleteObjects{cluster.DefaultLimit, objects}}})
	}
}

// orderCleanup puts the cleanup after the apps' steps, and the removal of the engine and of its role in AWS after both.
func (d decider) orderCleanup(g *graph.Graph) {
	var ids []graph.ID
	for _, app := range d.Apps {
		if step := app.stepIn(g); step != nil {
			ids = append(ids, step.ID)
			g.Prefer(cleanupStep(), step.ID, "it is still the engine's until then")
		}
	}
	if g.Step(cleanupStep()) != nil {
		ids = append(ids, cleanupStep())
		g.Prefer(cloud.DrainedStep(), cleanupStep(), "the engine must let go first")
	}
	for _, setup := range d.Setups {
		installer := g.Step(graph.Addon.ID(setup.Installer))
		for _, id := range ids {
			if installer != nil && installer.Action == plan.Delete {
				g.Prefer(installer.ID, id, "the engine goes after what it was given")
			}
		}
	}
}

// deleteObjects deletes some of an engine's objects, one after another.
type deleteObjects struct {
	graph.Limit
	Objects []Object
}

func (op deleteObjects) Run(ctx context.Context, r *Runner, report graph.Report) error {
	for _, o := range op.Objects {
		if err := r.orphan(ctx, []Object{o}, report); err != nil {
			return err
		}
	}
	return nil
}

package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// syncApp gives an item to the engine, and waits for it. It can be run again at any point.
type syncApp struct {
	graph.Limit
	change
	// Receipt is the one that it leaves, but for the digest.
	Receipt Receipt
	Until   Until
	// FromHelm is set while the release's record says that it is not the engine's.
	FromHelm bool
	// Checksums are the pod annotations that should change, and that the engine ignores.
	Checksums []gitops.Generated
}

func (op syncApp) Run(ctx context.Context, r *Runner, report graph.Report) error {
	if err := r.begin(ctx, op, report); err != nil {
		return err
	}
	err := r.give(ctx, op, report)
	switch {
	case errors.Is(err, errNoAnswer):
		r.announce()
		err = r.finishUnanswered(ctx, op, report)
	case err == nil:
		err = r.finish(ctx, op, report)
	}
	if err != nil {
		return err
	}
	if err := r.orphan(ctx, without(op.Was.Objects, in(r.Home, op.Objects...)), report); err != nil {
		return err
	}
	op.Receipt.Digest = op.Digest()
	return r.save(ctx, op.Receipt, report)
}

// begin writes the receipt first, so that nothing is ever the engine's without one. It then clears the way.
func (r *Runner) begin(ctx context.Context, op syncApp, report graph.Report) error {
	intent := op.Receipt
	intent.Objects = kube.Union(intent.Objects, op.Was.refs())
	intent.Generated, intent.Placeholders = op.Was.Receipt.Generated, op.Was.Receipt.Placeholders
	if err := r.save(ctx, intent, report); err != nil {
		return err
	}
	former := without(op.Was.installers(), in(r.Home, op.Objects...))
	if err := r.suspendForGood(ctx, former, report); err != nil {
		return err
	}
	if err := r.orphan(ctx, former, report); err != nil {
		return err
	}
	return r.protect(ctx, op, report)
}

// give gets an item's objects to the engine, directly or through the root, and waits for it.
func (r *Runner) give(ctx context.Context, op syncApp, report graph.Report) error {
	if r.presence == Absent {
		return errNoAnswer
	}
	objects := in(r.Home, op.Objects...)
	giver, former := r.given.Engine.Traits().FieldManager, kube.Manager
	var err error
	switch {
	case r.given.Root == nil:
		giver, former = former, giver
		err = r.apply(ctx, objects, false, report)
	case op.Until != Given:
		err = r.awaitChild(ctx, op.Main(), report)
	}
	if errors.Is(err, errNoAnswer) {
		return cmp.Or(r.apply(ctx, objects, true, report), err)
	}
	for _, o := range objects {
		// A field that its former giver still held could never be removed.
		if err == nil && r.live(o.Data) != nil {
			err = r.sites[r.Home].Relinquish(ctx, o.ref(), giver, former)
		}
	}
	for _, o := range objects {
		if err == nil && !op.Manual {
			err = r.resume(ctx, o.Data, report)
		}
	}
	if err != nil {
		return err
	}
	return r.await(ctx, op.Main(), goal{reached: op.Until.reached(), mayWrite: true, mustSync: r.mustSync(op)}, report)
}

// mustSync reports whether an item needs a sync even if its objects are as Argo CD wants them.
// Argo CD would start none, and so would neither take their fields nor run a hook.
func (r *Runner) mustSync(op syncApp) bool {
	return !r.given.Engine.Traits().UsesHelm && (op.FromHelm || op.Unit != nil && len(op.Unit.Hooks) > 0)
}

// finish does what the engine leaves undone of an item that it has synced.
func (r *Runner) finish(ctx context.Context, op syncApp, report graph.Report) error {
	if err := r.renewChecksums(ctx, op, report); err != nil {
		return err
	}
	if err := r.leaveToEngine(ctx, op, report); err != nil || op.Unit == nil {
		return err
	}
	if err := r.cluster.Releases.Guard().Remove(ctx, op.pruning(r.cluster.Releases, guarded), report); err != nil {
		return err
	}
	if op.Until == Given || !r.mustSync(op) {
		return nil
	}
	// An Application that was in sync all along may still show a comparison from before its sync,
	// and one that overlaps the removal of a field calls the object out of sync. So wait for one that starts now.
	if err := r.patch(ctx, Object{r.Home, op.Main()}, r.given.Engine.Reassess(op.Main()), report); err != nil {
		return err
	}
	return r.await(ctx, op.Main(), goal{reached: op.Until.reached(), mayWrite: true}, report)
}

// renewChecksums restarts the pods whose configuration the sync has just changed.
func (r *Runner) renewChecksums(ctx context.Context, op syncApp, report graph.Report) error {
	var refs []kube.Ref
	for _, field := range op.Checksums {
		patch := gitops.Object{}
		kube.Ensure(patch, field.Path[:4]...)[field.Path[4]] = field.Inputs
		if err := r.patch(ctx, local(field.Object.Ref), patch, report); err != nil {
			return err
		}
		refs = append(refs, field.Object.Ref)
	}
	if r.state.SkipsWait(op.Unit) {
		return nil
	}
	return r.cluster.Kube.Wait(ctx, refs, kube.HealthOf, report)
}

// finishUnanswered applies the CRDs of an add-on that no engine will install, if steps of Slipway's own follow it.
// Their objects are then validated as they would be.
func (r *Runner) finishUnanswered(ctx context.Context, op syncApp, report graph.Report) error {
	followed := slices.ContainsFunc(r.given.Order.Steps(), func(step *graph.Step) bool { return r.given.Item(step.ID) == nil && step.WaitsFor(op.Step) })
	if op.Unit != nil && followed {
		crds := slices.DeleteFunc(op.Unit.All(), func(o *chart.Object) bool {
			live := r.cluster.CRDs[o.Name]
			return !o.IsCRD() || live != nil && (op.FromHelm || !r.cluster.Labelled(live))
		})
		if err := (cluster.ApplyCRDs{Objects: crds}).Run(ctx, r.cluster, report); err != nil {
			return err
		}
	}
	return r.leaveToEngine(ctx, op, report)
}

package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// handing is one item on its way to the engine.
type handing struct {
	*gitops.Item
	// was is empty if the engine does not have the item yet.
	was  *holding
	next *receipt
	// fromHelm is set while the release's record says that it is not the engine's.
	fromHelm bool
	// checksums are the pod annotations that should change, and that the engine ignores.
	checksums []gitops.Generated
}

func digestOfItem(item *gitops.Item) string {
	return gitops.Annotation(item.Main(), gitops.DigestAnnotation)
}

func timeoutOf(item *gitops.Item) time.Duration {
	if item.Unit == nil {
		return defaultTimeout
	}
	return item.Unit.Timeout
}

// decideItem decides the step that has the engine install an add-on or a workload.
func (e *engine) decideItem(ctx context.Context, item *gitops.Item) (d *decision, err error) {
	h := &handing{Item: item, was: cmp.Or(e.holdings[item.Step], &holding{receipt: &receipt{}})}
	if h.next, err = e.receiptFor(item); err != nil {
		return nil, err
	}
	d, wanted := upToDate(), e.home.place(item.Objects...)
	outdated := h.was.Digest != digestOfItem(item)
	// Where no engine runs, a root makes no children, and the receipt alone says what was validated.
	if !e.bare && (outdated || !e.idle || e.given.Root == nil) {
		if err := e.compareObjects(ctx, d, wanted, outdated, item.Position, h.next.Note.Addon); err != nil {
			return nil, err
		}
	}
	d.Changes = append(d.Changes, going(without(h.was.objects, wanted))...)
	if item.Unit != nil {
		if err := e.claimRelease(ctx, h, d, outdated); err != nil {
			return nil, err
		}
		e.compareGenerated(h, d)
	}
	live := e.home.find(kube.RefOf(item.Main()))
	state := gitops.StateOf(live)
	switch {
	case d.Action != plan.None:
	case h.fromHelm:
		d.Action, d.Reason = plan.Update, e.title()+" takes it over from Helm"
	case h.was.Step == "":
		d.Action, d.Reason = plan.Create, e.title()+" installs it"
	case h.was.Digest == "":
		d.Action, d.Reason = plan.Update, "the last run did not see it through"
	case outdated:
		d.Action, d.Reason = plan.Update, "its chart, values or source changed"
	case len(d.Changes) > 0 || live != nil && gitops.Annotation(live, gitops.DigestAnnotation) != digestOfItem(item):
		d.Action, d.Reason = plan.Update, "drift: "+e.title()+" was given something else"
	case !item.Manual && (gitops.Frozen(live) || state.Failed):
		d.Action, d.Reason = plan.Update, state.Reason
	}
	switch {
	case e.idle:
		d.trouble = "not installed, since no container runs and so " + e.title() + " does not"
	case !item.Manual && h.was.Step != "":
		d.trouble = state.Reason
	}
	switch {
	case d.Action != plan.None:
		d.Run = func(ctx context.Context, report graph.Report) error { return e.deliver(ctx, h, report) }
	case d.trouble != "" && !e.idle:
		d.Run = bounded(timeoutOf(item), func(ctx context.Context, report graph.Report) error {
			return e.await(ctx, item.Main(), watch{until: e.enough(h)}, report)
		})
	}
	if item.Unit != nil && !e.idle {
		return d, e.confirmRole(ctx, item.Unit, d)
	}
	return d, nil
}

// enough returns what an item must reach before its step ends. It is nil if nothing need be waited for.
func (e *engine) enough(h *handing) func(gitops.Object, gitops.State) bool {
	needed := slices.ContainsFunc(e.given.Order.Steps(), func(step *graph.Step) bool { return slices.Contains(step.Needs, h.Step) })
	switch {
	case h.Manual:
	case !e.session.skipsWait(h.Unit) || h.Unit != nil && h.Unit.Serves:
		return func(_ gitops.Object, s gitops.State) bool { return s.Ready }
	case needed || h.fromHelm || len(h.checksums)+len(h.dropped()) > 0:
		return func(_ gitops.Object, s gitops.State) bool { return s.Applied }
	}
	return nil
}

// deliver can be run again at any point. The receipt comes first, so that nothing is ever the engine's without one.
func (e *engine) deliver(ctx context.Context, h *handing, report graph.Report) error {
	ctx, cancel := context.WithTimeout(ctx, timeoutOf(h.Item))
	defer cancel()
	wanted, intent := e.home.place(h.Objects...), *h.next
	intent.Objects, intent.Generated = union(intent.Objects, h.was.refs()), h.was.Generated
	intent.Placeholders = h.was.Placeholders
	err := e.save(ctx, &intent, report)
	if former := without(h.was.mains(), wanted); err == nil {
		if err = e.stop(ctx, former, report); err == nil {
			err = forEach(ctx, former, placed.retire, report)
		}
	}
	if err == nil {
		err = e.beforeHandOver(ctx, h, report)
	}
	if err == nil {
		err = e.give(ctx, h, report)
	}
	silent := errors.Is(err, errSilent)
	if silent {
		if !e.idle || !e.noted {
			e.warned.Do(func() { e.session.say(e.notRehearsed()) })
		}
		err = e.supplyCRDs(ctx, h, report)
	} else if err == nil {
		err = e.renewChecksums(ctx, h, report)
	}
	if err == nil {
		err = e.afterHandOver(ctx, h, report)
	}
	if err == nil && !silent {
		err = e.releases.Guard().Remove(ctx, e.pruning(h), report)
	}
	if err == nil && !silent {
		err = e.confirm(ctx, h, report)
	}
	if err == nil {
		err = forEach(ctx, without(h.was.objects, wanted), placed.retire, report)
	}
	if err != nil {
		return err
	}
	h.next.Digest = digestOfItem(h.Item)
	return e.save(ctx, h.next, report)
}

// give gets an item's objects to the engine, directly or through the root, and waits for it.
func (e *engine) give(ctx context.Context, h *handing, report graph.Report) error {
	if e.bare {
		return errSilent
	}
	until, wanted := e.enough(h), e.home.place(h.Objects...)
	giver, former := kube.Manager, gitops.Manager(e.given.Engine)
	var err error
	if e.given.Root == nil {
		err = applyInTurn(ctx, wanted, false, report)
	} else {
		giver, former = former, giver
		if until != nil {
			err = e.awaitChild(ctx, h.Main(), report)
		}
	}
	if errors.Is(err, errSilent) {
		err = cmp.Or(applyInTurn(ctx, wanted, true, report), err)
	}
	for _, p := range wanted {
		// A field that its former giver still held could never be removed.
		if err == nil && e.home.find(p.ref()) != nil {
			err = e.home.client.Relinquish(ctx, p.ref(), giver, former)
		}
	}
	if err == nil && !h.Manual {
		err = e.wake(ctx, h.Objects, report)
	}
	if err != nil {
		return err
	}
	return e.await(ctx, h.Main(), watch{until: until, mayWrite: true, mustSync: e.mustSync(h)}, report)
}

// mustSync reports whether an item needs a sync even if its objects are as Argo CD wants them.
// Argo CD would start none, and so would neither take their fields nor run a hook.
func (e *engine) mustSync(h *handing) bool {
	return e.given.Engine == blueprint.ArgoCD && (h.fromHelm || h.Unit != nil && len(h.Unit.Hooks) > 0)
}

// confirm waits for a comparison that starts after the last write. An Application that was in sync all along may
// still show one from before its sync, and one that overlaps the removal of a field calls the object out of sync.
func (e *engine) confirm(ctx context.Context, h *handing, report graph.Report) error {
	until := e.enough(h)
	if until == nil || !e.mustSync(h) {
		return nil
	}
	if err := e.home.patch(ctx, kube.RefOf(h.Main()), gitops.Reassess(h.Main()), report); err != nil {
		return err
	}
	return e.await(ctx, h.Main(), watch{until: until, mayWrite: true}, report)
}

// wake has the engine start afresh on those objects that it had before this run.
func (e *engine) wake(ctx context.Context, objects []gitops.Object, report func(string)) error {
	for _, object := range objects {
		ref := kube.RefOf(object)
		was := e.home.find(ref)
		if was == nil || gitops.EngineOf(was) == "" && !gitops.OfFlux(was) {
			continue
		}
		live, err := e.home.client.Get(ctx, ref)
		if err != nil {
			return err
		}
		for _, patch := range []gitops.Object{gitops.Thaw(was), gitops.Interrupt(live), gitops.Refresh(was)} {
			if err := e.home.patch(ctx, ref, patch, report); err != nil {
				return err
			}
		}
	}
	return nil
}

// supplyCRDs applies the CRDs of an add-on that no engine will install, if steps of Slipway's own follow it.
// Their objects are then validated as they would be.
func (e *engine) supplyCRDs(ctx context.Context, h *handing, report graph.Report) error {
	followed := slices.ContainsFunc(e.given.Order.Steps(), func(step *graph.Step) bool {
		return e.given.Item(step.ID) == nil && slices.Contains(step.Needs, h.Step)
	})
	if h.Unit == nil || !followed {
		return nil
	}
	return e.applyCRDs(ctx, slices.DeleteFunc(h.Unit.All(), func(o *chart.Object) bool {
		return !o.IsCRD() || e.crds[o.Name] != nil && (h.fromHelm || kube.OwnerOf(e.crds[o.Name]) != e.releases.Owner)
	}), report)
}

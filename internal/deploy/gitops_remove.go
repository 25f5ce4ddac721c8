package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// contents returns those of some objects that exist and are a holding's. Only what a removal needs is set.
func (e *engine) contents(ctx context.Context, h *holding, refs []kube.Ref) ([]*chart.Object, error) {
	objects, err := kube.Each(ctx, refs, func(ctx context.Context, ref kube.Ref) (*chart.Object, error) {
		get := e.client.Get
		if ref.IsCRD() {
			get = e.client.Metadata
		}
		if !e.client.Serves(ref.GVK()) {
			return nil, nil
		}
		live, err := get(ctx, ref)
		if err != nil || live == nil || !h.owns(live) {
			return nil, err
		}
		return &chart.Object{Ref: kube.RefOf(live), Data: live}, nil
	})
	return slices.DeleteFunc(objects, func(o *chart.Object) bool { return o == nil }), err
}

// addRemovals adds the removals of holdings to those of releases. A release that is part of a holding goes with that.
func (e *engine) addRemovals(ctx context.Context, removals []removal, gone []*holding, reason string, taken func(id string) bool) ([]removal, error) {
	removals = slices.DeleteFunc(removals, func(r removal) bool {
		return slices.ContainsFunc(gone, func(h *holding) bool { return h.Release == r.history.String() })
	})
	for _, h := range gone {
		r := removal{decision: decide(plan.Delete, reason), note: h.Note}
		r.history.Namespace, r.history.Name, _ = strings.Cut(h.Release, "/")
		r.note.Key = cmp.Or(r.note.Key, strings.TrimPrefix(h.Step, render.AddonStep("")))
		r.ID, r.Addon = h.Step, r.note.Addon
		if taken(r.ID) || slices.ContainsFunc(removals, func(other removal) bool { return other.ID == r.ID }) {
			r.ID = "gitops/" + h.Step
		}
		h.doneBy = r.ID
		timeout := cmp.Or(time.Duration(r.note.TimeoutSeconds)*time.Second, defaultTimeout)
		halt := bounded(timeout, func(ctx context.Context, report graph.Report) error { return e.halt(ctx, h, report) })
		forget := bounded(timeout, func(ctx context.Context, report graph.Report) error { return e.forget(ctx, h, report) })
		r.Changes = going(h.objects)
		var keys release.Keys
		var err error
		r.objects, err = e.contents(ctx, h, h.refs())
		if err == nil {
			keys, err = e.keysOf(ctx, h, r.objects)
		}
		r.deletion = keys.Guard(e.releases.Deletion(h.refs(), h.owns))
		if err == nil && e.session.unmanaged(h.addon()) {
			disown := func(ctx context.Context, _ graph.Report) error { return e.disown(ctx, r) }
			r.Action, r.Reason, r.Run = plan.Update, "no longer managed; it keeps running", inOrder(halt, disown, forget)
			removals = append(removals, r)
			continue
		}
		if err == nil && e.wanted != nil {
			err = e.describe(ctx, r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Step, err)
		}
		if slices.ContainsFunc(h.mains(), func(p placed) bool { return gitops.Elsewhere(p.data, p.site.isHub()) }) {
			r.Reason += "; its objects are in another cluster, and stay"
		}
		r.Run = inOrder(halt, func(ctx context.Context, report graph.Report) error {
			return e.dismantle(ctx, h, keys, timeout, report)
		}, forget)
		removals = append(removals, r)
	}
	return removals, nil
}

// keysOf returns a holding's passwords, which Argo CD's receipt names, and Flux's own record.
func (e *engine) keysOf(ctx context.Context, h *holding, objects []*chart.Object) (release.Keys, error) {
	history := e.histories[h.Release]
	earlier, err := e.releases.Earlier(ctx, history)
	if err != nil {
		return release.Keys{}, err
	}
	keys := h.keys(objects)
	keys.IDs = append(keys.IDs, earlier.Keys(history).IDs...)
	return keys, nil
}

// halt stops the engine's work on a holding, and brings the list of its objects up to date.
func (e *engine) halt(ctx context.Context, h *holding, report func(string)) error {
	if err := e.stop(ctx, h.mains(), report); err != nil {
		return err
	}
	for i, p := range h.objects {
		live, err := p.site.client.Get(ctx, p.ref())
		if err != nil {
			return err
		} else if live != nil {
			h.objects[i].data = live
		}
	}
	// A sync that was cut short never takes its finalizer off its hooks.
	return kube.All(ctx, h.refs(), func(ctx context.Context, ref kube.Ref) error {
		if !e.client.Serves(ref.GVK()) {
			return nil
		}
		live, err := e.client.Metadata(ctx, ref)
		finalizers := kube.Texts(live, "metadata", "finalizers")
		if i := slices.Index(finalizers, gitops.ArgoHookFinalizer); i >= 0 && h.owns(live) {
			err = e.local.patch(ctx, ref, gitops.Object{"metadata": gitops.Object{"finalizers": slices.Delete(finalizers, i, i+1)}}, report)
		}
		return err
	})
}

// uninstall removes the Helm release of a holding, which is Flux's or was being handed over.
func (e *engine) uninstall(ctx context.Context, h *holding, timeout time.Duration, report func(string)) error {
	history, err := e.history(ctx, h.Release)
	if owner := history.Last().Owner; err != nil || len(history.Revisions) == 0 || owner != e.releases.Owner && (owner != "" || h.Engine != blueprint.Flux) {
		return err
	}
	// Its hooks are those of the receipt, and must not run twice.
	h.Hooks = nil
	return e.releases.Uninstall(ctx, history, timeout, report)
}

// dismantle deletes a holding's objects as it would those of a release. An engine's own deletion would take data too.
func (e *engine) dismantle(ctx context.Context, h *holding, keys release.Keys, timeout time.Duration, report func(string)) error {
	if err := e.uninstall(ctx, h, timeout, report); err != nil {
		return err
	}
	unrecorded := release.Unrecorded{Objects: h.refs(), Belongs: h.owns, Keys: keys, Begin: func(ctx context.Context) error {
		h.Dismantling, h.Digest, h.Objects = true, "", h.refs()
		return e.save(ctx, h.receipt, report)
	}}
	var err error
	// Hooks of a chart that never worked may never finish.
	if slices.ContainsFunc(h.mains(), func(p placed) bool { return gitops.HasSynced(p.data) }) {
		unrecorded.Hooks, err = e.deletionHooks(h.receipt)
	}
	if err != nil {
		return err
	}
	return e.releases.Dismantle(ctx, unrecorded, timeout, report)
}

// forget deletes what the engine was given for a holding, and last its receipt.
func (e *engine) forget(ctx context.Context, h *holding, report func(string)) error {
	if err := forEach(ctx, h.objects, placed.retire, report); err != nil {
		return err
	}
	return e.releases.Guard().Remove(ctx, kube.Deletion{Refs: []kube.Ref{e.receiptRef(h.receipt)}}, report)
}

// order puts the cleanup after the holdings' steps, and the removal of the engine and of its role in AWS after both.
func (e *engine) order(w *work) {
	var ids []string
	for _, h := range e.sorted() {
		if w.graph.Step(h.doneBy) != nil {
			ids = append(ids, h.doneBy)
			w.preferIfPresent(stepCleanup, h.doneBy, "it is still the engine's until then")
		}
	}
	if w.graph.Step(stepCleanup) != nil {
		ids = append(ids, stepCleanup)
		w.preferIfPresent(cloud.StepDrained, stepCleanup, "the engine must let go first")
	}
	for _, ledger := range e.ledgers {
		if installer := w.graph.Step(render.AddonStep(ledger.Installer)); installer != nil && installer.Action == plan.Delete {
			for _, id := range ids {
				w.graph.Prefer(installer.ID, id, "the engine goes after what it was given")
			}
		}
	}
}

// stepCleanup removes what an engine was given besides add-ons and workloads.
const stepCleanup = "gitops/cleanup"

// unwanted returns the objects of the setup and the root that the blueprint no longer has.
func (e *engine) unwanted() []placed {
	if e.given != nil && e.home.err != nil {
		return nil
	}
	objects := slices.Concat(e.formerRoots(), without(e.objectsOf(gitops.StepSetup), e.setupObjects))
	// The hubs go first, so that a spoke which has lost its ledger is in none.
	for _, r := range e.ledgers {
		if e.given == nil || r.Hub != e.home.hub {
			objects = append(objects, placed{e.local, kube.Stub(e.receiptRef(r), nil)})
		}
	}
	return objects
}

// cleanup returns the step that deletes objects one after another, or nil if there are none.
func (e *engine) cleanup(objects []placed, reason string) *graph.Step {
	if len(objects) == 0 {
		return nil
	}
	step := deletion(stepCleanup, reason, nil, bounded(defaultTimeout, func(ctx context.Context, report graph.Report) error {
		for _, p := range objects {
			if err := p.retire(ctx, report); err != nil {
				return err
			}
		}
		return nil
	}))
	step.Changes = going(objects)
	return step
}

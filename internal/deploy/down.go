package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// patience bounds each Kubernetes step on a cluster that is about to be deleted. The sweep finishes what it leaves.
const patience = 5 * time.Minute

// Down removes what is ours. It needs neither charts nor secrets, since the records say what there is.
func (s *Session) Down(ctx context.Context) (*plan.Plan, error) {
	if err := s.options.refuseForDown(); err != nil {
		return nil, err
	}
	p, w, err := s.carryOut(ctx, func(ctx context.Context, _ bool) (*work, error) { return s.planDown(ctx) })
	if err != nil {
		return p, err
	}
	// What was kept is known for sure only now.
	for i, step := range p.Steps {
		p.Steps[i].Action = w.graph.Step(step.ID).Action
	}
	var inAWS []string
	var inCluster []kube.Ref
	if w.aws != nil {
		inAWS, err = w.aws.Kept(ctx)
	}
	if w.live != nil && !w.goes && err == nil {
		for _, reason := range w.staying {
			s.say(reason)
		}
		inCluster, err = w.labelled(ctx)
	}
	p.Kept = keptNames(slices.Concat(inCluster, w.keptInCluster()), inAWS)
	return p, err
}

// refuseForDown refuses the options that Down would ignore. A caller who set one expects less than a whole teardown.
func (o Options) refuseForDown() error {
	switch {
	case o.Offline || o.KubeVersion != "":
		return errors.New("down works on the real cluster, so it cannot be offline or for another Kubernetes version")
	case len(o.Only) > 0:
		return errors.New("down removes all of a blueprint, so it cannot take Only; to remove one add-on, take it out of the blueprint and call Up")
	case o.Adopt:
		return errors.New("down removes only what is the blueprint's, so it cannot take Adopt")
	case len(o.Regenerate) > 0:
		return errors.New("down installs nothing, so it cannot take Regenerate")
	case o.NoWait:
		return errors.New("down waits for each deletion, so it cannot take NoWait")
	}
	return nil
}

func (s *Session) planDown(ctx context.Context) (*work, error) {
	v, err := s.observe(ctx, mustReach)
	if err != nil {
		return nil, err
	}
	v.desired = &desired{}
	if err := v.findings.Err(); err != nil {
		return nil, err
	}
	// Warnings about a cluster's settings no longer matter.
	v.findings = nil
	w := &work{view: v, graph: &graph.Graph{}}
	w.goes = s.base.Cluster.Managed() && v.aws.Facts().Ours
	goes := w.goes
	teardown := cloud.Teardown{DeleteData: s.options.DeleteData, Unmanaged: s.unmanagedAddons()}
	var l *live
	if v.cluster != nil {
		l, v.unreachable = s.observeDown(ctx, w, &teardown)
	}
	if v.aws != nil {
		var steps []*graph.Step
		steps, w.keptInAWS, err = v.aws.Down(ctx, teardown)
		if err != nil {
			return nil, err
		}
		w.graph.Add(steps...)
	}
	if v.cluster != nil && v.unreachable == nil {
		v.unreachable = s.planClusterDown(ctx, w, l)
	}
	switch {
	case v.unreachable != nil && (!goes || ctx.Err() != nil):
		return nil, v.unreachable
	case v.unreachable != nil:
		v.note("The add-ons are not removed one by one, and what they made in AWS is swept up: %v", v.unreachable)
	}
	if err := s.planEngineDown(ctx, w); err != nil {
		return nil, err
	}
	if goes {
		v.note("The cluster %s is deleted, and every Kubernetes object in it is lost.", s.base.Name)
	}
	if goes && teardown.Volumes == nil && v.aws.Facts().Active {
		v.note("The cluster cannot say what its volumes' reclaim policies are, so they are all kept, by any later down too.")
	}
	return w, nil
}

// observeDown reads what a teardown needs of the cluster, and tells AWS's part what that needs of it.
func (s *Session) observeDown(ctx context.Context, w *work, teardown *cloud.Teardown) (*live, error) {
	l, err := s.survey(ctx, w.cluster, w.served.Kinds)
	if err != nil {
		return nil, s.unreachable(w.view, w.cluster.Host(), err)
	}
	// The ids of a teardown's AWS steps start with aws/, so none is taken.
	free := func(string) bool { return false }
	l.leaving, err = l.removals(ctx, l.ours(), "the blueprint is taken down", free)
	if err == nil && !w.goes && s.options.DeleteData {
		err = l.allowDeletingData(ctx)
	}
	if err == nil {
		l.leaving, err = l.withHoldings(ctx, l.leaving, free)
	}
	if err != nil {
		return nil, err
	}
	if err := s.checkRivals(l.leaving, true).Err(); err != nil {
		return nil, err
	}
	switch {
	case w.goes:
		volumes, err := l.volumes(ctx)
		if err != nil {
			// Nothing is deleted for want of knowing, so this need not stop the teardown.
			w.note("The volumes could not be read: %v", err)
			return l, context.Cause(ctx)
		}
		teardown.Volumes, teardown.Reread = volumes, l.volumes
	case w.aws != nil:
		err = l.observeLeavingAddons(ctx, w.aws.InstalledAddons(), nil)
		teardown.Purge = l.purgeable()
	}
	return l, err
}

func (s *Session) planClusterDown(ctx context.Context, w *work, l *live) error {
	goes := w.goes
	for _, r := range l.leaving {
		if !goes {
			if err := l.describe(ctx, r); err != nil {
				return err
			}
		}
		r.Changes = nil
	}
	more, err := l.addonRemovals(ctx, w.graph)
	if err != nil {
		return err
	}
	l.leaving = append(l.leaving, more...)
	removals := l.leaving
	steps := &graph.Graph{}
	for _, r := range removals {
		steps.Add(&r.Step)
	}
	reverse(steps, removals)
	if goes {
		err = l.planDrain(ctx, steps, removals)
		w.noteOthers(l)
	} else {
		err = l.planLeftovers(ctx, steps)
	}
	if err != nil {
		return err
	}
	w.live = l
	w.graph.Add(steps.Steps()...)
	for _, step := range steps.Steps() {
		if goes {
			step.Run = s.tolerant(step.ID, step.Run)
		}
		w.preferIfPresent(cloud.StepVolumes, step.ID, "no more volumes are made after that")
		if drained := w.graph.Step(cloud.StepDrained); drained != nil {
			drained.Need(step.ID, "it needs nodes, the network and its IAM role")
		}
	}
	return nil
}

func (w *work) noteOthers(l *live) {
	for _, name := range slices.Sorted(maps.Keys(l.histories)) {
		if owner := l.histories[name].Last().Owner; owner != "" && owner != l.releases.Owner {
			w.note("The release %s of the owner %q goes with the cluster.", name, owner)
		}
	}
}

// tolerant keeps a step on a cluster that is about to be deleted from blocking that.
func (s *Session) tolerant(id string, run runner) runner {
	return func(ctx context.Context, report graph.Report) error {
		err := bounded(patience, run)(ctx, report)
		if err != nil && ctx.Err() == nil {
			s.say(fmt.Sprintf("%s did not finish, and goes with the cluster: %v", id, err))
			return nil
		}
		return err
	}
}

func deletion(id, reason string, refs []kube.Ref, run runner) *graph.Step {
	step := &graph.Step{Step: plan.Step{ID: id, Action: plan.Delete, Reason: reason}, Run: run}
	for _, ref := range refs {
		step.Changes = append(step.Changes, plan.Change{Object: ref.String(), From: ref.APIVersion})
	}
	return step
}

// find returns the objects of some kinds that pass a test, which may be nil.
func (l *live) find(ctx context.Context, query kube.Query, keep func(map[string]any) bool, kinds ...kube.Ref) ([]kube.Ref, error) {
	objects, err := l.client.ListAll(ctx, kinds, query)
	return kube.RefsOf(slices.DeleteFunc(objects, func(object map[string]any) bool { return keep != nil && !keep(object) })), err
}

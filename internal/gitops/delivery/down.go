package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// ObserveDown reads what a teardown takes from the engine. goes says that the cluster is to be deleted.
func ObserveDown(ctx context.Context, c *Client, goes bool) (*Snapshot, error) {
	s := &Snapshot{Inventory: c.Inventory, Cluster: c.cluster.Inventory}
	var err error
	s.Leaving, err = c.observeLeaving(ctx, c.session.Source.Nothing(), !goes)
	if err != nil || !goes {
		return s, err
	}
	var kinds []kube.Ref
	for _, engine := range gitops.Engines() {
		kinds = append(kinds, slices.DeleteFunc(engine.Traits().Kinds, func(kind kube.Ref) bool { return !gitops.Installs(kind) })...)
	}
	s.Others.Installers, err = c.cluster.Find(ctx, "", kinds...)
	if err != nil || len(s.Others.Installers) == 0 {
		return s, err
	}
	s.Others.Controllers, err = c.cluster.Find(ctx, gitops.Controllers,
		kube.Ref{APIVersion: "apps/v1", Kind: "Deployment"}, kube.Ref{APIVersion: "apps/v1", Kind: "StatefulSet"})
	return s, err
}

// Reviews returns the guard's verdicts on the leaving apps.
func (s *Snapshot) Reviews() []cluster.Review {
	var reviews []cluster.Review
	for _, l := range s.Leaving {
		reviews = append(reviews, l.Review)
	}
	return reviews
}

// DecideDown returns the removals of all apps. Its ids differ from those of others.
func DecideDown(state *desired.State, s *Snapshot, others cluster.Decisions) cluster.Decisions {
	return cluster.Decisions{Removals: decider{s, state}.removals(cluster.TakenDown, others)}
}

// MergeDown stops the engine before all the Kubernetes steps of a teardown's graph, and takes the cluster out of its hub.
func MergeDown(g *graph.Graph, state *desired.State, s *Snapshot, goes bool) error {
	if s.Unreachable != nil && !errors.Is(s.Unreachable, connect.ErrNoHub) {
		return fmt.Errorf("%w\n  fix: make it reachable, or remove gitops.hub to leave its entries there", s.Unreachable)
	}
	d := decider{s, state}
	var objects []Object
	own := StopApps{Limit: cluster.DefaultLimit, Entries: where(s.objectsOf(gitops.SetupStep()), func(o Object) bool { return gitops.IsClusterSecret(o.Data) })}
	for _, app := range s.Apps {
		own.Installers = append(own.Installers, app.installers()...)
		objects = append(objects, app.Objects...)
	}
	// A removal may give up on a cluster that goes, but nothing may stay in a hub.
	addCleanup(g, where(append(objects, d.unwanted()...), func(o Object) bool { return !goes || !o.Hub.Local() }), cluster.TakenDown)
	inCluster := slices.DeleteFunc(slices.Clone(g.Steps()), func(step *graph.Step) bool { return step.ID.Kind == graph.AWS })
	for _, step := range inCluster {
		if step.ID.Kind == graph.Namespace && g.Step(cleanupStep()) != nil {
			g.Prefer(step.ID, cleanupStep(), "a namespace goes after its contents")
		}
	}
	d.orderCleanup(g)
	if len(s.formerRoots(nil))+len(own.Installers)+len(own.Entries)+len(s.Others.Installers) == 0 {
		return nil
	}
	stop := &graph.Step{ID: graph.GitOps.ID("stop"), Action: plan.Update, Reason: "the GitOps engine must not put back what is deleted", Ops: []graph.Op{own}}
	if goes && len(s.Hubs) <= 1 {
		stop.Ops = []graph.Op{cluster.BestEffort{Step: stop.ID, Ops: stop.Ops}}
	}
	if goes {
		stop.Ops = append(stop.Ops, cluster.BestEffort{Step: stop.ID, Ops: []graph.Op{s.Others}})
	}
	g.Add(stop)
	for _, step := range inCluster {
		step.Need(stop.ID, "the engine stops first")
	}
	g.Prefer(cloud.DrainedStep(), stop.ID, "the engine stops first")
	return nil
}

// StopApps suspends all of a blueprint's apps, and deletes its entries in hubs, without which their ApplicationSets no longer reach the cluster.
type StopApps struct {
	graph.Limit
	Installers, Entries []Object
}

// Run implements Op.
func (op StopApps) Run(ctx context.Context, r *Runner, report graph.Report) error {
	if err := r.suspendForGood(ctx, op.Installers, report); err != nil {
		return err
	}
	return r.orphan(ctx, op.Entries, report)
}

// StopEngines stops every engine in a cluster that is to be deleted, whoever set it up. It would bring back the users' load balancers.
type StopEngines struct {
	graph.Limit
	Installers, Controllers []kube.Ref
}

// Run implements Op. An engine that manages itself would undo the scaling, and an ApplicationSet the suspension, so it does both.
func (op StopEngines) Run(ctx context.Context, r *Runner, report graph.Report) error {
	var installers []Object
	for _, ref := range op.Installers {
		installers = append(installers, local(ref))
	}
	err := r.suspend(ctx, installers, report)
	for _, ref := range op.Controllers {
		if err == nil {
			err = r.patch(ctx, local(ref), gitops.Object{"spec": gitops.Object{"replicas": 0}}, report)
		}
	}
	return err
}

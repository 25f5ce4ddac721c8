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

// Engines are all the Applications, HelmReleases and Kustomizations in a cluster, whoever made them, and the workloads that act on them.
type Engines struct{ Installers, Controllers []kube.Ref }

// ObserveEngines finds those of a cluster that is to be deleted. They would bring back the users' load balancers.
func ObserveEngines(ctx context.Context, c *cluster.Client) (found Engines, err error) {
	var kinds []kube.Ref
	for _, engine := range gitops.Engines() {
		kinds = append(kinds, slices.DeleteFunc(engine.Traits().Kinds, func(kind kube.Ref) bool { return !gitops.Installs(kind) })...)
	}
	found.Installers, err = c.Find(ctx, "", kinds...)
	if len(found.Installers) > 0 && err == nil {
		found.Controllers, err = c.Find(ctx, gitops.Controllers, kube.Apps("Deployment", ""), kube.Apps("StatefulSet", ""))
	}
	return found, err
}

// MergeDown stops the engine before all the Kubernetes steps of a teardown's graph, and takes the cluster out of its hub.
func MergeDown(g *graph.Graph, state *desired.State, s *Snapshot, all Engines) error {
	if s.Unreachable != nil && !errors.Is(s.Unreachable, connect.ErrNoHub) {
		return fmt.Errorf("%w\n  fix: make it reachable, or remove gitops.hub to leave its entries there", s.Unreachable)
	}
	d, goes := decider{s, state}, state.ClusterGoes
	var objects []Object
	own := stopApps{Limit: cluster.DefaultLimit, Entries: where(s.objectsOf(gitops.SetupStep()), func(o Object) bool { return gitops.IsClusterSecret(o.Data) })}
	for _, app := range s.Apps {
		own.Installers = append(own.Installers, app.installers()...)
		objects = append(objects, app.Objects...)
	}
	// A removal may give up on a cluster that goes, but nothing may stay in a hub.
	addCleanup(g, where(append(objects, d.unwanted()...), func(o Object) bool { return !goes || !o.Hub.Local() }), "the blueprint is taken down")
	inCluster := slices.DeleteFunc(slices.Clone(g.Steps()), func(step *graph.Step) bool { return step.ID.Kind == graph.AWS })
	for _, step := range inCluster {
		if step.ID.Kind == graph.Namespace && g.Step(cleanupStep()) != nil {
			g.Prefer(step.ID, cleanupStep(), "a namespace goes after its contents")
		}
	}
	d.orderCleanup(g)
	if len(s.formerRoots(nil))+len(own.Installers)+len(own.Entries)+len(all.Installers) == 0 {
		return nil
	}
	stop := &graph.Step{ID: graph.GitOps.ID("stop"), Action: plan.Update, Reason: "the GitOps engine must not put back what is deleted", Ops: []graph.Op{own}}
	if goes && len(s.Hubs) <= 1 {
		stop.Ops = []graph.Op{cluster.BestEffort{Step: stop.ID, Ops: stop.Ops}}
	}
	if goes {
		stop.Ops = append(stop.Ops, cluster.BestEffort{Step: stop.ID, Ops: []graph.Op{stopEngines{Engines: all}}})
	}
	g.Add(stop)
	for _, step := range inCluster {
		step.Need(stop.ID, "the engine stops first")
	}
	g.Prefer(cloud.DrainedStep(), stop.ID, "the engine stops first")
	return nil
}

// stopApps suspends all of a blueprint's apps, and deletes its entries in hubs, without which their ApplicationSets no longer reach the cluster.
type stopApps struct {
	graph.Limit
	Installers, Entries []Object
}

func (op stopApps) Run(ctx context.Context, r *Runner, report graph.Report) error {
	if err := r.suspendForGood(ctx, op.Installers, report); err != nil {
		return err
	}
	return r.orphan(ctx, op.Entries, report)
}

// stopEngines stops every engine in a cluster.
type stopEngines struct {
	graph.Limit
	Engines
}

func (op stopEngines) Run(ctx context.Context, r *Runner, report graph.Report) error {
	var installers []Object
	for _, ref := range op.Installers {
		installers = append(installers, local(ref))
	}
	// An engine that manages itself would undo the scaling, and an ApplicationSet the suspension.
	err := r.suspend(ctx, installers, report)
	for _, ref := range op.Controllers {
		if err == nil {
			err = r.patch(ctx, local(ref), gitops.Object{"spec": gitops.Object{"replicas": 0}}, report)
		}
	}
	return err
}

package direct

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Remains is what a teardown has to deal with besides the removals: Drain in a cluster that is to be deleted, and otherwise Leftovers.
type Remains struct {
	Drain     Drain
	Leftovers Leftovers
}

// ObserveRemains reads that. aws has AWS's steps.
func ObserveRemains(ctx context.Context, c *cluster.Client, state *desired.State, s *Snapshot, aws *graph.Graph, removals []cluster.Removal) (r Remains, err error) {
	if state.ClusterGoes {
		r.Drain, err = observeDrain(ctx, c)
		return r, err
	}
	var reviews []cluster.Review
	for _, removal := range removals {
		reviews = append(reviews, removal.Review)
	}
	for _, a := range deletedBy(aws, s.EKSAddons) {
		reviews = append(reviews, s.EKSObjects[a.Name])
	}
	r.Leftovers, err = observeLeftovers(ctx, c, reviews)
	return r, err
}

// MergeDown adds a teardown's removals, and all that follows them, to a graph that has AWS's steps.
// It returns what is kept, and says why each namespace stays.
func MergeDown(g *graph.Graph, state *desired.State, s *Snapshot, remains Remains, removals []cluster.Removal) (kept, staying []string) {
	// What a whole teardown deletes is not listed object by object, and what it keeps is among the leftovers.
	for _, r := range removals {
		r.Changes = nil
	}
	removals = slices.Concat(removals, decider{Snapshot: s, state: state}.eksRemovals(g))
	steps := &graph.Graph{}
	for _, r := range removals {
		r.Kept = nil
		steps.Add(&r.Step.Step)
	}
	cluster.Reverse(steps, removals)
	remains.Drain.decide(steps, removals)
	kept, staying = remains.Leftovers.decide(steps, s.Inventory, removals)
	for _, a := range deletedBy(g, s.EKSAddons) {
		kept = append(kept, cluster.Names(a.Unsure)...)
	}
	g.Add(steps.Steps()...)
	for _, step := range steps.Steps() {
		g.Prefer(cloud.VolumesStep(), step.ID, "no more volumes are made after that")
		g.Require(cloud.DrainedStep(), step.ID, "it needs nodes, the network and its IAM role")
		if state.ClusterGoes {
			step.Ops = []graph.Op{cluster.BestEffort{Step: step.ID, Ops: step.Ops}}
		}
	}
	return kept, staying
}

// Drain is all that has something in AWS in a cluster that is to be deleted, whoever made it. It goes while its controllers still run.
type Drain struct{ LoadBalancers, NodePools []kube.Ref }

func nodeKinds() []kube.Ref {
	return []kube.Ref{{APIVersion: "karpenter.sh/v1", Kind: "NodePool"}, {APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"}}
}

func observeDrain(ctx context.Context, c *cluster.Client) (Drain, error) {
	kinds := []kube.Ref{kube.Core("Service", "", ""), {APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}, {APIVersion: "gateway.networking.k8s.io/v1", Kind: "Gateway"}}
	objects, err := c.Kube.ListAll(ctx, kinds, kube.Query{})
	found := Drain{LoadBalancers: kube.RefsOf(slices.DeleteFunc(objects, func(live map[string]any) bool { return !kube.WantsBalancer(live) }))}
	// Under Auto Mode the pools are EKS's, which ends their nodes with the cluster.
	if err == nil && !c.Source.Base.Cluster.AutoMode {
		found.NodePools, err = c.Find(ctx, "", nodeKinds()...)
	}
	return found, err
}

func (d Drain) decide(g *graph.Graph, removals []cluster.Removal) {
	balancers, pools := graph.Cluster.ID("balancers"), graph.Cluster.ID("node-pools")
	if len(d.LoadBalancers) > 0 {
		g.Add(deletion(balancers, "load balancers go while their controller runs", d.LoadBalancers, deleteObjects{Deletion: kube.Deletion{Refs: d.LoadBalancers}}))
	}
	if len(d.NodePools) > 0 {
		g.Add(deletion(pools, "Karpenter's nodes go while it runs", d.NodePools, deleteNodePools{}))
	}
	g.Require(pools, balancers, "their controller may run on those nodes")
	for _, r := range removals {
		g.Require(r.ID, balancers, "load balancers go first")
		if r.Has(catalog.Karpenter) || slices.ContainsFunc(r.Objects, func(o *chart.Object) bool { return o.Group() == "karpenter.sh" }) {
			g.Require(r.ID, pools, "Karpenter's nodes go first")
		}
	}
	for _, r := range removals {
		g.Prefer(pools, r.ID, "its hooks and controllers may run on those nodes")
	}
}

// deleteNodePools deletes disruption budgets first, since a node that has nowhere to drain to would wait for ever.
// It looks twice, since a pool may have made one more NodeClaim while it was being deleted.
type deleteNodePools struct{ graph.Limit }

func (deleteNodePools) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
	for _, kinds := range [][]kube.Ref{{{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}}, nodeKinds(), nodeKinds()} {
		refs, err := c.Find(ctx, "", kinds...)
		if err == nil {
			err = c.Releases.Guard().Remove(ctx, kube.Deletion{Refs: refs}, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

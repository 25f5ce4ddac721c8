package direct

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Drain is all that has something in AWS in a cluster that is to be deleted, whoever made it. It goes while its controllers still run.
type Drain struct{ LoadBalancers, NodePools []kube.Ref }

func nodeKinds() []kube.Ref {
	return []kube.Ref{{APIVersion: "karpenter.sh/v1", Kind: "NodePool"}, {APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"}}
}

func observeDrain(ctx context.Context, c *cluster.Client) (*Drain, error) {
	kinds := []kube.Ref{kube.Core("Service", "", ""), {APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}, {APIVersion: "gateway.networking.k8s.io/v1", Kind: "Gateway"}}
	objects, err := c.Kube.ListAll(ctx, kinds, kube.Query{})
	found := &Drain{LoadBalancers: kube.RefsOf(slices.DeleteFunc(objects, func(live map[string]any) bool { return !kube.WantsBalancer(live) }))}
	// Under Auto Mode the pools are EKS's, which ends their nodes with the cluster.
	if err == nil && !c.Source.Base.Cluster.AutoMode {
		found.NodePools, err = c.Find(ctx, "", nodeKinds()...)
	}
	return found, err
}

func (d *Drain) decide(g *graph.Graph, removals []cluster.Removal) {
	balancers, pools := graph.Cluster.ID("balancers"), graph.Cluster.ID("node-pools")
	if len(d.LoadBalancers) > 0 {
		g.Add(deletion(balancers, "load balancers go while their controller runs", d.LoadBalancers, Delete{Deletion: kube.Deletion{Refs: d.LoadBalancers}}))
	}
	if len(d.NodePools) > 0 {
		g.Add(deletion(pools, "Karpenter's nodes go while it runs", d.NodePools, DeleteNodePools{}))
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

// DeleteNodePools deletes disruption budgets first, since a node that has nowhere to drain to would wait for ever.
// It looks twice, since a pool may have made one more NodeClaim while it was being deleted.
type DeleteNodePools struct{ graph.Limit }

// Run implements cluster.Op.
func (DeleteNodePools) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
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

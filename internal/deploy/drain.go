package deploy

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Steps of a teardown that belong to no add-on.
const (
	stepBalancers = "cluster/balancers"
	stepNodePools = "cluster/node-pools"
)

// planDrain removes, from a cluster that goes, all that has something in AWS, while the controllers still run.
// That includes what users made.
func (l *live) planDrain(ctx context.Context, steps *graph.Graph, removals []removal) error {
	balancers, err := l.find(ctx, kube.Query{}, kube.WantsBalancer, kube.Core("Service", "", ""),
		kube.Ref{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}, kube.Ref{APIVersion: "gateway.networking.k8s.io/v1", Kind: "Gateway"})
	if err != nil {
		return err
	}
	nodeKinds := []kube.Ref{{APIVersion: "karpenter.sh/v1", Kind: "NodePool"}, {APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"}}
	var pools []kube.Ref
	// Under Auto Mode the pools are EKS's, which ends their nodes with the cluster.
	if !l.session.base.Cluster.AutoMode {
		if pools, err = l.find(ctx, kube.Query{MetadataOnly: true}, nil, nodeKinds...); err != nil {
			return err
		}
	}
	if len(balancers) > 0 {
		steps.Add(deletion(stepBalancers, "load balancers go while their controller runs", balancers, func(ctx context.Context, report graph.Report) error {
			return l.releases.Guard().Remove(ctx, kube.Deletion{Refs: balancers}, report)
		}))
		for _, r := range removals {
			r.Need(stepBalancers, "load balancers go first")
		}
	}
	if len(pools) == 0 {
		return nil
	}
	nodes := deletion(stepNodePools, "Karpenter's nodes go while it runs", pools, func(ctx context.Context, report graph.Report) error {
		return l.removeNodes(ctx, nodeKinds, report)
	})
	steps.Add(nodes)
	if len(balancers) > 0 {
		nodes.Need(stepBalancers, "their controller may run on those nodes")
	}
	for _, r := range removals {
		if r.has(catalog.Karpenter) || slices.ContainsFunc(r.objects, func(o *chart.Object) bool { return o.Group() == "karpenter.sh" }) {
			r.Need(stepNodePools, "Karpenter's nodes go first")
		}
	}
	for _, r := range removals {
		steps.Prefer(stepNodePools, r.ID, "its hooks and controllers may run on those nodes")
	}
	return nil
}

// removeNodes deletes disruption budgets first, since a node that has nowhere to drain to would wait for ever.
// It looks twice, since a pool may have made one more claim while it was being deleted.
func (l *live) removeNodes(ctx context.Context, kinds []kube.Ref, report graph.Report) error {
	for _, kinds := range [][]kube.Ref{{{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}}, kinds, kinds} {
		refs, err := l.find(ctx, kube.Query{MetadataOnly: true}, nil, kinds...)
		if err == nil {
			err = l.releases.Guard().Remove(ctx, kube.Deletion{Refs: refs}, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

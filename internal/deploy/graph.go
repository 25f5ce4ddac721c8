package deploy

import (
	"context"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/plan"
)

// Graph returns the steps of a first run of an offline session. They have no changes, which only AWS and the cluster could fill in.
func Graph(ctx context.Context, s *session.Session) (*plan.Plan, error) {
	s.Source.Prefetch(ctx)
	clients, err := s.Connect(ctx, session.MustReach)
	if err != nil {
		return nil, err
	}
	o, err := observe(ctx, s, clients, pass{})
	if err != nil {
		return nil, err
	}
	decisions, findings := o.decide(s.Source)
	if err := findings.Err(); err != nil {
		return nil, err
	}
	p := &proposal{observation: o, graph: &graph.Graph{}, findings: findings, notes: o.state.Target.Notes}
	if b := o.state.Blueprint; b.Cluster.KubeContext == "" {
		o.clients.AWS, o.aws = cloud.FirstSteps(ctx, b, s.Source.Spec(ctx, o.state, nil))
	}
	p.graph.Add(o.aws...)
	p.merge(decisions)
	if err := p.narrow(decisions); err != nil {
		return nil, err
	}
	for _, step := range p.graph.Steps() {
		step.Changes, step.Effects = nil, nil
	}
	// The account is only assumed, and no target.
	o.clients.AWS = nil
	return p.publish(&s.Source.Masker)
}

package slipway

import (
	"context"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/deploy"
	"github.com/eks-slipway/slipway/plan"
)

// Graph returns the steps of a first [Up] in their order, those in AWS too, without their changes.
// It is always offline, and assumes an account that holds only what the blueprint refers to.
func Graph(ctx context.Context, b *blueprint.Blueprint, o Options) (*plan.Plan, error) {
	o.Offline = true
	return in(ctx, b, o, deploy.Graph)
}

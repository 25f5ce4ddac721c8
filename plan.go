package slipway

import (
	"context"
	"errors"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/deploy"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/plan"
)

// Check finds all that can be known to go wrong, and never writes. It uses AWS and the cluster
// if it can reach them. Problems are in the report, and an error means that checking itself failed.
func Check(ctx context.Context, b *blueprint.Blueprint, o Options) (*Report, error) {
	report, err := in(ctx, b, o, func(ctx context.Context, s *session.Session) (*Report, error) {
		findings, notes, err := deploy.Check(ctx, s)
		return &Report{findings, notes}, err
	})
	if findings, ok := errors.AsType[diag.Findings](err); ok {
		return &Report{Findings: findings}, nil
	} else if err != nil {
		return nil, err
	}
	return report, nil
}

// Plan checks the blueprint and returns what [Up] would do. It never writes.
func Plan(ctx context.Context, b *blueprint.Blueprint, o Options) (*plan.Plan, error) {
	return in(ctx, b, o, deploy.Plan)
}

// Up makes AWS and the cluster match the blueprint, and returns when all is ready. However it
// ends, calling it again finishes the job. The plan that ran is returned beside an error too.
func Up(ctx context.Context, b *blueprint.Blueprint, o Options) (*plan.Plan, error) {
	return in(ctx, b, o, deploy.Up)
}

// Down removes what belongs to the blueprint's owner. The plan's Kept lists the data that stays.
// It needs neither the add-ons' charts nor their values or secrets.
// It refuses Only, Adopt, NoWait, Offline and KubeVersion, which it could only ignore.
func Down(ctx context.Context, b *blueprint.Blueprint, o Options) (*plan.Plan, error) {
	if err := b.EmptyReferences(ctx).Err(); err != nil {
		return nil, err
	}
	bare := *b
	bare.Addons = map[string]blueprint.Addon{}
	for name, addon := range b.Addons {
		bare.Addons[name] = blueprint.Addon{Unmanaged: addon.Unmanaged}
	}
	return in(ctx, &bare, o, deploy.Down)
}

package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/lock"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/plan"
)

// Up checks, plans, asks and runs. It returns the plan that ran, even if that failed.
func Up(ctx context.Context, s *session.Session) (*plan.Plan, error) {
	if s.Source.Offline || s.Source.KubeVersion != "" {
		return nil, errors.New("up works on the real cluster, so it cannot be offline or for another Kubernetes version")
	}
	how := pass{dryRuns: true}
	return run(ctx, s, func(ctx context.Context) (*proposal, error) {
		p, err := planUp(ctx, s, how)
		if err == nil {
			how = pass{earlier: *p.observation}
		}
		return p, err
	})
}

// run plans without the lock, so that a refusal or an empty plan writes nothing at all.
// Under the lock it plans again, since another run may have finished in between.
func run(ctx context.Context, s *session.Session, planner func(context.Context) (*proposal, error)) (*plan.Plan, error) {
	shown := &plan.Plan{}
	// propose plans, and asks about all that the last plan does not cover.
	propose := func(ctx context.Context) (*proposal, error) {
		p, err := planner(ctx)
		if err != nil {
			return nil, err
		}
		next, err := p.publish(&s.Source.Masker)
		if err != nil {
			return nil, err
		}
		approved := Covers(shown, next)
		shown = next
		if approved || s.Source.Confirm == nil {
			return p, nil
		}
		return p, s.Source.Confirm(ctx, next)
	}
	p, err := propose(ctx)
	switch {
	case p == nil:
		return nil, err
	case err != nil:
		return shown, err
	}
	store, lost := lockStore(s, p.clients)
	if shown.Empty() && !locked(ctx, store) {
		return shown, p.run(ctx, s)
	}
	err = lock.Hold(ctx, store, lost, &s.Connector.Fence, s.Say, func(ctx context.Context) error {
		p, err := propose(ctx)
		if err != nil {
			return err
		}
		return p.run(ctx, s)
	})
	return shown, err
}

// Covers reports whether an approved plan has every change of the next one. What it makes may also turn out to need an update.
func Covers(approved, next *plan.Plan) bool {
	return !slices.ContainsFunc(next.Steps, func(step plan.Step) bool {
		return step.Action != plan.None && !slices.ContainsFunc(approved.Steps, func(known plan.Step) bool {
			return known.ID == step.ID && (known.Action == step.Action || known.Action == plan.Create && step.Action == plan.Update)
		})
	})
}

func lockStore(s *session.Session, clients connect.Clients) (store lock.Store, lost error) {
	if s.Connector.AWS == nil {
		return &kube.Lease{Cluster: clients.Kube}, kube.ErrLeaseLost
	}
	return s.Connector.AWS.LockStore(s.Source.Base.Name), cloud.ErrLockLost
}

// locked reports whether a run holds the lock or was killed with it. Taking it then also clears it away.
// A caller who may not read the lock has nothing to clear.
func locked(ctx context.Context, store lock.Store) bool {
	generation, _, err := store.Current(ctx)
	return err == nil && generation > 0
}

func (p *proposal) run(ctx context.Context, s *session.Session) error {
	return p.graph.Run(ctx, newExecutor(s, p.observation, true).execute, s.Emit)
}

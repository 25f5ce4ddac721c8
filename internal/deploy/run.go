package deploy

import (
	"context"
	"errors"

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
	if s.Source.Approved != nil && s.Source.ShowSecrets {
		return nil, errors.New("a saved plan has its secrets masked, so a run that shows them cannot be compared with it")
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
// Under the lock it plans again, since anything may have changed in between.
func run(ctx context.Context, s *session.Session, planner func(context.Context) (*proposal, error)) (*plan.Plan, error) {
	r := newReview(s)
	propose := func(ctx context.Context) (*proposal, error) {
		p, err := planner(ctx)
		if err != nil {
			return nil, err
		}
		return p, r.propose(ctx, p)
	}
	p, err := propose(ctx)
	if err != nil {
		return r.shown, err
	}
	store, lost := lockStore(s, p.clients)
	if r.shown.Empty() && !locked(ctx, store) {
		err = p.run(ctx, s, r)
		return r.shown, err
	}
	err = lock.Hold(ctx, store, lost, &s.Connector.Fence, s.Say, func(ctx context.Context) error {
		p, err := propose(ctx)
		if err != nil {
			return err
		}
		return p.run(ctx, s, r)
	})
	return r.shown, err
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

func (p *proposal) run(ctx context.Context, s *session.Session, r *review) error {
	e := newExecutor(s, p.observation, r, true)
	e.graph = p.graph
	return p.graph.Run(ctx, e.execute, s.Emit)
}

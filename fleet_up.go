package slipway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/approval"
	"github.com/eks-slipway/slipway/plan"
)

// UpFleet plans every cluster, and changes none unless all can be planned and may run. It then runs [Up] wave by
// wave. If a cluster fails, the rest of its wave finishes and no later wave starts.
func UpFleet(ctx context.Context, f *blueprint.Fleet, o FleetOptions) ([]Outcome, error) {
	waves, err := enlist(ctx, f, o)
	if err != nil {
		return nil, err
	}
	r, all := &rollout{FleetOptions: o}, slices.Concat(waves...)
	if err := each(ctx, f, all, r.plan); err != nil {
		return outcomes(all), err
	}
	if err := r.ask(ctx, all); err != nil {
		return outcomes(all), err
	}
	// A wave with nothing to change still runs: Up waits until it is healthy, which is what guards the next.
	for _, wave := range waves {
		if err := each(ctx, f, wave, r.up); err != nil {
			return outcomes(all), err
		}
	}
	return outcomes(all), nil
}

// rollout is one call of UpFleet.
type rollout struct {
	FleetOptions
	asking sync.Mutex
}

// plan plans a cluster, and refuses a plan that no answer could let run.
func (r *rollout) plan(ctx context.Context, m *member) error {
	askAgain := func(ctx context.Context, p *plan.Plan) error {
		if approval.Covers(m.outcome.Plan, p) {
			return nil
		}
		m.note(p)
		return r.ask(ctx, []*member{m})
	}
	m.options.Confirm, m.options.Consent = askAgain, nil
	if r.Consent != nil {
		m.options.Consent = askAgain
	}
	if err := planMember(ctx, m); err != nil {
		return err
	}
	return m.gate().Refusal(m.outcome.Plan)
}

func (m *member) gate() *approval.Gate {
	return &approval.Gate{Approved: m.options.Approved, Allow: m.options.Allow, Consent: m.options.Consent}
}

// ask has some clusters' plans confirmed, and gets consent to their hazards.
func (r *rollout) ask(ctx context.Context, members []*member) error {
	r.asking.Lock()
	defer r.asking.Unlock()
	if r.Confirm != nil && slices.ContainsFunc(members, func(m *member) bool { return !m.outcome.Plan.Empty() }) {
		if err := r.Confirm(ctx, outcomes(members)); err != nil {
			return err
		}
	}
	for _, m := range members {
		if len(m.gate().Unallowed(m.outcome.Plan)) == 0 {
			continue
		}
		if err := r.Consent(ctx, m.outcome); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) up(ctx context.Context, m *member) error {
	start := time.Now()
	p, err := Up(ctx, m.Blueprint, m.options)
	m.note(p)
	m.outcome.Ran, m.outcome.Took = true, time.Since(start)
	return err
}

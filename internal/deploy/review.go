package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/internal/approval"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/plan"
)

// review takes all that one run decides through the gate, and keeps the plan as it then stands.
type review struct {
	mu     sync.Mutex
	gate   approval.Gate
	source *desired.Source
	shown  *plan.Plan
}

func newReview(s *session.Session) *review {
	o := s.Source.Options
	return &review{gate: approval.Gate{Approved: o.Approved, Allow: o.Allow, Confirm: o.Confirm, Consent: o.Consent}, source: s.Source}
}

// propose returns nil if a whole plan may run.
func (r *review) propose(ctx context.Context, p *proposal) error {
	next, err := p.publish(&r.source.Masker)
	if err != nil {
		return err
	}
	sign(ctx, r.source, next)
	if r.gate.Approved != nil {
		next.Notes = append(next.Notes, droppedNotes(approval.Dropped(r.gate.Approved, next))...)
	}
	r.shown = next
	return r.gate.Pass(ctx, next)
}

// revise returns nil if some steps of a running plan may run as they have been decided again, with any hazards that came to light.
func (r *review) revise(ctx context.Context, state *desired.State, steps []*graph.Step, hazards []plan.Hazard) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := *r.shown
	next.Steps = slices.Clone(next.Steps)
	unseen := slices.ContainsFunc(next.Steps, func(planned plan.Step) bool { return planned.Basis.Unseen })
	for _, step := range steps {
		i := slices.IndexFunc(next.Steps, func(planned plan.Step) bool { return planned.ID == step.ID.String() })
		if i < 0 || step.Action == plan.None && !unseen {
			continue
		}
		planned, revised := next.Steps[i], publishStep(step, state, &r.source.Masker)
		revised.Addon, revised.Group, revised.Needs, revised.Why = planned.Addon, planned.Group, planned.Needs, planned.Why
		next.Steps[i] = revised
	}
	next.Hazards = publishHazards(slices.Concat(next.Hazards, hazards), &r.source.Masker)
	if unseen || !approval.Covers(r.shown, &next) {
		r.shown = &next
	}
	return r.gate.Pass(ctx, &next)
}

// droppedNotes shows up a merge that has lost a reviewed change.
func droppedNotes(ids []string) []string {
	const mostNamed = 5
	if len(ids) == 0 {
		return nil
	}
	if len(ids) > mostNamed+1 {
		ids = append(ids[:mostNamed], fmt.Sprintf("and %d more", len(ids)-mostNamed))
	}
	return []string{"these steps of the saved plan are done already, or no longer in the blueprint: " + strings.Join(ids, ", ")}
}

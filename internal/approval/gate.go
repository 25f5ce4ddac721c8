package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// Gate stands before the writes of one run. Each plan that the run makes must pass it.
type Gate struct {
	// These are the options of the same names.
	Approved         *plan.Plan
	Allow            []plan.HazardKind
	Confirm, Consent func(context.Context, *plan.Plan) error

	// passed is the last plan that was asked about.
	passed *plan.Plan
}

// Refusal says why a plan cannot run whatever anyone may answer, or returns nil.
func (g *Gate) Refusal(p *plan.Plan) error {
	if g.Approved != nil && g.Approved.Target != p.Target {
		return fmt.Errorf("the saved plan is for %s, and this run for %s\n  fix: use the blueprint and the credentials that it was made with",
			describe(g.Approved.Target), describe(p.Target))
	}
	if g.Approved != nil {
		g.Approved = unseal(g.Approved, p)
		if excess := Excess(g.Approved, p); excess != nil {
			return &plan.UnapprovedError{Excess: excess}
		}
	}
	if hazards := g.Unallowed(p); len(hazards) > 0 && g.Consent == nil {
		return &plan.HazardError{Hazards: hazards}
	}
	return nil
}

// Unallowed returns the hazards of a plan whose kinds are not allowed.
func (g *Gate) Unallowed(p *plan.Plan) []plan.Hazard {
	return slices.DeleteFunc(slices.Clone(p.Hazards), func(h plan.Hazard) bool { return slices.Contains(g.Allow, h.Kind) })
}

// Pass returns nil if a plan may run. It asks about one that changes something, unless the last answer covers it.
func (g *Gate) Pass(ctx context.Context, p *plan.Plan) error {
	if err := g.Refusal(p); err != nil || p.Empty() || Covers(g.passed, p) {
		return err
	}
	ask := g.Confirm
	switch {
	case len(g.Unallowed(p)) > 0:
		ask = g.Consent
	case g.Approved != nil && g.passed != nil:
		// The saved plan has all of it.
		ask = nil
	}
	if ask != nil {
		if err := ask(ctx, p); err != nil {
			return err
		}
	}
	g.passed = p
	return nil
}

func describe(t plan.Target) string {
	where := strings.TrimSpace(t.Account + " " + t.Region)
	return fmt.Sprintf("%s of the owner %q in %s", t.Name, t.Owner, cmp.Or(where, "the context "+t.KubeContext))
}

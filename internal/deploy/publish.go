package deploy

import (
	"context"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/plan"
)

// publish returns the plan as the caller sees it.
func (p *proposal) publish(masker *secret.Masker) (*plan.Plan, error) {
	steps, err := p.graph.Sorted()
	if err != nil {
		return nil, err
	}
	out := &plan.Plan{Target: p.target(), Steps: []plan.Step{}, Findings: p.findings, Notes: p.notes}
	kept, hazards := slices.Clone(p.kept), slices.Clone(p.hazards)
	for _, step := range steps {
		if step.ID == cloud.DrainedStep() && !p.graph.Needed(step.ID) {
			continue
		}
		out.Steps = append(out.Steps, publishStep(step, p.state, masker))
		if step.Action != plan.None {
			kept = append(kept, step.Kept...)
			hazards = append(hazards, step.Hazards...)
		}
	}
	out.Hazards = publishHazards(hazards, masker)
	out.Kept = slices.Compact(slices.Sorted(slices.Values(kept)))
	return out, nil
}

// sign says in a plan that changes something who made it, and from which commit.
func sign(ctx context.Context, source *desired.Source, p *plan.Plan) {
	if p.Empty() {
		return
	}
	commit := source.Commit(ctx)
	p.Caller, p.Commit = source.Caller, commit.Hash
	if commit.Dirty {
		p.Commit += "-dirty"
	}
}

func (p *proposal) target() plan.Target {
	b := p.state.Base
	target := plan.Target{Name: b.Name, Owner: b.Owner, KubeContext: b.Cluster.KubeContext}
	if p.clients.AWS != nil {
		facts := p.clients.AWS.Facts()
		target.Account, target.Region = facts.Account, facts.Region
	}
	return target
}

func publishStep(step *graph.Step, state *desired.State, masker *secret.Masker) plan.Step {
	shown := plan.Step{
		ID: step.ID.String(), Addon: step.Addon, Group: groupOf(step), Action: step.Action, Reason: masker.Text(step.Reason),
		Effects: maskAll(masker, step.Effects), Basis: step.Basis, Needs: []string{},
	}
	if step.Action != plan.None && step.Action != plan.Delete {
		shown.Basis.Digest, shown.Basis.Secret = state.Digest(step)
	}
	if len(step.Needs) > 0 {
		shown.Why = map[string]string{}
	}
	for _, need := range step.Needs {
		shown.Needs = append(shown.Needs, need.ID.String())
		shown.Why[need.ID.String()] = need.Why
	}
	for _, c := range step.Changes {
		c.Object, c.Field = masker.Text(c.Object), masker.Text(c.Field)
		c.From, c.To = masker.Text(c.From), masker.Text(c.To)
		// An upgrade is rendered for the first patch version, and only the server will tell the real one.
		assumed := len(state.Target.Hops) > 0 && c.Object != "" && strings.Contains(c.To, desired.MinorText(state.Target.Facts.Minor)+".0")
		c.Generated = c.Generated || assumed
		shown.Changes = append(shown.Changes, c)
	}
	return shown
}

// publishHazards puts the gravest kind first.
func publishHazards(hazards []plan.Hazard, masker *secret.Masker) []plan.Hazard {
	shown := []plan.Hazard{}
	for _, kind := range plan.HazardKinds() {
		for _, h := range hazards {
			// Several steps may have one cause.
			repeated := slices.ContainsFunc(shown, func(other plan.Hazard) bool { return other.Message == masker.Text(h.Message) })
			if h.Kind == kind && !repeated {
				shown = append(shown, plan.Hazard{Kind: kind, Message: masker.Text(h.Message), Objects: maskAll(masker, h.Objects), Fix: masker.Text(h.Fix)})
			}
		}
	}
	return shown
}

func groupOf(step *graph.Step) plan.Group {
	switch {
	case step.Group != "":
		return step.Group
	case strings.HasPrefix(step.Addon, resolve.TeamAddon("")):
		return plan.GroupTeam
	case step.Addon == resolve.NodePoolsAddon:
		return plan.GroupNodes
	case step.Addon != "":
		return plan.GroupAddon
	}
	return plan.GroupCluster
}

func maskAll(masker *secret.Masker, texts []string) []string {
	masked := []string{}
	for _, text := range texts {
		masked = append(masked, masker.Text(text))
	}
	return masked
}

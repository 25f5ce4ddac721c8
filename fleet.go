package slipway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart/limit"
	"github.com/eks-slipway/slipway/plan"
)

// FleetOptions are the settings of one call on a fleet. The zero value gives each cluster the zero [Options].
type FleetOptions struct {
	// Options returns one cluster's settings, before any work starts. The cluster's role is assumed with
	// their AWS configuration, and their Confirm and Consent are not used. The OnEvent of two clusters may run at once.
	Options func(ctx context.Context, name string, cluster blueprint.FleetCluster) (Options, error)
	// Confirm is called with every cluster's plan before the first write, if any changes something. An error
	// stops the call. If a cluster's plan has grown by its turn, Confirm is called again with that one alone,
	// and an error fails that cluster. No two calls overlap.
	Confirm func(ctx context.Context, planned []Outcome) error
	// Consent is called after Confirm, for each cluster whose plan has hazards that its Allow does not name.
	// Without it such a plan is refused, and no cluster is changed.
	Consent func(ctx context.Context, planned Outcome) error
}

// Outcome is what a call on a fleet found or did for one cluster.
type Outcome struct {
	// Name is the cluster's. If the fleet has several of that name it is NAME@REGION, numbered if need be.
	Name string
	// Wave is the wave's name or number.
	Wave string
	// Region is the cluster's, and may be empty for a kubeContext.
	Region string
	// Report holds the findings, those that stopped the work too.
	Report
	// Plan is set by PlanFleet and UpFleet, unless the cluster could not be planned.
	Plan *plan.Plan
	// State is set by StatusFleet, unless the cluster could not be looked at.
	State *State
	// Ran is set if UpFleet came to this cluster, and Took is how long it stayed.
	Ran  bool
	Took time.Duration
	// Err is why the work on this cluster failed or was refused.
	Err error
}

// CheckFleet is [Check] for every cluster.
//
// Like each call on a fleet, it returns one outcome for each cluster, in the fleet's order, and an error
// if any has one. If the fleet itself is at fault, there are no outcomes and the error is a [diag.Findings].
func CheckFleet(ctx context.Context, f *blueprint.Fleet, o FleetOptions) ([]Outcome, error) {
	return onFleet(ctx, f, o, func(ctx context.Context, m *member) error {
		report, err := Check(ctx, m.Blueprint, m.options)
		if err != nil {
			return err
		}
		report.Findings = m.amongFellows(report.Findings)
		m.outcome.Report = *report
		return report.Findings.Err()
	})
}

// PlanFleet is [Plan] for every cluster.
func PlanFleet(ctx context.Context, f *blueprint.Fleet, o FleetOptions) ([]Outcome, error) {
	return onFleet(ctx, f, o, planMember)
}

func planMember(ctx context.Context, m *member) error {
	p, err := Plan(ctx, m.Blueprint, m.options)
	m.note(p)
	return err
}

// StatusFleet is [Status] for every cluster.
func StatusFleet(ctx context.Context, f *blueprint.Fleet, o FleetOptions) ([]Outcome, error) {
	return onFleet(ctx, f, o, func(ctx context.Context, m *member) error {
		state, err := Status(ctx, m.Blueprint, m.options)
		if err != nil {
			return err
		}
		state.Findings = m.amongFellows(state.Findings)
		m.outcome.State, m.outcome.Report = state, state.Report
		return state.Findings.Err()
	})
}

func onFleet(ctx context.Context, f *blueprint.Fleet, o FleetOptions, work func(context.Context, *member) error) ([]Outcome, error) {
	waves, err := enlist(ctx, f, o)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(waves...)
	err = each(ctx, f, all, work)
	return outcomes(all), err
}

const defaultParallel = 4

// each works on the members within the fleet's bound, and lets none's failure stop another.
func each(ctx context.Context, f *blueprint.Fleet, members []*member, work func(context.Context, *member) error) error {
	ctx = limit.Share(ctx)
	var group errgroup.Group
	group.SetLimit(cmp.Or(f.Parallel, defaultParallel))
	failures := make([]error, len(members))
	for i, m := range members {
		group.Go(func() error {
			if m.outcome.Err = context.Cause(ctx); m.outcome.Err == nil {
				m.outcome.Err = work(ctx, m)
			}
			if findings, ok := errors.AsType[diag.Findings](m.outcome.Err); ok {
				m.outcome.Findings = findings
			}
			if m.outcome.Err != nil {
				failures[i] = fmt.Errorf("%s: %w", m.outcome.Name, m.outcome.Err)
			}
			return nil
		})
	}
	_ = group.Wait() // The failures are in their list.
	return errors.Join(failures...)
}

func (m *member) note(p *plan.Plan) {
	if p != nil {
		p.Findings = m.amongFellows(p.Findings)
		m.outcome.Plan, m.outcome.Report = p, Report{p.Findings, p.Notes}
	}
}

func outcomes(members []*member) []Outcome {
	out := make([]Outcome, len(members))
	for i, m := range members {
		out[i] = m.outcome
	}
	return out
}

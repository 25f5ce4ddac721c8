package direct

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
)

// Teardown is all that DecideDown needs to know of the cluster.
type Teardown struct {
	Snapshot
	// Drain is set for a cluster that is to be deleted, and Leftovers for one that lives on.
	Drain     *Drain
	Leftovers *Leftovers
}

// ObserveDown reads what a teardown removes. goes says that the cluster is to be deleted.
// aws has AWS's steps, and delivered are the verdicts on what a GitOps engine has installed.
func ObserveDown(ctx context.Context, c *cluster.Client, goes bool, aws *graph.Graph, delivered []cluster.Review) (*Teardown, error) {
	t := &Teardown{Snapshot: Snapshot{Inventory: c.Inventory}}
	var err error
	t.Leaving, err = observeLeaving(ctx, c, c.Source.Nothing(), !goes)
	if err != nil {
		return nil, err
	}
	if goes {
		t.Drain, err = observeDrain(ctx, c)
		return t, err
	}
	t.EKSObjects, err = reviewEKSObjects(ctx, c, deletedBy(aws, c.EKSAddons))
	if err != nil {
		return nil, err
	}
	var reviews []cluster.Review
	for _, l := range t.Leaving {
		reviews = append(reviews, l.Review)
	}
	reviews = append(reviews, delivered...)
	for _, a := range c.EKSAddons {
		reviews = append(reviews, t.EKSObjects[a.Name])
	}
	t.Leftovers, err = observeLeftovers(ctx, c, reviews)
	return t, err
}

// DecideDown returns the removals of all the owner's releases.
func DecideDown(state *desired.State, t *Teardown) cluster.Decisions {
	return cluster.Decisions{Removals: decider{Snapshot: &t.Snapshot, state: state}.removals(cluster.TakenDown)}
}

// Outcome is what a teardown has to say besides its steps.
type Outcome struct {
	Kept []string
	// Lost are notes on what goes with a cluster, and Staying say why each namespace stays on one that lives on.
	Lost, Staying []string
}

// MergeDown adds the removals and all that follows them to a graph that has AWS's steps.
func MergeDown(g *graph.Graph, state *desired.State, t *Teardown, removals []cluster.Removal) Outcome {
	var outcome Outcome
	steps := &graph.Graph{}
	// What a whole teardown deletes is not listed object by object, and what it keeps is among the leftovers.
	for _, r := range removals {
		r.Changes, r.Kept = nil, nil
	}
	removals = slices.Concat(removals, decider{Snapshot: &t.Snapshot, state: state}.eksRemovals(g))
	for _, r := range removals {
		r.Kept = nil
		steps.Add(&r.Step.Step)
	}
	cluster.Reverse(steps, removals)
	if t.Drain != nil {
		t.Drain.decide(steps, removals)
		for _, h := range t.Sorted(t.OthersRelease) {
			outcome.Lost = append(outcome.Lost, fmt.Sprintf("The release %s of the owner %q goes with the cluster.", h, h.Last().Owner))
		}
	} else {
		outcome = t.Leftovers.decide(steps, removals)
	}
	for _, a := range deletedBy(g, t.EKSAddons) {
		outcome.Kept = append(outcome.Kept, cluster.Names(a.Unsure)...)
	}
	g.Add(steps.Steps()...)
	for _, step := range steps.Steps() {
		g.Prefer(cloud.VolumesStep(), step.ID, "no more volumes are made after that")
		g.Require(cloud.DrainedStep(), step.ID, "it needs nodes, the network and its IAM role")
		if t.Drain != nil {
			step.Ops = []graph.Op{cluster.BestEffort{Step: step.ID, Ops: step.Ops}}
		}
	}
	return outcome
}

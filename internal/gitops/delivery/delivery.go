// Package delivery gives add-ons and workloads to a GitOps engine, follows them there, and takes them away again.
// [Find] and [Observe] do the reads, [Decide] is a pure function of what they return, and only operations write.
package delivery

import (
	"context"
	"slices"
	"sync"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// Snapshot is all that Decide needs to know of the engine, and of the cluster that it installs into.
type Snapshot struct {
	Inventory
	Cluster  cluster.Inventory
	Presence Presence
	// Setup is nil unless the blueprint has an engine that can be reached. Items holds its root, add-ons and workloads by step.
	Setup []Comparison
	Items map[graph.ID]*Item
	// Leaving are the apps that the blueprint no longer has.
	Leaving []Leaving
}

type observer struct {
	*Client
	state    *desired.State
	presence Presence
	// dryRuns is set when new objects too are first sent as a dry run.
	dryRuns bool
}

// Observe reads and dry-runs all that bears on a state. It writes nothing to any cluster.
func Observe(ctx context.Context, c *Client, state *desired.State, dryRuns bool) (*Snapshot, error) {
	s := &Snapshot{Inventory: c.Inventory, Cluster: c.cluster.Inventory, Items: map[graph.ID]*Item{}}
	var err error
	s.Leaving, err = c.observeLeaving(ctx, state)
	if err != nil || state.Delivery == nil || c.Unreachable != nil {
		return s, err
	}
	s.Presence = c.presence(ctx, state.Delivery)
	o := observer{c, state, s.Presence, dryRuns}
	s.Setup, err = o.setup(ctx)
	if err != nil {
		return nil, gitops.SetupStep().Wrap(err)
	}
	items := itemsOf(state.Delivery)
	found, err := kube.Each(ctx, items, func(ctx context.Context, item *gitops.Item) (*Item, error) {
		found, err := o.item(ctx, item)
		return found, item.Step.Wrap(err)
	})
	for i, item := range items {
		s.Items[item.Step] = found[i]
	}
	return s, err
}

// itemsOf returns a delivery's items, its root included.
func itemsOf(d *gitops.Delivery) []*gitops.Item {
	items := slices.Clone(d.Items)
	if d.Root != nil {
		items = append(items, d.Root)
	}
	return items
}

// decider holds what every decision is a function of.
type decider struct {
	*Snapshot
	state *desired.State
}

// Decide returns the steps that give the engine what a state has for it, and take away the rest. Its ids differ from those of others.
func Decide(state *desired.State, s *Snapshot, others cluster.Decisions) cluster.Decisions {
	d := decider{s, state}
	decisions := cluster.Decisions{Removals: d.removals(others)}
	for _, app := range s.Apps {
		if u := state.Result.UnitOf(app.ID); u != nil && state.InstallsDirectly(u) {
			decisions.Handbacks = append(decisions.Handbacks, handback(u, app))
		}
	}
	if state.Delivery == nil {
		return decisions
	}
	for _, item := range append(itemsOf(state.Delivery), &gitops.Item{Step: gitops.SetupStep()}) {
		step := cluster.UpToDate(item.Step)
		switch {
		case s.Unreachable != nil:
			// The checks refuse this plan, which status still reports.
			step.Trouble = s.Unreachable.Error()
		case item.Step == gitops.SetupStep():
			d.setup(step)
		case item == state.Delivery.Root:
			d.root(step, item)
		default:
			d.item(step, item)
		}
		decisions.Steps = append(decisions.Steps, step)
	}
	return decisions
}

// Order ties the steps of a state's engine, which are in a graph, to those of AWS.
func Order(g *graph.Graph, state *desired.State) {
	d := state.Delivery
	if d == nil {
		return
	}
	g.Require(gitops.SetupStep(), cloud.RoleStep(gitops.HubRoleKey), "the hub assumes it")
	for _, item := range d.Items {
		g.Require(item.Step, cloud.NodesStep(), "its pods need nodes")
		// The engine starts on all of a repository's items by itself.
		for _, need := range g.Step(item.Step).Needs {
			if d.Order.Step(need.ID) == nil {
				g.Prefer(gitops.RootStep(), need.ID, "the repository's "+item.Name+" needs it")
			}
		}
	}
}

// Merge adds to a graph the removal of what the engine no longer needs, orders that among the other removals, and returns the notes for the plan.
func Merge(g *graph.Graph, state *desired.State, s *Snapshot) []string {
	d := decider{s, state}
	addCleanup(g, d.unwanted(), "the engine no longer needs these")
	g.Require(cleanupStep(), cloud.APIStep(), "it writes to the cluster")
	g.Require(cleanupStep(), gitops.SetupStep(), "what replaces them comes first")
	d.orderCleanup(g)
	for _, app := range s.Apps {
		if step := app.stepIn(g); step != nil && step.Action != plan.None && g.Step(gitops.RootStep()) != nil {
			g.Prefer(step.ID, gitops.RootStep(), "the repository must no longer hold it")
		}
	}
	if s.Presence == Running {
		return s.Notes
	}
	return append(slices.Clone(s.Notes), s.Presence.note(s.Home, state.Delivery.Engine))
}

// Op is an operation on an engine.
type Op interface {
	graph.Op
	Run(ctx context.Context, r *Runner, report graph.Report) error
}

// Runner carries out the operations of one run.
type Runner struct {
	*Client
	state    *desired.State
	given    *gitops.Delivery
	presence Presence
	// announce says, at most once, that nothing runs the engine.
	announce func()

	reading sync.Mutex
	// read is set once the root has looked at the repository during this run.
	read bool
}

// NewRunner returns the runner for the decisions on a snapshot. planned says that the user has seen the notes of Merge.
func NewRunner(c *Client, state *desired.State, s *Snapshot, planned bool) *Runner {
	announce := sync.OnceFunc(func() {
		if !planned || s.Presence == Running {
			c.session.Say(s.Presence.note(s.Home, state.Delivery.Engine))
		}
	})
	return &Runner{Client: c, state: state, given: state.Delivery, presence: s.Presence, announce: announce}
}

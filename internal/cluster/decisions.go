package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// Step is a step in the cluster, with what deciding it brought up.
type Step struct {
	graph.Step
	Findings diag.Findings
	// Takes holds, by id, the release that has each object which this step takes over, or "" for none.
	Takes map[string]string
}

// NewStep returns a step that has no operation yet.
func NewStep(id graph.ID, action plan.Action, reason string) *Step {
	return &Step{Step: graph.Step{ID: id, Action: action, Reason: reason}, Takes: map[string]string{}}
}

// UpToDate returns a step that does nothing.
func UpToDate(id graph.ID) *Step { return NewStep(id, plan.None, "up to date") }

// Set changes a step's action and reason.
func (s *Step) Set(action plan.Action, reason string) { s.Action, s.Reason = action, reason }

// Judge makes a live object's trouble the step's, unless that has one already. A nil object is missing.
func (s *Step) Judge(ref kube.Ref, live map[string]any) {
	if health := kube.HealthOf(live); !health.Ready && s.Trouble == "" {
		s.Trouble = ref.String() + ": " + health.Reason
	}
}

// Report adds a finding about one of a chart's objects.
func (s *Step) Report(o *chart.Object, f diag.Finding) { s.Findings = append(s.Findings, About(o, f)) }

// About returns a finding that names a chart's object and its file.
func About(o *chart.Object, f diag.Finding) diag.Finding {
	f.ChartFile, f.Object = o.File, o.String()
	return f
}

// givers returns the releases from which the step takes objects.
func (s *Step) givers() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Values(s.Takes)), func(name string) bool { return name == "" })
}

// Decisions are what is to be done in a cluster.
type Decisions struct {
	// Steps has one for each step of the desired order, and Removals are for what the blueprint no longer has.
	Steps    []*Step
	Removals []Removal
	// Handbacks are only among a GitOps engine's decisions.
	Handbacks []Handback
}

// Handback is what surrounds a unit's ordinary steps when Slipway takes it back: the engine stops before them, and its traces go after them.
type Handback struct {
	Key, Reason string
	Changes     []plan.Change
	Before      graph.Op
	After       []graph.Op
}

// Join returns the decisions of direct delivery and of a GitOps engine as one.
func Join(own, engine Decisions) Decisions {
	for _, h := range engine.Handbacks {
		if crds := own.Step(graph.CRDs.ID(h.Key)); crds != nil && len(crds.Ops) > 0 {
			crds.Ops = slices.Insert(crds.Ops, 0, h.Before)
		}
		step := own.Step(graph.Addon.ID(h.Key))
		step.Set(plan.Update, h.Reason)
		step.Changes = append(step.Changes, h.Changes...)
		step.Ops = slices.Concat([]graph.Op{h.Before}, step.Ops, h.After)
	}
	return Decisions{Steps: slices.Concat(own.Steps, engine.Steps), Removals: slices.Concat(own.Removals, engine.Removals)}
}

// Step returns the one of Steps with an id, or nil.
func (d Decisions) Step(id graph.ID) *Step {
	if i := slices.IndexFunc(d.Steps, func(s *Step) bool { return s.ID == id }); i >= 0 {
		return d.Steps[i]
	}
	return nil
}

// Removes reports whether one of Removals has an id.
func (d Decisions) Removes(id graph.ID) bool {
	return slices.ContainsFunc(d.Removals, func(r Removal) bool { return r.ID == id })
}

// Findings returns all that the decisions brought up.
func (d Decisions) Findings(state *desired.State) diag.Findings {
	var findings diag.Findings
	for _, step := range d.Steps {
		findings = append(findings, step.Findings...)
	}
	return append(findings, d.checkRivals(state)...)
}

// Order adds the edges between steps that are in a graph: those that move objects, and those of the removals.
func (d Decisions) Order(g *graph.Graph, state *desired.State) {
	steps := slices.SortedFunc(slices.Values(d.Steps), func(a, b *Step) int { return strings.Compare(a.ID.String(), b.ID.String()) })
	// Under --only, what another add-on is to take just stays where it is.
	if len(state.Only) == 0 {
		d.orderMoves(g, state, steps)
	}
	for _, r := range d.Removals {
		// What takes an add-on's place under the same name, such as its EKS form, would meet its objects.
		g.Prefer(graph.Addon.ID(r.Note.Key), r.ID, "the old release makes way")
	}
	Reverse(g, d.Removals)
	for _, r := range d.Removals {
		g.Prefer(cloud.DrainedStep(), r.ID, "its pods rely on what is removed")
	}
	for _, step := range steps {
		DrainAfter(g, &step.Step)
	}
}

// orderMoves has a release give up an object only once another has taken it, so that it is always in some record.
func (d Decisions) orderMoves(g *graph.Graph, state *desired.State, takers []*Step) {
	givers := map[string]graph.ID{}
	for _, u := range state.Result.Units {
		givers[u.ReleaseName()] = u.Step()
	}
	for _, r := range d.Removals {
		givers[r.Release] = r.ID
	}
	for _, taker := range takers {
		for _, name := range taker.givers() {
			g.Prefer(givers[name], taker.ID, "it takes over some of the objects")
		}
	}
}

// DrainAfter has the deletions in AWS wait for a step that updates pods, so that these move to a new identity before the old one goes.
func DrainAfter(g *graph.Graph, step *graph.Step) {
	if step.Action == plan.Update && g.Needed(cloud.DrainedStep()) {
		g.Prefer(cloud.DrainedStep(), step.ID, "its pods may rely on what is removed")
	}
}

// BestEffort is operations on a cluster that is about to be deleted, whose failure must not block that. The sweep finishes what they leave.
type BestEffort struct {
	graph.Limit
	Step graph.ID
	Ops  []graph.Op
}

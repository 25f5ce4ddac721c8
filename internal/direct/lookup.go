package direct

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// upstream waits for all that goes before a unit whose chart uses lookup.
// It reports whether any of that writes, and returns the objects that are known to be written.
func (o *observer) upstream(u *render.Unit) (coming []*chart.Object, writes bool, err error) {
	result := o.state.Result
	// An observer without units reads one unit again during the run, when all before it has been written.
	if !u.Looked || result.Circular || o.units == nil {
		return nil, false, nil
	}
	needed := result.Order.Closure(u.Step())
	for _, other := range result.Units {
		leftOut := len(o.state.Only) > 0 && !desired.Named(o.state.Only, other.Component) && o.HistoryOf(other).Good().Number > 0
		if other == u || !needed[other.Step()] || leftOut {
			continue
		}
		if !o.state.InstallsDirectly(other) {
			// What EKS or a GitOps engine will write is not known.
			writes = writes || u.Deferred
			continue
		}
		found, err := o.units[other.Key]()
		if err != nil {
			return nil, false, err
		}
		d := decider{Snapshot: &Snapshot{Inventory: o.Inventory}, state: o.state}
		writes = writes || d.unit(other, found).Action != plan.None
		if found.Release.Current {
			coming = append(coming, differing(found.Release.Objects)...)
		} else if found.Release.Next != nil {
			coming = append(coming, found.Release.Next.All()...)
		}
	}
	return coming, writes, nil
}

// unchanged reports whether a release of ours needs no new revision, and which of its objects the chart now leaves alone.
func (o *observer) unchanged(ctx context.Context, install release.Install, earlier *release.Earlier, standing cluster.Standing) ([]*chart.Object, bool) {
	current := standing == cluster.Current
	if install.Regenerate || !current && (standing != cluster.Outdated || !earlier.SameInputs(install)) {
		return nil, false
	}
	note, checked := earlier.Last().Note, install.Repeatable
	looks := checked.Looked || note.Looked != ""
	if !checked.Random && !looks || current && note.Looked == "" && note.Format > 1 {
		return nil, current
	}
	now := checked
	if looks || chart.Mentions(install.Input.Chart.Chart, "lookup") {
		now = o.Releases.Look(ctx, install, earlier)
	}
	// The digests also change with what makes no difference, such as another Slipway's placeholders. Finding that out takes several renders.
	deployed := earlier.Last().Info.LastDeployed.Format(time.RFC3339Nano)
	verdict := cache.Dir(o.state.CacheDir).Entry("unchanged", install.History.String(), deployed, checked.Digest, now.Digest)
	if _, known := verdict.Get(); known || current && now.Digest == note.Looked {
		return now.Omitted(earlier.Objects), true
	}
	draft, unchanged := o.Releases.Unchanged(ctx, install, earlier)
	if !unchanged {
		return nil, false
	}
	if len(now.Objects) > 0 {
		verdict.Put([]byte("unchanged"))
	}
	o.Source.HideGenerated(draft.Lasting)
	return draft.Omitted(earlier.Objects), true
}

// installAfterLookup runs the planned operations of a unit, unless what its chart looks up has changed in this run.
// It then renders, checks, observes and decides that unit again before it writes.
type installAfterLookup struct {
	graph.Limit
	State   *desired.State
	Unit    *render.Unit
	Planned []graph.Op
}

func (op installAfterLookup) Run(ctx context.Context, planned *cluster.Client, report graph.Report) error {
	source := planned.Source
	state, u := source.RenderAgain(ctx, op.State, op.Unit, planned.Kube, planned.Releases.Kinds)
	same := slices.EqualFunc(op.Unit.All(), u.All(), func(a, b *chart.Object) bool { return bytes.Equal(a.JSON, b.JSON) })
	if same && len(op.Planned) > 0 && !op.Unit.Broken && !op.Unit.Foreseen {
		return graph.Executor(planned.Execute).RunAll(ctx, op.Planned, report)
	}
	if u.Broken {
		return cmp.Or(source.Report(state).Err(), graph.ErrNeedless)
	}
	c := cluster.NewClient(source, planned.Kube, planned.Releases.Kinds, planned.Say)
	c.Inventory = planned.Inventory
	if err := c.ObserveInventory(ctx); err != nil {
		return err
	}
	c.Expect(state.Result)
	checked := slices.DeleteFunc(check.Run(ctx, source.CheckInput(ctx, state, c.Kube)), func(f diag.Finding) bool { return f.Addon != u.Addon })
	found, err := (&observer{Client: c, state: state, dryRuns: true}).release(ctx, u)
	if err != nil {
		return err
	}
	step := decider{Snapshot: &Snapshot{Inventory: c.Inventory}, state: state}.release(u, found)
	if err := source.Report(state, checked, step.Findings).Err(); err != nil {
		return err
	}
	if len(step.Ops) == 0 {
		return graph.ErrNeedless
	}
	if err := planned.Revise(ctx, &step.Step); err != nil {
		return err
	}
	return graph.Executor(c.Execute).RunAll(ctx, step.Ops, report)
}

package deploy

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

func lookupsOf(g blueprint.GitOps, cluster *kube.Client) render.Lookups {
	return render.Lookups{Cluster: cluster, ByEngine: g.Engine != "" && g.ManageAddons, Direct: g.Direct}
}

// upstream is what the add-ons that go before a chart do to what it may look up.
type upstream struct {
	// changes is set if any of them writes, and objects are those that are known to be written.
	changes bool
	objects []*chart.Object
}

// upstreamOf waits for the decisions on all that goes before a unit, if its chart uses lookup.
func (l *live) upstreamOf(u *render.Unit) (upstream, error) {
	var before upstream
	order := l.wanted.result.Order
	if !u.Looked || l.wanted.result.Circular {
		return before, nil
	}
	needed := order.Closure(render.AddonStep(u.Key))
	for _, other := range l.wanted.result.Units {
		if other == u || !needed[render.AddonStep(other.Key)] || l.leftOut(other) {
			continue
		}
		decided := l.releaseOf[other.Key]
		if decided == nil {
			// EKS or a GitOps engine installs it, and what that will write is not known.
			before.changes = before.changes || u.Deferred
			continue
		}
		d, err := decided()
		if err != nil {
			return before, err
		}
		if d.Action != plan.None {
			before.changes, before.objects = true, append(before.objects, d.applies...)
		}
	}
	return before, nil
}

// leftOut reports whether --only leaves an installed add-on as it is.
func (l *live) leftOut(u *render.Unit) bool {
	only := l.session.options.Only
	return len(only) > 0 && !named(only, u) && l.historyOf(u).Good().Number > 0
}

func named(names []string, u *render.Unit) bool {
	return slices.Contains(names, u.Addon) || slices.Contains(names, u.Key)
}

// installSeeing is install with the cluster to answer lookups, as it will be once some objects are there.
func (l *live) installSeeing(u *render.Unit, coming []*chart.Object) release.Install {
	install := l.install(u)
	install.Lookups = l.session.renderer.Reader(u, chart.View{Cluster: chart.Direct{Client: l.client}, Coming: coming})
	install.Regenerate = named(l.session.options.Regenerate, u)
	return install
}

// stands reports whether a release of ours needs no new revision, and which of its objects the chart now leaves alone.
func (l *live) stands(ctx context.Context, install release.Install, earlier *release.Earlier, state state) (omitted []*chart.Object, ok bool) {
	if install.Regenerate || !earlier.SameInputs(install) && state != current {
		return nil, false
	}
	note, checked := earlier.Last().Note, install.Repeatable
	varies := checked.Random || checked.Looked || note.Looked != ""
	if !varies || state == current && note.Looked == "" && note.Format > 1 {
		return nil, state == current
	}
	now := checked
	if checked.Looked || note.Looked != "" || chart.Mentions(install.Input.Chart.Chart, "lookup") {
		now = l.releases.Look(ctx, install, earlier)
	}
	// The digests also change with what makes no difference, such as another Slipway's placeholders. Finding that out takes several renders.
	deployed := earlier.Last().Info.LastDeployed.Format(time.RFC3339Nano)
	verdict := cache.Dir(l.session.options.CacheDir).Entry("unchanged", install.History.String(), deployed, checked.Digest, now.Digest)
	_, known := verdict.Get()
	if known || state == current && now.Digest == note.Looked {
		return now.Omitted(earlier.Objects), true
	}
	draft, unchanged := l.releases.Unchanged(ctx, install, earlier)
	if !unchanged {
		return nil, false
	}
	if len(now.Objects) > 0 {
		verdict.Put([]byte("unchanged"))
	}
	l.hideGenerated(draft.Lasting)
	return draft.Omitted(earlier.Objects), true
}

// undrafted deals with a revision that does not render. That is no fault yet if a lookup may find more when its turn comes.
func (l *live) undrafted(u *render.Unit, d *decision, err error, before upstream) {
	unanswered, afterLookup := errors.AsType[*chart.UnansweredError](err)
	if afterLookup && before.changes {
		d.Reason += "; its objects are known once the add-ons before it are ready"
		return
	}
	for _, f := range u.Explain(err) {
		if afterLookup {
			f = u.AfterLookup(f, unanswered)
		}
		l.fault(f)
	}
}

// installChecked renders, checks and decides a release again before it writes, if what it looks up has changed in this run.
func (l *live) installChecked(ctx context.Context, u *render.Unit, planned runner, report graph.Report) error {
	s := l.session
	again, findings := s.renderer.Again(ctx, u, l.client, l.wanted.result, l.releases.Kinds)
	if planned != nil && !u.Broken && !u.Foreseen && slices.EqualFunc(u.All(), again.All(), func(a, b *chart.Object) bool { return bytes.Equal(a.JSON, b.JSON) }) {
		return planned(ctx, report)
	}
	now, err := s.survey(ctx, l.client, l.releases.Kinds)
	if err != nil {
		return err
	}
	result, wanted := *l.wanted.result, *l.wanted
	result.Units = slices.Clone(result.Units)
	result.Units[slices.Index(result.Units, u)] = again
	wanted.result, wanted.problems = &result, findings
	now.wanted, now.dryRuns, now.releases.StillWanted, now.leavingAddons = &wanted, true, rendered(result.Units), l.leavingAddons
	v := &view{cluster: l.client, desired: &wanted, live: now}

	d := upToDate()
	if !again.Broken {
		for _, f := range check.Run(ctx, s.checkInput(ctx, v, &wanted)) {
			if f.Addon == u.Addon {
				wanted.problems = append(wanted.problems, f)
			}
		}
		d, err = now.decideHelm(ctx, again, upstream{})
	}
	if err := errors.Join(err, s.report(v).Err()); err != nil {
		return err
	}
	if d.Run == nil {
		return graph.ErrNeedless
	}
	return d.Run(ctx, report)
}

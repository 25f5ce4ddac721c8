package render

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// Lookups says what answers the charts' lookups.
type Lookups struct {
	// Cluster is nil if there is none.
	Cluster *kube.Client
	// ByEngine is set if a GitOps engine installs all add-ons but Direct. What it is given never depends on a lookup.
	ByEngine bool
	Direct   []string
}

func (l Lookups) reach(u *Unit) bool {
	return !l.ByEngine || slices.Contains(l.Direct, u.Addon) || slices.Contains(l.Direct, u.Key)
}

// Same reports whether a render for another target would be this one, provided that the cluster's objects are the same.
func (r *Result) Same(target Target) bool {
	looked := slices.ContainsFunc(r.Units, func(u *Unit) bool { return u.Looked })
	return r.Target.Version == target.Version && reflect.DeepEqual(r.Target.Kinds, target.Kinds) &&
		(!looked || (r.Target.Lookups.Cluster == nil) == (target.Lookups.Cluster == nil))
}

// answerLookups renders the charts that use lookup again, each after those that it needs and with their objects in view.
func (r *Renderer) answerLookups(ctx context.Context, units []*Unit, lookups Lookups, declared *graph.Graph) {
	_, cycle := declared.Sorted()
	objectsOf := map[*Unit]func() []*chart.Object{}
	for _, u := range units {
		u.public = u.Rendering
		objectsOf[u] = sync.OnceValue(func() []*chart.Object {
			if !u.Looked || cycle != nil {
				return u.All()
			}
			var coming []*chart.Object
			needed := declared.Closure(u.Step())
			for _, other := range units {
				if other != u && needed[other.Step()] {
					coming = append(coming, objectsOf[other]()...)
				}
			}
			if lookups.Cluster != nil && lookups.reach(u) {
				r.Look(ctx, u, lookups.Cluster, coming)
			}
			u.excuse(lookups, len(needed) > 1)
			return u.All()
		})
	}
	each(units, func(u *Unit) { objectsOf[u]() })
}

// Look renders a unit as a first install into a cluster, to which some objects are coming.
func (r *Renderer) Look(ctx context.Context, u *Unit, cluster *kube.Client, coming []*chart.Object) {
	view := chart.View{Cluster: &chart.Snapshot{Cluster: chart.Direct{Client: cluster}}, Coming: coming}
	view.Hidden = func(live map[string]any) bool {
		return release.Of(live) == u.ReleaseName() || release.HoldsValuesOf(live, u.public.All())
	}
	r.render(ctx, u, u.Input.Kinds, r.Reader(u, view))
	if u.Broken {
		// The chart may need an object that it then takes over.
		view.Hidden = nil
		r.render(ctx, u, u.Input.Kinds, r.Reader(u, view))
	}
	u.Digest, u.Looked = u.public.Digest, true
}

// Again returns a copy of a unit that is rendered with the cluster as it is now, and what is wrong with it.
func (r *Renderer) Again(ctx context.Context, u *Unit, cluster *kube.Client, result *Result, kinds kube.Kinds) (*Unit, diag.Findings) {
	again := *u
	again.findings, again.Deferred = nil, false
	r.Look(ctx, &again, cluster, nil)
	// A patch for all of an add-on's components may match in another.
	if !slices.ContainsFunc(result.Units, func(other *Unit) bool { return other != u && other.Addon == u.Addon }) {
		r.checkPatches(ctx, &Result{Units: []*Unit{&again}})
	}
	r.trace(ctx, &again)
	again.Settle(u.Namespace, kinds)
	return &again, append(again.findings, again.escapes()...)
}

// excuse words a failure that follows an empty lookup. It is only a warning while the lookup may yet find something.
func (u *Unit) excuse(lookups Lookups, hasNeeds bool) {
	i := slices.IndexFunc(u.findings, func(f diag.Finding) bool { return f.Code == diag.RenderError })
	if u.Unanswered == nil || i < 0 {
		return
	}
	u.findings[i] = u.AfterLookup(u.findings[i], u.Unanswered)
	switch f := &u.findings[i]; {
	case !lookups.reach(u):
		f.Fix = fmt.Sprintf("a GitOps engine cannot be given a chart that depends on that, so list %s under gitops.direct", u.Key)
	case lookups.Cluster == nil || hasNeeds:
		f.Severity, f.Fix = diag.Warning, "see that it exists by then: the chart is rendered and checked again before it is written"
		u.Deferred = true
	}
}

// AfterLookup adds to the finding for a failed render which lookup came before.
func (u *Unit) AfterLookup(f diag.Finding, failure *chart.UnansweredError) diag.Finding {
	asked := failure.Ref.String()
	if failure.Ref.Name == "" {
		asked = failure.Ref.Kind + " objects"
	}
	f.Message += fmt.Sprintf("; before that, its lookup of %s found nothing", asked)
	return f.WithFix(`create it, list the add-on that makes it under needs, or correct the values ("slipway values %s" shows them)`, u.Key)
}

// Excuse turns into warnings the faults of objects whose template looked for what is not there yet.
func (r *Result) Excuse(findings diag.Findings) diag.Findings {
	for i, f := range findings {
		unseen := slices.ContainsFunc(r.Units, func(u *Unit) bool {
			return u.Addon == f.Addon && (r.Target.Lookups.Cluster == nil || u.Foreseen) && r.Target.Lookups.reach(u) && u.looksOutside(f.ChartFile)
		})
		if unseen && f.Code == diag.InvalidObject && f.Severity == diag.Error {
			findings[i].Severity = diag.Warning
			findings[i].Message += "; its template uses lookup, and what that asks for is not there yet, so it is checked again before it is written"
		}
	}
	return findings
}

// looksOutside reports whether a template calls lookup, and the chart asks for an object that it does not make itself.
func (u *Unit) looksOutside(file string) bool {
	outside := slices.ContainsFunc(u.Asked, func(ref kube.Ref) bool {
		return !slices.ContainsFunc(u.All(), func(o *chart.Object) bool { return o.Answers(ref) })
	})
	if !outside || u.Enabled == nil {
		return false
	}
	calls := false
	chart.Walk(u.Enabled, func(c *helmchart.Chart) {
		calls = calls || slices.ContainsFunc(c.Templates, func(t *common.File) bool {
			return c.ChartFullPath()+"/"+t.Name == file && bytes.Contains(t.Data, []byte("lookup"))
		})
	})
	return calls
}

// looksUp reports whether the chart asks for an object by name.
func (u *Unit) looksUp(o *chart.Object) bool {
	return slices.ContainsFunc(u.Asked, func(ref kube.Ref) bool { return ref.Name != "" && o.Answers(ref) })
}

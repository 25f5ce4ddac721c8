package deploy

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// live is the cluster's contents set against what is desired, with a decision for each Kubernetes step.
type live struct {
	session  *Session
	wanted   *desired
	client   *kube.Client
	releases *release.Manager
	// histories holds every Helm release by namespace/name. The other two hold metadata by name.
	histories        map[string]release.History
	namespaces, crds map[string]map[string]any
	// dryRuns is set when what would change is first sent as a dry run.
	dryRuns bool
	// engine is nil unless the blueprint has, or has had, a GitOps engine.
	engine *engine
	// pasts holds what recall has found, by the key of its unit.
	pasts sync.Map
	// releaseOf decides each unit's release once, by its key, since a chart that looks up another's objects waits for that.
	releaseOf map[string]func() (*decision, error)

	mu        sync.Mutex
	decisions map[string]*decision
	// changing holds the API groups whose CRDs this plan changes, so the server cannot yet judge their objects.
	changing map[string]bool
	refusals diag.Findings
	// kept is what stays, besides what the decisions keep.
	kept []kube.Ref
	// staying says why a teardown keeps each namespace.
	staying []string
	// leaving are the releases that the blueprint no longer has, and leavingAddons the same of EKS's.
	leaving       []removal
	leavingAddons []*leavingAddon
	// released holds the releases of ours whose add-on is unmanaged, by namespace/name.
	released map[string]bool
	// leftNamespaces are the decisions on namespaces that the blueprint no longer has.
	leftNamespaces []*decision
}

// decision is what to do about one step. Its Run is nil when there is nothing to do or to wait for.
type decision struct {
	graph.Step
	// trouble says why something that exists is not healthy.
	trouble string
	// neverWorked is set for a release whose first install has not finished.
	neverWorked bool
	// takes holds, by id, the release that has each object which this one takes over, or "" for none.
	takes map[string]string
	// kept is what the step leaves in place, and swept the data that goes with what it deletes.
	kept, swept []kube.Ref
	// applies are the objects that a release's step writes.
	applies []*chart.Object
}

func decide(action plan.Action, reason string) *decision {
	return &decision{Step: graph.Step{Step: plan.Step{Action: action, Reason: reason}}, takes: map[string]string{}}
}

func (l *live) fault(f diag.Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals = append(l.refusals, f)
}

func (l *live) set(id string, d *decision) {
	l.mu.Lock()
	defer l.mu.Unlock()
	d.ID = id
	l.decisions[id] = d
}

func byName(objects []map[string]any) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range objects {
		// Those of a CRD are large, and those of a namespace say whose its labels are.
		if kube.RefOf(object).IsCRD() {
			delete(kube.Map(object, "metadata"), "managedFields")
		}
		named[kube.RefOf(object).Name] = object
	}
	return named
}

// survey lists the releases, namespaces and CRDs of a cluster.
func (s *Session) survey(ctx context.Context, client *kube.Client, kinds kube.Kinds) (*live, error) {
	l := &live{session: s, client: client, decisions: map[string]*decision{}, changing: map[string]bool{}, released: map[string]bool{}}
	l.releases = &release.Manager{Cluster: client, Parser: s.renderer.Parser, Owner: kube.OwnerValue(s.base.Owner), Kinds: kinds, Mask: s.Masker.Text, Say: s.say, Hide: l.hideGenerated, Applied: l.verify}
	list := func(kind kube.Ref, into *map[string]map[string]any) func() error {
		return func() error {
			objects, err := client.List(ctx, kind, kube.Query{MetadataOnly: true})
			*into = byName(objects)
			return err
		}
	}
	return l, together(ctx,
		list(kube.Core("Namespace", "", ""), &l.namespaces), list(kube.CRD(""), &l.crds), func() error { return l.observeEngine(ctx) },
		func() (err error) {
			l.histories, err = l.releases.Histories(ctx)
			return err
		})
}

func together(ctx context.Context, jobs ...func() error) error {
	return kube.All(ctx, jobs, func(_ context.Context, job func() error) error { return job() })
}

// compare decides each Kubernetes step, unless the last look did and nothing has been installed since.
func (s *Session) compare(ctx context.Context, v *view, dryRuns bool) error {
	if v.cluster == nil || v.result == nil {
		return nil
	}
	l := v.surveyed
	l.releases.Kinds = maps.Clone(v.result.Kinds)
	maps.Copy(l.releases.Kinds, v.served.Kinds)
	if last := s.lastLive; last != nil && last.wanted == v.desired && last.engine == nil && l.engine == nil && len(last.leavingAddons)+len(l.leavingAddons) == 0 &&
		reflect.DeepEqual([]any{last.histories, last.namespaces, last.crds}, []any{l.histories, l.namespaces, l.crds}) {
		v.live = last
		return nil
	}
	l.wanted, l.dryRuns = v.desired, dryRuns && len(v.hops) == 0
	l.releases.StillWanted = rendered(v.result.Units)

	units := slices.DeleteFunc(slices.Clone(v.result.Units), func(u *render.Unit) bool { return u.EKS != nil || u.Broken && !u.Deferred || v.delivers(u) })
	for _, namespace := range v.result.Namespaces {
		l.set(render.NamespaceStep(namespace.Name), l.decideNamespace(namespace))
	}
	l.releaseOf = map[string]func() (*decision, error){}
	for _, u := range units {
		l.releaseOf[u.Key] = sync.OnceValues(func() (*decision, error) { return l.decideRelease(ctx, u) })
	}
	ofUnit := func(_ context.Context, u *render.Unit) error {
		_, err := l.releaseOf[u.Key]()
		return err
	}
	// CRDs are compared first, since that tells which objects the server cannot judge yet.
	for _, pass := range []func(context.Context, *render.Unit) error{l.decideCRDs, ofUnit} {
		if err := kube.All(ctx, units, pass); err != nil {
			return err
		}
	}
	if err := l.decideRemovals(ctx); err != nil {
		return err
	}
	if err := l.decideEngine(ctx); err != nil {
		return err
	}
	l.decideLeftNamespaces()
	l.refusals = append(l.refusals, s.checkRivals(l.leaving, l.losesAll())...)
	v.live, s.lastLive = l, l
	return nil
}

// rendered returns a function that says whether any of some units renders an object.
func rendered(units []*render.Unit) func(kube.Ref) bool {
	ids := map[string]bool{}
	for _, u := range units {
		for _, o := range u.All() {
			ids[o.ID()] = true
		}
	}
	return func(ref kube.Ref) bool { return ids[ref.ID()] }
}

// losesAll reports whether none of what the owner has installed lives on in the blueprint's add-ons.
func (l *live) losesAll() bool {
	for _, u := range l.wanted.result.Units {
		d := l.decisions[render.AddonStep(u.Key)]
		if d != nil && (d.Action != plan.Create && d.Action != plan.Adopt || slices.ContainsFunc(l.leaving, d.takesFrom)) {
			return false
		}
	}
	return true
}

func (d *decision) takesFrom(r removal) bool {
	return slices.Contains(slices.Collect(maps.Values(d.takes)), r.history.String())
}

// historyOf returns a unit's release, which has no revisions if it does not exist.
func (l *live) historyOf(u *render.Unit) release.History {
	h := release.History{Namespace: u.Namespace, Name: u.Release}
	h.Revisions = l.histories[h.String()].Revisions
	return h
}

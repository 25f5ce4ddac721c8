package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// engine is what Argo CD or Flux has of the blueprint's, wherever that is, set against what it should have.
type engine struct {
	*live
	// given is what it should have. It is nil for a blueprint that gives it nothing, and for a teardown.
	given *delivery
	// sites has the cluster itself, which is local, and each hub that it is or was in. home is the blueprint's choice.
	sites       []*site
	local, home *site
	// ledgers are the receipts of the setup, one for each site. holdings has the add-ons and workloads by step.
	ledgers  []*receipt
	holdings map[string]*holding
	// idle is set when nothing will act on the objects in home, and bare when it does not even know their kinds.
	idle, bare bool
	// setupObjects are those that the setup should have.
	setupObjects []placed
	// noted is set once the notes are in the plan. Those about a cluster that was not yet there never are.
	notes []string
	noted bool

	reading sync.Mutex
	// read is set once the root has looked at the repository during this run.
	read   bool
	warned sync.Once
}

// holding is an add-on or workload that an engine has been given.
type holding struct {
	// receipt is made up from the objects if the engine got them from a commit alone.
	*receipt
	objects []placed
	// doneBy is the id of the step that deals with it.
	doneBy string
}

// addon returns the add-on's name, or "" for a workload.
func (h *holding) addon() string {
	key, isAddon := strings.CutPrefix(h.Step, render.AddonStep(""))
	if !isAddon {
		return ""
	}
	name, _, _ := strings.Cut(key, "/")
	return name
}

// mains returns the Application, HelmRelease or Kustomization. There are two while it moves.
func (h *holding) mains() []placed {
	return slices.DeleteFunc(slices.Clone(h.objects), func(p placed) bool { return gitops.EngineOf(p.data) == "" })
}

// owns reports whether a live object in the cluster is one of the holding's.
func (h *holding) owns(live map[string]any) bool {
	if h.Main.Name == "" || among(kube.RefOf(live), h.Borrowed) {
		return false
	}
	return h.Release != "" && release.Of(live) == h.Release || gitops.Tracks(kube.Stub(h.Main, nil), live)
}

// refs returns all that the holding may have in the cluster.
func (h *holding) refs() []kube.Ref {
	refs := h.Objects
	for _, p := range h.mains() {
		if !gitops.Elsewhere(p.data, p.site.isHub()) {
			refs = union(refs, gitops.Inventory(p.data))
		}
	}
	return refs
}

func among(ref kube.Ref, refs []kube.Ref) bool {
	id := ref.ID()
	return slices.ContainsFunc(refs, func(other kube.Ref) bool { return other.ID() == id })
}

func union(refs, more []kube.Ref) []kube.Ref { return slices.Concat(refs, except(more, refs)) }

func except(refs, others []kube.Ref) []kube.Ref {
	ids := map[string]bool{}
	for _, ref := range others {
		ids[ref.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool { return ids[ref.ID()] })
}

// observeEngine sets l.engine, unless neither the blueprint nor the cluster knows of one. Without a cluster it looks only in the hub.
func (l *live) observeEngine(ctx context.Context) (err error) {
	var receipts []*receipt
	if l.client != nil {
		receipts, err = l.readReceipts(ctx)
	}
	if err != nil || len(receipts) == 0 && l.session.base.GitOps.Engine == "" {
		return err
	}
	e := &engine{live: l, local: &site{client: l.client}, holdings: map[string]*holding{}}
	e.sites = []*site{e.local}
	e.home = e.siteAt(ctx, l.session.hub())
	for _, r := range receipts {
		if r.Step != gitops.StepSetup {
			e.holdings[r.Step] = &holding{receipt: r}
			continue
		}
		e.ledgers = append(e.ledgers, r)
		if former := e.siteAt(ctx, r.Hub); former != e.home && former.err != nil {
			e.notes = append(e.notes, fmt.Sprintf("What is labelled %s in a former hub stays there, and loses its access: %v", gitops.Selector(l.session.base), former.err))
		}
	}
	for _, s := range e.sites {
		if err := s.observe(ctx, l.session.base); err != nil {
			return err
		}
		for _, p := range s.objects {
			e.hold(p)
		}
	}
	l.engine = e
	return nil
}

func (e *engine) siteAt(ctx context.Context, address hubAddress) *site {
	if i := slices.IndexFunc(e.sites, func(s *site) bool { return s.hub == address }); i >= 0 {
		return e.sites[i]
	}
	e.sites = append(e.sites, e.session.reachHub(ctx, address))
	return e.sites[len(e.sites)-1]
}

func (e *engine) hold(p placed) {
	step := p.step()
	if step == gitops.StepSetup || step == gitops.StepRoot || step == "" {
		return
	}
	h := e.holdings[step]
	if h == nil {
		h = &holding{receipt: &receipt{Step: step}}
		e.holdings[step] = h
	}
	if h.objects = append(h.objects, p); h.Main.Name == "" && gitops.EngineOf(p.data) != "" {
		h.Engine, h.Main, h.Release = gitops.EngineOf(p.data), p.ref(), gitops.ReleaseOf(p.data)
	}
}

func (e *engine) sorted() []*holding {
	var holdings []*holding
	for _, step := range slices.Sorted(maps.Keys(e.holdings)) {
		holdings = append(holdings, e.holdings[step])
	}
	return holdings
}

// objectsOf returns the objects of the setup or the root, in all sites.
func (e *engine) objectsOf(step string) []placed {
	var objects []placed
	for _, s := range e.sites {
		objects = append(objects, slices.DeleteFunc(slices.Clone(s.objects), func(p placed) bool { return p.step() != step })...)
	}
	return objects
}

// decideEngine decides the engine's steps. It follows the decisions on releases, some of which it amends.
func (l *live) decideEngine(ctx context.Context) error {
	e := l.engine
	if e == nil {
		return nil
	}
	if e.given = l.wanted.delivery; e.given != nil {
		if err := e.decideDelivery(ctx); err != nil {
			return err
		}
	}
	var gone []*holding
	for _, h := range e.sorted() {
		i := slices.IndexFunc(l.wanted.result.Units, func(u *render.Unit) bool { return render.AddonStep(u.Key) == h.Step && u.EKS == nil })
		switch h.doneBy = h.Step; {
		case e.given != nil && e.given.Item(h.Step) != nil:
		case i < 0:
			gone = append(gone, h)
		case !l.wanted.result.Units[i].Broken || l.wanted.result.Units[i].Deferred:
			e.takeBack(l.wanted.result.Units[i], h)
		}
	}
	var err error
	l.leaving, err = e.addRemovals(ctx, l.leaving, gone, "no longer in the blueprint", func(id string) bool { return l.wanted.result.Order.Step(id) != nil })
	return err
}

func (e *engine) decideDelivery(ctx context.Context) error {
	items := slices.Clone(e.given.Items)
	if e.given.Root != nil {
		items = append(items, e.given.Root)
	}
	// The checks refuse this plan, which status still reports.
	if e.home.err != nil {
		for _, item := range append(items, &gitops.Item{Step: gitops.StepSetup}) {
			d := upToDate()
			d.trouble = e.home.err.Error()
			e.set(item.Step, d)
		}
		return nil
	}
	if e.idle = e.home.unattended(ctx, e.given.Engine); e.idle {
		e.bare = e.given.Installer == nil && !e.home.serves(e.given.Engine)
		e.notes = append(e.notes, e.notRehearsed())
	}
	if err := e.decideSetup(ctx); err != nil {
		return fmt.Errorf("%s: %w", gitops.StepSetup, err)
	}
	return kube.All(ctx, items, func(ctx context.Context, item *gitops.Item) error {
		decider := e.decideItem
		if item == e.given.Root {
			decider = e.decideRoot
		}
		d, err := decider(ctx, item)
		if err != nil {
			return fmt.Errorf("%s: %w", item.Step, err)
		}
		e.set(item.Step, d)
		return nil
	})
}

func (e *engine) title() string { return gitops.Title(e.given.Engine) }

func (e *engine) notRehearsed() string {
	objects := "Applications"
	if e.given.Engine == blueprint.Flux {
		objects = "sources and releases"
	}
	if e.bare {
		return fmt.Sprintf("No container runs in %s and it does not have %s, so its %s are not validated and its sync is not rehearsed.", e.home, e.title(), objects)
	}
	return fmt.Sprintf("No container runs in %s: the API server validates the %s, but %s's own sync is not rehearsed.", e.home, objects, e.title())
}

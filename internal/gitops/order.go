package gitops

import (
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// installer finds the engine among the add-ons by the kind that it brings, so that any chart of it will do.
func installer(g blueprint.GitOps, result *render.Result) *render.Unit {
	if resolve.HasHub(g) {
		return nil
	}
	definition := "applications.argoproj.io"
	if g.Engine == blueprint.Flux {
		definition = helmReleases
	}
	var found *render.Unit
	for _, u := range result.Units {
		if u.Addon == Addon(g.Engine) {
			return u
		}
		if slices.ContainsFunc(u.All(), func(o *chart.Object) bool { return o.IsCRD() && o.Name == definition }) {
			found = u
		}
	}
	return found
}

// choose returns the units that the engine installs.
func (d *Delivery) choose() []*render.Unit {
	g := d.b.GitOps
	if !g.ManageAddons {
		return nil
	}
	first := d.bootstrap()
	return slices.DeleteFunc(slices.Clone(d.result.Units), func(u *render.Unit) bool {
		return u.EKS != nil || u.Broken || first[render.AddonStep(u.Key)] || first[render.CRDStep(u.Key)] ||
			u.Chart == nil && g.Repository.URL == "" || slices.Contains(g.Direct, u.Addon) || slices.Contains(g.Direct, u.Key)
	})
}

// bootstrap returns the steps that the engine cannot run without, and so cannot carry out.
func (d *Delivery) bootstrap() map[string]bool {
	steps := map[string]bool{}
	var visit func(id string, u *render.Unit)
	visit = func(id string, u *render.Unit) {
		step := d.result.Order.Step(id)
		if step == nil || steps[id] {
			return
		}
		steps[id] = true
		for _, need := range step.Needs {
			if other := d.unitOf(need); !step.Soft[need] || other != nil && reliesOn(u, other) {
				visit(need, other)
			}
		}
	}
	if d.Installer != nil {
		visit(render.AddonStep(d.Installer.Key), d.Installer)
	}
	return steps
}

// reliesOn reports whether a unit would never be ready without another that it only prefers to follow.
func reliesOn(u, other *render.Unit) bool {
	return other.Has(catalog.Core) || other.Has(catalog.VolumeDriver) ||
		other.Has(catalog.BalancerController) && slices.ContainsFunc(u.Objects, func(o *chart.Object) bool { return kube.WantsBalancer(o.Data) })
}

func (d *Delivery) unitOf(step string) *render.Unit {
	for _, u := range d.result.Units {
		if step == render.AddonStep(u.Key) || step == render.CRDStep(u.Key) {
			return u
		}
	}
	return nil
}

// order puts the engine before its items, and then keeps every edge of the render that still fits.
func (d *Delivery) order() {
	d.Order = &graph.Graph{}
	for _, s := range d.result.Order.Steps() {
		if d.stepFor(s.ID) == s.ID {
			d.add(s.ID, s.Addon)
		}
	}
	setup := d.add(StepSetup, "")
	if d.Installer != nil {
		setup.Need(render.AddonStep(d.Installer.Key), "it is the GitOps engine")
	}
	gate, why := StepSetup, "the GitOps engine installs it"
	if d.Root != nil {
		d.add(StepRoot, "").Need(gate, why)
		gate, why = StepRoot, "it comes from the repository"
	}
	for _, item := range d.Items {
		if item.Unit == nil {
			d.addWorkload(item)
		}
		d.Order.Step(item.Step).Need(gate, why)
	}
	for _, soft := range []bool{false, true} {
		for _, s := range d.result.Order.Steps() {
			for _, need := range s.Needs {
				if s.Soft[need] == soft && d.Order.Step(s.ID) != nil {
					d.keep(s, need)
				}
			}
		}
	}
	for _, item := range d.Items {
		if item.Unit == nil {
			for _, u := range d.result.Units {
				d.Order.Step(item.Step).Need(render.AddonStep(u.Key), "workloads follow the add-ons")
			}
		}
	}
	if d.Root != nil {
		d.holdRoot()
	}
	d.waves()
	d.putUnawaitedLast()
}

func (d *Delivery) add(id, addon string) *graph.Step {
	step := &graph.Step{Step: plan.Step{ID: id, Addon: addon, Action: plan.None}}
	d.Order.Add(step)
	return step
}

// addWorkload gives a workload's namespace a step, as an add-on's has, unless an add-on renders it.
func (d *Delivery) addWorkload(item *Item) {
	step, a := d.add(item.Step, ""), d.workload(item)
	rendered := slices.ContainsFunc(d.result.Units, func(u *render.Unit) bool {
		return slices.ContainsFunc(u.Objects, func(o *chart.Object) bool { return o.Ref == kube.Core("Namespace", "", a.Namespace) })
	})
	if rendered || a.Server != "" || a.Namespace == "" || render.SystemNamespace(a.Namespace) {
		return
	}
	id := render.NamespaceStep(a.Namespace)
	if d.Order.Step(id) == nil {
		d.add(id, "")
		d.Namespaces = append(d.Namespaces, render.Namespace{Name: a.Namespace})
	}
	step.Need(id, "a namespace goes before its contents")
}

// stepFor returns the step that does a step's work. The engine applies a chart's crds/ together with its templates.
func (d *Delivery) stepFor(id string) string {
	if u := d.unitOf(id); u != nil && d.Item(render.AddonStep(u.Key)) != nil {
		return render.AddonStep(u.Key)
	}
	return id
}

func (d *Delivery) keep(s *graph.Step, need string) {
	if id := d.stepFor(need); d.Order.Prefer(s.ID, id, s.Why[need]) && !s.Soft[need] {
		delete(d.Order.Step(s.ID).Soft, id)
	}
}

// holdRoot makes the root wait for what Slipway does for the items, since the engine starts on all of them at once.
func (d *Delivery) holdRoot() {
	for _, item := range d.Items {
		for _, need := range d.Order.Step(item.Step).Needs {
			if d.Item(need) == nil && need != StepRoot {
				d.Order.Prefer(StepRoot, need, "the repository's "+item.Name+" needs it")
			}
		}
	}
}

// waves gives each item the wave after those that it follows, directly or through steps of Slipway's.
func (d *Delivery) waves() {
	// Every edge was added by Prefer, or leads to a step that nothing needs.
	steps, _ := d.Order.Sorted()
	before := map[*Item]map[string]bool{}
	for _, step := range steps {
		item := d.Item(step.ID)
		if item == nil {
			continue
		}
		before[item] = d.Order.Closure(step.Needs...)
		earlier := slices.DeleteFunc(slices.Clone(d.Items), func(other *Item) bool { return !before[item][other.Step] })
		for _, other := range earlier {
			item.wave = max(item.wave, other.wave+1)
			if !slices.ContainsFunc(earlier, func(between *Item) bool { return before[between][other.Step] }) {
				item.after = append(item.after, other)
			}
		}
	}
}

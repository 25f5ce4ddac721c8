package delivery

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/plan"
)

// Object is one of an engine's objects, with the cluster that it is in.
type Object struct {
	Hub  connect.Hub
	Data gitops.Object
}

func (o Object) ref() kube.Ref { return kube.RefOf(o.Data) }
func (o Object) step() string  { return gitops.Annotation(o.Data, gitops.StepAnnotation) }

func (o Object) String() string {
	if o.Hub.Local() {
		return o.ref().String()
	}
	return o.ref().String() + " in " + o.Hub.String()
}

func in(hub connect.Hub, objects ...gitops.Object) []Object {
	var list []Object
	for _, object := range objects {
		list = append(list, Object{hub, object})
	}
	return list
}

func local(ref kube.Ref) Object { return Object{Data: kube.Stub(ref, nil)} }

func where(objects []Object, keep func(Object) bool) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !keep(o) })
}

func without(objects, others []Object) []Object {
	return where(objects, func(o Object) bool { return find(others, o.Hub, o.ref()) == nil })
}

func find(objects []Object, hub connect.Hub, ref kube.Ref) gitops.Object {
	for _, o := range objects {
		if o.Hub == hub && o.ref().ID() == ref.ID() {
			return o.Data
		}
	}
	return nil
}

func removed(objects []Object) []plan.Change {
	var changes []plan.Change
	for _, o := range objects {
		changes = append(changes, plan.Change{Object: o.String(), From: o.ref().APIVersion})
	}
	return changes
}

// App is an add-on or workload that an engine has been given. The zero one is what it has of a new item.
type App struct {
	ID graph.ID
	// Receipt is made up from the objects if the engine got them from a commit alone.
	Receipt Receipt
	Objects []Object
}

func (a App) exists() bool { return a.Receipt.Step != "" }

// addon returns the add-on's name, or "" for a workload.
func (a App) addon() string {
	if a.ID.Kind != graph.Addon {
		return ""
	}
	name, _, _ := strings.Cut(a.ID.Key, "/")
	return name
}

func (a App) engine() gitops.Engine { return gitops.EngineNamed(a.Receipt.Engine) }

// installers returns the Application, HelmRelease or Kustomization. There are two while it moves.
func (a App) installers() []Object {
	return where(a.Objects, func(o Object) bool { return gitops.Installs(o.ref()) })
}

func (o Object) installsElsewhere() bool { return gitops.Elsewhere(o.Data, !o.Hub.Local()) }

// refs returns all that the app may have in the cluster.
func (a App) refs() []kube.Ref {
	refs := a.Receipt.Objects
	for _, o := range a.installers() {
		if !o.installsElsewhere() {
			refs = kube.Union(refs, gitops.Inventory(o.Data))
		}
	}
	return refs
}

func (a App) holder() cluster.Holder {
	return cluster.Holder{Step: a.ID, Main: a.Receipt.Main, Release: a.Receipt.Release, Borrowed: a.Receipt.Borrowed}
}

func (a App) owns(live map[string]any) bool { return a.holder().Owns(live) }

// keys returns the Secrets and ConfigMaps in which Argo CD leaves generated values. objects are those that may name a PVC.
func (a App) keys(objects []*chart.Object) release.Keys {
	keys := release.Keys{Objects: objects}
	_, keys.Release, _ = strings.Cut(a.Receipt.Release, "/")
	for _, ref := range a.refs() {
		for field := range a.Receipt.Generated {
			if (ref.Is("", "Secret") || ref.Is("", "ConfigMap")) && strings.HasPrefix(field, ref.ID()+"/") {
				keys.IDs = append(keys.IDs, ref.ID())
			}
		}
	}
	return keys
}

// Inventory is what engines have of a blueprint's, wherever that is. Its methods make no request.
type Inventory struct {
	// Hubs has the cluster itself, and each hub that it is or was in. It is empty if there never was an engine.
	Hubs []connect.Hub
	// Home is the blueprint's choice among them, and Unreachable says why that cannot be asked.
	Home        connect.Hub
	Unreachable error
	// Objects are all that have the blueprint's marks. Setups are the receipts of the setup, one for each hub.
	Objects []Object
	Setups  []Receipt
	// Apps are sorted by step.
	Apps  []App
	Notes []string
}

// Holders returns all that direct delivery must know of the apps.
func (inv Inventory) Holders(request desired.Request) []cluster.Holder {
	var holders []cluster.Holder
	for _, app := range inv.Apps {
		h := app.holder()
		h.Objects, h.Unmanaged = app.refs(), request.Unmanaged(app.addon())
		holders = append(holders, h)
	}
	return holders
}

func (inv Inventory) app(id graph.ID) App {
	if i := slices.IndexFunc(inv.Apps, func(a App) bool { return a.ID == id }); i >= 0 {
		return inv.Apps[i]
	}
	return App{}
}

// live returns what the engine had at home under a wanted object's name, or nil.
func (inv Inventory) live(want gitops.Object) gitops.Object {
	return find(inv.Objects, inv.Home, kube.RefOf(want))
}

func (inv Inventory) objectsOf(step graph.ID) []Object {
	return where(inv.Objects, func(o Object) bool { return o.step() == step.String() })
}

// formerRoots returns the roots, with their sources, that a delivery does not have. That may be nil.
func (inv Inventory) formerRoots(d *gitops.Delivery) []Object {
	if d == nil || d.Root == nil {
		return inv.objectsOf(gitops.RootStep())
	}
	return without(inv.objectsOf(gitops.RootStep()), in(inv.Home, d.Root.Objects...))
}

// appsOf groups receipts and objects by their step.
func appsOf(receipts []Receipt, objects []Object) []App {
	apps := map[string]App{}
	for _, r := range receipts {
		apps[r.Step] = App{Receipt: r}
	}
	for _, o := range objects {
		app := apps[o.step()]
		app.Objects = append(app.Objects, o)
		if app.Receipt.Main.Name == "" && gitops.Installs(o.ref()) {
			app.Receipt.Engine = gitops.EngineOf(o.ref()).Traits().Name
			app.Receipt.Main, app.Receipt.Release = o.ref(), gitops.ReleaseOf(o.Data)
		}
		apps[o.step()] = app
	}
	var sorted []App
	for _, step := range slices.Sorted(maps.Keys(apps)) {
		app := apps[step]
		app.ID, app.Receipt.Step = graph.ParseID(step), step
		if step != "" && app.ID.Kind != graph.GitOps {
			sorted = append(sorted, app)
		}
	}
	return sorted
}

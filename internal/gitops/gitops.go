// Package gitops turns a rendered blueprint into the objects that make Argo CD or Flux install it.
// It decides nothing about an add-on: chart, version, namespace, values and order are those of direct mode.
package gitops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// SetupStep gives the engine its project, its credentials and, in a hub, this cluster.
func SetupStep() graph.ID { return graph.GitOps.ID("setup") }

// RootStep applies the object that leads the engine to the repository.
func RootStep() graph.ID { return graph.GitOps.ID("root") }

// HubRoleKey names the role that a hub's Argo CD assumes. No add-on can have this key.
const HubRoleKey = "gitops/hub/argocd"

// Item is one thing that the engine installs: an add-on, a workload, or the root that holds the others.
type Item struct {
	Step graph.ID
	// Name is that of its objects.
	Name string
	// Unit is nil for a workload and for the root.
	Unit     *render.Unit
	Position diag.Position
	// Objects are its sources, and last its Application, HelmRelease or Kustomization.
	Objects []Object
	// Manual is set when people start its syncs.
	Manual bool
	// Generated are the fields that differ between two renders. It is empty under Flux, which renders a chart only when it changes.
	Generated []Generated

	wave int
	// values are an add-on's, as the engine's Helm needs them.
	values map[string]any
	// allNulls are values that also repeat the null defaults which have no effect, and equivalent is the Application with those.
	allNulls, equivalent map[string]any
	// after are the add-ons of the engine's that go directly before it.
	after []*Item
	// chart is set when the repository carries the chart.
	chart *chart.Chart
	// ignored are the fields that the engine must leave as they are.
	ignored []rule
}

// Main returns the item's Application, HelmRelease or Kustomization.
func (i *Item) Main() Object { return i.Objects[len(i.Objects)-1] }

// Addon returns the name of the item's add-on, or "".
func (i *Item) Addon() string {
	if i.Unit == nil {
		return ""
	}
	return i.Unit.Addon
}

// Delivery is all that the engine is given for one blueprint.
type Delivery struct {
	Engine Engine
	// Namespace is where the engine reads its objects.
	Namespace string
	// Installer is the add-on that is the engine. It is nil if the engine is in a hub, or is someone else's.
	Installer *render.Unit
	// Setup is applied by Slipway, since it holds credentials or is needed to read the repository.
	Setup []Object
	// Items are the add-ons that the engine installs, and then the workloads.
	Items []*Item
	// Root is nil unless a repository carries the items.
	Root *Item
	// Namespaces are those that only workloads need. Order has a step for each.
	Namespaces []render.Namespace
	// Order is the render's, with the engine before all that it installs.
	Order *graph.Graph

	b      *blueprint.Blueprint
	result *render.Result
	screen screen
	// authorities returns the certificates that a chart repository is trusted by, if the blueprint names any.
	authorities func(repository string) []byte
}

// Item returns the item of a step, or nil if the engine has no part in that step.
func (d *Delivery) Item(step graph.ID) *Item {
	if i := slices.IndexFunc(d.Items, func(item *Item) bool { return item.Step == step }); i >= 0 {
		return d.Items[i]
	}
	return nil
}

// Build returns the delivery of an expanded blueprint that names an engine, and what stands in its way.
// secrets holds the value of each of its secrets.
func Build(ctx context.Context, b *blueprint.Blueprint, result *render.Result, secrets map[string]string, authorities func(repository string) []byte) (*Delivery, diag.Findings) {
	d := &Delivery{Engine: EngineNamed(b.GitOps.Engine), Namespace: Namespace(b.GitOps), b: b, result: result, screen: newScreen(b, secrets), authorities: authorities}
	d.Installer = d.findInstaller()
	if d.Installer != nil {
		d.Namespace = d.Installer.Namespace
	}
	var findings diag.Findings
	for _, u := range d.choose() {
		item := &Item{Step: u.Step(), Name: d.name(u.Key), Unit: u, Position: u.Position, chart: carried(u)}
		item.values, item.ignored = u.Values.Map, ignoreRules(u)
		findings = slices.Concat(findings, d.Engine.prepare(ctx, d, item), item.withhold(ctx, d.screen))
		d.Items = append(d.Items, item)
	}
	for _, name := range slices.Sorted(maps.Keys(b.GitOps.Applications)) {
		a := b.GitOps.Applications[name]
		d.Items = append(d.Items, &Item{Step: graph.Application.ID(name), Name: d.name(name), Position: b.Position("gitops", "applications", name), Manual: a.Manual})
	}
	if b.GitOps.Repository.URL != "" && len(d.Items) > 0 {
		d.Root = &Item{Step: RootStep(), Name: d.ownName("root"), Position: b.Position("gitops", "repository")}
	}
	d.order()
	return d, slices.Concat(findings, d.Engine.build(d), d.check())
}

// name gives the clusters of a hub names of their own.
func (d *Delivery) name(key string) string {
	if resolve.HasHub(d.b.GitOps) {
		key = d.b.Name + "-" + key
	}
	return objectName(key)
}

// ownName keeps apart the objects of blueprints that share a cluster or a hub.
func (d *Delivery) ownName(what string) string {
	return objectName(strings.Join(slices.Compact([]string{d.b.Name, d.b.Owner}), "-") + "-" + what)
}

// workload returns what the blueprint says about an item that is not an add-on, with its defaults.
// Flux would move every object of a Kustomization into its namespace, so there it has none by default.
func (d *Delivery) workload(item *Item) blueprint.Application {
	name := item.Step.Key
	a := d.b.GitOps.Applications[name]
	a.Path = cmp.Or(a.Path, ".")
	if a.Type == "helm" || !d.Engine.Traits().UsesHelm {
		a.Namespace = cmp.Or(a.Namespace, name)
	}
	if a.Type == "helm" {
		a.Release = cmp.Or(a.Release, name)
	}
	a.URL = catalog.CurrentRepository(a.URL)
	if listed := d.chartRepository(a.URL); a.Chart != "" && a.Token == "" {
		a.Username, a.Token = listed.Username, listed.Token
	}
	return a
}

// chartRepository returns a chart repository with the login that the blueprint lists for it.
func (d *Delivery) chartRepository(address string) blueprint.Repository {
	listed := resolve.RepositoryFor(d.b.Repositories, address)
	return blueprint.Repository{URL: address, Username: listed.Username, Token: listed.Password}
}

// published returns the address of the chart repository that an item comes from, or "" for Git.
func (d *Delivery) published(item *Item) string {
	switch {
	case item.Unit != nil && item.chart == nil:
		return item.Unit.Chart.Repository
	case item.Unit == nil && d.workload(item).Chart != "":
		return d.workload(item).URL
	}
	return ""
}

// carried returns the chart of a unit that has none in a chart repository.
func carried(u *render.Unit) *chart.Chart {
	switch {
	case u.Chart == nil:
		// Named after their objects, the files of the others stay as they are when one comes or goes.
		var files []chart.File
		for _, o := range u.All() {
			files = append(files, chart.File{Name: fileName(o.Ref), Data: []byte(strings.TrimSpace(o.Text) + "\n")})
		}
		return chart.Generated(u.Release, files)
	case u.Chart.Path != "":
		return u.Input.Chart
	}
	return nil
}

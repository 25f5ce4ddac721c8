package resolve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// addon is an enabled add-on as the blueprint and the catalog describe it.
type addon struct {
	name    string
	user    blueprint.Addon
	entry   *catalog.Entry
	options map[string]any
}

// part is one enabled component, with what it inherits from its add-on.
type part struct {
	// name is empty for an add-on's only part.
	name    string
	catalog catalog.Part
	user    blueprint.Addon
	layers  []blueprint.Layer
	// path is where the blueprint describes it.
	path []string
}

// manifestsPart is the component that holds the plain objects of an add-on that also installs something else.
const manifestsPart = "manifests"

func (a addon) key(part string) string {
	if part == "" {
		return a.name
	}
	return a.name + "/" + part
}

func (a addon) known() []catalog.Component {
	if a.entry == nil {
		return nil
	}
	return a.entry.Parts()
}

// on reports whether a component is installed.
func (a addon) on(name string) bool {
	user, listed := a.user.Components[name]
	if listed {
		return !user.Off()
	}
	return slices.ContainsFunc(a.known(), func(c catalog.Component) bool { return c.Name == name && !c.Disabled })
}

func (r *resolver) parts(a addon) []part {
	var parts []part
	var names []string
	for _, c := range a.known() {
		names = append(names, c.Name)
		if a.on(c.Name) {
			parts = append(parts, part{name: c.Name, catalog: c.Part})
		}
	}
	if a.entry == nil && (a.user.Chart != "" || a.user.EKS || len(a.user.Components) == 0) {
		parts = append(parts, part{})
	}
	for _, name := range slices.Sorted(maps.Keys(a.user.Components)) {
		switch user := a.user.Components[name]; {
		case slices.Contains(names, name):
		case user.Chart != "" || user.EKS || len(user.Manifests) > 0:
			parts = append(parts, part{name: name})
		case !user.Off() || a.entry != nil:
			fix := "give it a chart, manifests or eks: true"
			if a.entry != nil && len(a.entry.Components) > 0 {
				fix = suggest.Fix(name, names)
			}
			r.fail(at(a.key(name)), fix, "%s has no component %q", a.name, name)
		}
	}
	for i := range parts {
		p := &parts[i]
		p.user, p.path = a.user.Components[p.name], at(a.key(p.name))
		p.layers = p.user.Layers()
		if len(p.user.Options) > 0 {
			r.fail(at(a.key(p.name), "options"), "move them up to the add-on", "options belong to the whole add-on")
		}
	}
	r.inherit(a, parts)
	for i := range parts {
		if Unwired(parts[i].user) {
			parts[i].unwire()
		}
	}
	return r.withManifests(a, parts)
}

// inherit hands the add-on's own fields to its parts. Those that describe one chart go to its main part.
func (r *resolver) inherit(a addon, parts []part) {
	var main []*part
	for i := range parts {
		p := &parts[i]
		u := &p.user
		u.Namespace, u.Timeout = cmp.Or(u.Namespace, a.user.Namespace), cmp.Or(u.Timeout, a.user.Timeout)
		u.Defaults = cmp.Or(u.Defaults, a.user.Defaults)
		u.Needs, u.Wiring = slices.Concat(a.user.Needs, u.Needs), cmp.Or(u.Wiring, a.user.Wiring)
		// A chart that the user put among the catalog's does not share their version.
		if p.name == "" || p.installs() && !u.Local() && (u.Chart == "" || a.entry == nil) {
			u.Version, u.Repository = cmp.Or(u.Version, a.user.Version), cmp.Or(u.Repository, a.user.Repository)
		}
		if p.installs() || p.name == "" {
			main = append(main, p)
		}
	}
	if len(main) > 0 && (len(main) == 1 || main[0].name == "") {
		p := main[0]
		u := &p.user
		u.Chart, u.Release, u.EKS = cmp.Or(u.Chart, a.user.Chart), cmp.Or(u.Release, a.user.Release), u.EKS || a.user.EKS
		u.Identity = cmp.Or(u.Identity, a.user.Identity)
		p.layers = slices.Concat(a.user.Layers(), p.layers)
		return
	}
	u := a.user
	for field, set := range map[string]bool{"chart": u.Chart != "", "release": u.Release != "", "eks": u.EKS, "identity": u.Identity != nil, "values": len(u.Layers()) > 0} {
		if set && len(parts) > 0 {
			r.fail(at(a.name, field), "move it under components."+parts[len(parts)-1].name+", or the component that it is for",
				"%s has several components, so it is not clear which one %s is for", a.name, field)
		}
	}
}

// withManifests gives the user's plain objects a part, which comes after the rest of the add-on.
func (r *resolver) withManifests(a addon, parts []part) []part {
	for _, p := range parts {
		if p.name != "" && len(p.user.Manifests) > 0 && (p.installs() || len(p.catalog.Manifests) > 0) {
			r.fail(append(p.path, "manifests"), "move manifests up to the add-on, or into a component of their own", "a component installs one thing")
		}
	}
	switch {
	case len(a.user.Manifests) == 0:
		return parts
	case len(parts) == 1 && parts[0].name == "" && !parts[0].installs() && a.entry == nil:
		parts[0].user.Manifests = a.user.Manifests
		return parts
	}
	extra := part{name: manifestsPart, path: at(a.name, "manifests"), user: blueprint.Addon{
		Manifests: a.user.Manifests, Namespace: a.user.Namespace, Timeout: a.user.Timeout, Needs: slices.Clone(a.user.Needs),
	}}
	for _, p := range parts {
		extra.user.Namespace = cmp.Or(extra.user.Namespace, p.user.Namespace, p.catalog.Namespace)
		extra.catalog.Needs = append(extra.catalog.Needs, a.name+"/"+p.name)
	}
	return append(parts, extra)
}

func (p part) installs() bool {
	return p.catalog.Chart != nil || p.catalog.EKS != nil || p.user.Chart != "" || p.user.EKS
}

func (p part) isManaged() bool { return p.user.EKS || p.catalog.EKS != nil && p.user.Chart == "" }

// unwire leaves of the catalog's part only what does not change its objects.
func (p *part) unwire() {
	known := &p.catalog
	known.Wiring, known.NamespaceLabels, known.After, known.Needs = nil, nil, slices.Concat(known.After, known.Needs), nil
	if p.user.Identity == nil {
		known.Identity = nil
	}
	if known.Chart != nil {
		known.Chart = new(*known.Chart)
		known.Chart.Fits = "*"
	}
}

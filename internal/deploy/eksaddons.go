package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// leavingAddon is an EKS add-on of ours that is to go. EKS deletes either all of an add-on's objects, CRDs
// included, or none. So where there may be data it deletes none, and the rest go through the guard.
type leavingAddon struct {
	cloud.InstalledAddon
	// purge is set if it has no data, so that EKS can do the deleting.
	purge bool
	// objects are those that are known to be its own, and unsure is the data that may be.
	objects, unsure []kube.Ref
	// heirs are the keys of the units that render some of the same objects, or take its place.
	heirs map[string]bool
}

func (a *leavingAddon) objectsStep() string { return "objects/" + a.Name }

// observeLeavingAddons finds the owner's EKS add-ons that no unit asks for.
func (l *live) observeLeavingAddons(ctx context.Context, installed []cloud.InstalledAddon, units []*render.Unit) error {
	for _, a := range installed {
		wanted := slices.ContainsFunc(units, func(u *render.Unit) bool { return u.EKS != nil && u.EKS.Name == a.Name })
		if wanted || a.Owner != l.session.base.Owner || l.session.unmanaged(a.Addon) {
			continue
		}
		leaving := &leavingAddon{InstalledAddon: a, heirs: map[string]bool{}}
		l.leavingAddons = append(l.leavingAddons, leaving)
		if a.Stays {
			continue
		}
		if err := l.inspect(ctx, leaving, installed); err != nil {
			return fmt.Errorf("the EKS add-on %s: %w", a.Name, err)
		}
	}
	return nil
}

// inspect finds an add-on's objects. EKS marks what it applies, but not for which add-on.
func (l *live) inspect(ctx context.Context, a *leavingAddon, installed []cloud.InstalledAddon) error {
	crds, err := l.client.List(ctx, kube.CRD(""), kube.Query{MetadataOnly: true})
	if err != nil {
		return err
	}
	for _, crd := range kube.RefsOf(slices.DeleteFunc(crds, notByEKS)) {
		_, group, _ := strings.Cut(crd.Name, ".")
		kind, _ := l.client.KindOfCRD(crd.Name)
		brings := func(other cloud.InstalledAddon) bool {
			return l.session.catalog.EKSBrings(other.Name, group, kind.Kind)
		}
		switch {
		case brings(a.InstalledAddon):
			a.objects = append(a.objects, crd)
		case !slices.ContainsFunc(installed, brings) && !ofControlPlane(group):
			a.unsure = append(a.unsure, crd)
		}
	}
	kinds := addonKinds(a.Namespace)
	objects, err := l.client.ListAll(ctx, kinds, kube.Query{})
	if err != nil {
		return err
	}
	alone := !render.SystemNamespace(a.Namespace) && !slices.ContainsFunc(installed, func(other cloud.InstalledAddon) bool {
		return other.Name != a.Name && other.Namespace == a.Namespace
	})
	// EKS may delete a namespace that it made, and with that whatever is in it.
	holdsData := slices.ContainsFunc(objects, func(object map[string]any) bool {
		ref := kube.RefOf(object)
		return (ref.IsData() || ref.Is("apps", "StatefulSet")) && (alone || !notByEKS(object))
	})
	a.purge = len(a.objects)+len(a.unsure) == 0 && !holdsData
	if alone && !a.purge {
		contents, err := l.client.Contents(ctx, a.Namespace)
		if err != nil {
			return err
		}
		a.objects = append(a.objects, kube.RefsOf(slices.DeleteFunc(contents, notByEKS))...)
	}
	objects = slices.DeleteFunc(objects, func(object map[string]any) bool { return notByEKS(object) && !blank(object) })
	a.objects = union(a.objects, objectsOfAddon(a.InstalledAddon, alone, objects))
	return nil
}

// inheritedFrom returns the leaving EKS add-on whose object a unit renders too, or nil.
func (l *live) inheritedFrom(u *render.Unit, existing map[string]any) *leavingAddon {
	if existing == nil || notByEKS(existing) && !blank(existing) {
		return nil
	}
	ref := kube.RefOf(existing)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.leavingAddons {
		if a.Addon == u.Addon || among(ref, a.objects) {
			a.heirs[u.Key], a.objects = true, union(a.objects, []kube.Ref{ref})
			return a
		}
	}
	return nil
}

// remakes reports whether a live object goes with an EKS add-on before a unit is installed. A chart's selectors
// are seldom EKS's, so only data and what the cluster cannot do without are taken over in place.
func (l *live) remakes(u *render.Unit, existing map[string]any) bool {
	a := l.inheritedFrom(u, existing)
	return a != nil && !a.Stays && !kube.RefOf(existing).IsData() && release.Of(existing) == ""
}

// purgeable names the leaving add-ons whose objects EKS may delete.
func (l *live) purgeable() []string {
	var names []string
	for _, a := range l.leavingAddons {
		if a.purge {
			names = append(names, a.Name)
		}
	}
	return names
}

// addonRemovals returns the removals of the objects that EKS will leave, of those add-ons that a plan deletes.
func (l *live) addonRemovals(ctx context.Context, steps *graph.Graph) ([]removal, error) {
	var removals []removal
	for _, a := range l.leavingAddons {
		step := steps.Step(cloud.AddonRemovalStep(a.Name))
		if a.Stays || a.purge || step == nil || step.Action != plan.Delete {
			continue
		}
		r := removal{decision: decide(plan.Delete, "EKS would delete the add-on's data too, so Slipway deletes the rest"), note: release.Note{Addon: a.Addon}}
		r.ID, r.Addon = a.objectsStep(), a.Addon
		r.deletion = kube.Deletion{
			Refs: a.objects,
			Belongs: func(live map[string]any) bool {
				return blank(live) || !notByEKS(live) && (kube.RefOf(live).IsData() || release.Of(live) == "")
			},
			Spare: func(live map[string]any) bool { return kube.RefOf(live).IsData() },
		}
		r.Run = bounded(defaultTimeout, func(ctx context.Context, report graph.Report) error {
			return l.releases.Guard().Remove(ctx, r.deletion, report)
		})
		if err := l.describe(ctx, r); err != nil {
			return nil, err
		}
		l.keep(a.unsure...)
		removals = append(removals, r)
	}
	return removals, nil
}

// orderHeirs has what takes an EKS add-on's place wait until that has gone.
func (w *work) orderHeirs() {
	for _, a := range w.leavingAddons {
		removal := w.graph.Step(cloud.AddonRemovalStep(a.Name))
		if removal == nil {
			continue
		}
		w.need(removal, a.objectsStep(), "only the add-on tells a later run to look for its objects")
		for _, key := range slices.Sorted(maps.Keys(a.heirs)) {
			for _, id := range []string{render.CRDStep(key), render.AddonStep(key)} {
				if step := w.graph.Step(id); step != nil {
					step.Need(removal.ID, "the EKS add-on makes way")
				}
			}
		}
	}
}

// inherits reports whether a unit's EKS add-on will meet objects of ours: those of its chart, or the CRDs that this left.
func (l *live) inherits(u *render.Unit) bool {
	if h := l.historyOf(u); h.Last().Owner == l.releases.Owner {
		return true
	}
	for name, crd := range l.crds {
		_, group, _ := strings.Cut(name, ".")
		if kube.OwnerOf(crd) == l.releases.Owner && slices.Contains(u.Part.Provides, group) {
			return true
		}
	}
	return false
}

// postponeAddonRemovals leaves the removal of EKS add-ons to a run that can look at their objects.
func (w *work) postponeAddonRemovals() {
	for _, a := range w.aws.InstalledAddons() {
		if step := w.graph.Step(cloud.AddonRemovalStep(a.Name)); step != nil && step.Action == plan.Delete {
			step.Run = func(context.Context, graph.Report) error {
				return fmt.Errorf("the cluster could not be asked what data the add-on %s has; run up again", a.Name)
			}
		}
	}
}

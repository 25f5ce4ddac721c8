package hazard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// mostRemoved is how many add-ons and teams may go in one run without consent.
const mostRemoved = 2

// outline is as much of a whole add-on as tells whether another is the same under a new name.
type outline struct {
	team   bool
	source string
	duties []catalog.Duty
	// objects are all that it has, and manifest those that a release's record lists.
	objects, manifest []kube.Ref
}

// removals returns a hazard if many add-ons go that nothing takes the place of.
func removals(run Run) []plan.Hazard {
	leaving, arriving := outlinesLeaving(run), outlinesArriving(run.Units)
	var gone []string
	for _, name := range slices.Sorted(maps.Keys(leaving)) {
		// Each new add-on excuses one, but for those whose very objects it takes.
		i := slices.IndexFunc(arriving, leaving[name].resembles)
		switch {
		case slices.ContainsFunc(run.Units, leaving[name].movesInto):
		case i >= 0:
			arriving = slices.Delete(arriving, i, i+1)
		default:
			gone = append(gone, name)
		}
	}
	if len(gone) <= mostRemoved {
		return nil
	}
	return []plan.Hazard{{
		Kind: plan.Removal, Message: fmt.Sprintf("%d add-ons or teams are removed in one run: %s", len(gone), all(gone)), Objects: gone,
		Fix: fmt.Sprintf("see whether the blueprint has lost some lines, or remove no more than %d at a time", mostRemoved),
	}}
}

// outlinesLeaving returns, by name, the add-ons that the blueprint listed and of which nothing stays.
func outlinesLeaving(run Run) map[string]outline {
	leaving := map[string]outline{}
	for _, l := range run.Losses {
		if l.Pruned || l.Implied || slices.ContainsFunc(run.Units, func(u Unit) bool { return u.Addon == l.Addon }) {
			continue
		}
		o := leaving[l.Addon]
		leaving[l.Addon] = outline{team: l.Team, source: l.Source, duties: slices.Concat(o.duties, dutiesOfLoss(l)), objects: slices.Concat(o.objects, l.Objects)}
	}
	return leaving
}

// outlinesArriving returns the add-ons that are new as a whole.
func outlinesArriving(units []Unit) []outline {
	byAddon := map[string]outline{}
	for _, u := range units {
		o := byAddon[u.Addon]
		listed := slices.DeleteFunc(slices.Clone(u.Objects), func(object *chart.Object) bool { return object.Hook != nil })
		byAddon[u.Addon] = outline{
			team: u.Team, source: u.Source, duties: slices.Concat(o.duties, u.Duties, dutiesOfObjects(u.Objects)),
			objects: slices.Concat(o.objects, chart.Refs(u.Objects)), manifest: slices.Concat(o.manifest, chart.Refs(listed)),
		}
	}
	for _, u := range units {
		if u.Action != plan.Create && u.Action != plan.Adopt && !u.Begun {
			delete(byAddon, u.Addon)
		}
	}
	var outlines []outline
	for _, name := range slices.Sorted(maps.Keys(byAddon)) {
		outlines = append(outlines, byAddon[name])
	}
	return outlines
}

// movesInto reports whether a unit takes over some of the add-on's objects. Many charts may ship one CRD.
func (o outline) movesInto(u Unit) bool {
	return slices.ContainsFunc(u.Objects, func(object *chart.Object) bool {
		return !object.IsCRD() && !object.Is("", "Namespace") && object.In(o.objects)
	})
}

// resembles reports whether a new add-on does the same work, or has the same objects but for their names.
func (o outline) resembles(next outline) bool {
	switch {
	case o.team != next.team:
		return false
	case o.source != "" || next.source != "":
		return o.source == next.source
	case slices.ContainsFunc(o.duties, func(duty catalog.Duty) bool { return slices.Contains(next.duties, duty) }):
		return true
	}
	had := o.kinds(o.objects)
	return (o.team || len(had) > 0) && (slices.Equal(had, o.kinds(next.objects)) || slices.Equal(had, o.kinds(next.manifest)))
}

// kinds lists the kind of each object. A team that is renamed keeps its namespaces, while an add-on's follows its name.
func (o outline) kinds(refs []kube.Ref) []string {
	var kinds []string
	for _, ref := range refs {
		switch {
		case ref.IsCRD():
		case o.team:
			kinds = append(kinds, ref.Kind+" "+ref.Namespace)
		default:
			kinds = append(kinds, ref.Kind)
		}
	}
	return slices.Sorted(slices.Values(kinds))
}

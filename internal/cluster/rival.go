package cluster

import (
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// rival returns the file of another blueprint with the same owner, if the notes of that owner's releases show one.
// A file can be renamed and its add-ons can be replaced, but all of that at once is two blueprints.
func rival(source string, listed []string, installed []release.Note) string {
	ours := func(note release.Note) bool {
		return note.Source == "" || note.Source == source || slices.Contains(listed, note.Addon)
	}
	if source == "" || len(listed) == 0 || len(installed) == 0 || slices.ContainsFunc(installed, ours) {
		return ""
	}
	return installed[0].Source
}

// checkRivals refuses removals that would strip another blueprint with the same owner.
func (d Decisions) checkRivals(state *desired.State) diag.Findings {
	b := state.Base
	if b.Cluster.Managed() {
		return nil
	}
	listed := slices.Collect(maps.Keys(b.Addons))
	for name := range b.Teams {
		listed = append(listed, resolve.TeamAddon(name))
	}
	at := b.Position("owner")
	var notes []release.Note
	for _, r := range d.Removals {
		notes = append(notes, r.Note)
		if r.Note.MadeCluster {
			return diag.Findings{diag.Errorf(diag.NotOwned, at, "the blueprint that made this cluster has the owner %q too, so this one would remove its add-on %s", b.Owner, r.Note.Addon).
				WithFix(desired.OwnOwner, b.Owner)}
		}
	}
	if other := rival(state.File, listed, notes); other != "" && !slices.ContainsFunc(d.Steps, d.carriesOn) {
		return diag.Findings{diag.Errorf(diag.NotOwned, at, "%s has the owner %q too, so this blueprint would remove all of its add-ons", other, b.Owner).
			WithFix(desired.OwnOwner+"; or, if it takes that file's place, remove the old add-ons with one up and add the new ones with the next", b.Owner)}
	}
	return nil
}

// carriesOn reports whether something that the owner has installed lives on in a step's add-on.
func (d Decisions) carriesOn(step *Step) bool {
	inherits := slices.ContainsFunc(d.Removals, func(r Removal) bool { return slices.Contains(step.givers(), r.Release) })
	return step.ID.Kind == graph.Addon && (step.Action != plan.Create && step.Action != plan.Adopt || inherits)
}

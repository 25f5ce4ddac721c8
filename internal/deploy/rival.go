package deploy

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/resolve"
)

const ownOwner = "give this blueprint an owner of its own, such as owner: %s-apps"

// sourceOf names a blueprint's file in a way that is the same in every checkout. It is empty for one built in Go.
func sourceOf(file string) string {
	if file == "" {
		return ""
	}
	path, err := filepath.Abs(file)
	for dir := filepath.Dir(path); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, ".git")); missing == nil {
			return filepath.ToSlash(path[len(dir)+1:])
		}
	}
	return filepath.Base(file)
}

// checkMaker refuses a blueprint that uses a cluster under the name of the owner that made it.
func (s *Session) checkMaker(v *view) diag.Findings {
	if !s.base.Cluster.Existing || !v.aws.Facts().Ours {
		return nil
	}
	return diag.Findings{diag.Errorf(diag.NotOwned, s.base.Position("cluster", "existing"),
		"the cluster %s was made by a blueprint with the owner %q, which is this one's too, so this one would remove all that the other installed", s.base.Name, s.base.Owner).
		WithFix(ownOwner+"; or, if it is the blueprint that made the cluster, remove existing", s.base.Owner)}
}

// rival returns the file of another blueprint with the same owner, if the notes of that owner's releases show one.
// A file can be renamed and its add-ons can be replaced, but all of that at once is two blueprints.
func rival(source string, listed []string, installed []release.Note) string {
	foreign := func(note release.Note) bool {
		return note.Source != "" && note.Source != source && !slices.Contains(listed, note.Addon)
	}
	if source == "" || len(listed) == 0 || len(installed) == 0 || slices.ContainsFunc(installed, func(note release.Note) bool { return !foreign(note) }) {
		return ""
	}
	return installed[0].Source
}

// checkRivals refuses removals that would strip another blueprint with the same owner.
// whole says that they are all that the owner has, and that nothing of theirs is taken over.
func (s *Session) checkRivals(removals []removal, whole bool) diag.Findings {
	if s.base.Cluster.Managed() {
		return nil
	}
	var listed []string
	for name := range s.base.Addons {
		listed = append(listed, name)
	}
	for name := range s.base.Teams {
		listed = append(listed, resolve.TeamAddon(name))
	}
	var notes []release.Note
	for _, r := range removals {
		notes = append(notes, r.note)
	}
	at := s.base.Position("owner")
	if i := slices.IndexFunc(notes, func(note release.Note) bool { return note.MadeCluster }); i >= 0 {
		return diag.Findings{diag.Errorf(diag.NotOwned, at, "the blueprint that made this cluster has the owner %q too, so this one would remove its add-on %s", s.base.Owner, notes[i].Addon).
			WithFix(ownOwner, s.base.Owner)}
	}
	if other := rival(s.file, listed, notes); whole && other != "" {
		return diag.Findings{diag.Errorf(diag.NotOwned, at, "%s has the owner %q too, so this blueprint would remove all of its add-ons", other, s.base.Owner).
			WithFix(ownOwner+"; or, if it takes that file's place, remove the old add-ons with one up and add the new ones with the next", s.base.Owner)}
	}
	return nil
}

package deploy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// skipsWait reports whether the run or the blueprint says not to wait for a unit, which is nil for a workload.
func (s *Session) skipsWait(u *render.Unit) bool {
	return s.options.NoWait || u != nil && u.Wait.Off
}

func (l *live) wait(u *render.Unit) release.Wait {
	switch {
	case !l.session.skipsWait(u):
		return release.WaitAll
	case u.Serves:
		return release.WaitPods
	}
	return release.WaitNone
}

func (l *live) install(u *render.Unit) release.Install {
	note := release.Note{Addon: u.Addon, Key: u.Key, Digest: u.Digest, TimeoutSeconds: int(u.Timeout.Seconds())}
	note.CRDs, note.Source, note.MadeCluster = chart.CRDNames(u.CRDs), l.session.file, l.session.base.Cluster.Managed()
	for _, other := range l.wanted.result.Before(u) {
		note.Needs = append(note.Needs, other.Key)
	}
	if u.Entry != nil {
		for _, role := range u.Entry.Roles {
			note.Roles = append(note.Roles, string(role))
		}
	}
	// The values are maps, lists and scalars, which always encode.
	values, _ := json.Marshal([]any{u.Input.Values, u.Plain, u.Patches})
	for _, value := range slices.Sorted(maps.Values(l.session.secrets)) {
		if quoted, _ := json.Marshal(value); strings.Contains(string(values), string(quoted[1:len(quoted)-1])) {
			note.Secrets = append(note.Secrets, value)
		}
	}
	// What is installed may have other objects than the render that was checked.
	input := u.Input
	input.Patches = chart.Required(input.Patches)
	return release.Install{
		Input: input, Repeatable: u.Rendering, History: l.historyOf(u), Note: note,
		Wait: l.wait(u), NoRollback: u.Rollback.Off, Timeout: u.Timeout,
	}
}

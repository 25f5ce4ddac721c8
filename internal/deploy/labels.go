package deploy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// ourLabels returns the keys of the labels that this owner alone has set on a namespace, but for Slipway's own marks.
// Format 1 has one field manager for all owners, which counts where it can be no other's.
func (l *live) ourLabels(namespace map[string]any) []string {
	shared := slices.ContainsFunc(slices.Collect(maps.Values(l.histories)), func(h release.History) bool {
		return h.Last().Owner != "" && h.Last().Owner != l.releases.Owner
	})
	ours := []string{kube.LabelManager(l.releases.Owner)}
	if !shared || kube.OwnerOf(namespace) == l.releases.Owner {
		ours = append(ours, kube.Manager)
	}
	var keys, theirs []string
	for _, manager := range kube.Managers(namespace) {
		if slices.Contains(ours, manager) {
			keys = append(keys, kube.LabelsSetBy(namespace, manager)...)
		} else {
			theirs = append(theirs, kube.LabelsSetBy(namespace, manager)...)
		}
	}
	theirs = append(theirs, kube.OwnerLabel, resolve.TeamLabel, "kubernetes.io/metadata.name")
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(theirs, key) })
}

// relabel decides the step that sets some labels of a namespace and drops others.
func (l *live) relabel(existing map[string]any, want map[string]string, drop []string) *decision {
	ref, have := kube.RefOf(existing), kube.LabelsOf(existing)
	d, patch := decide(plan.None, "exists"), map[string]any{}
	for _, key := range drop {
		patch[key] = nil
	}
	for key, value := range want {
		patch[key] = value
		if have.Has(key) && have[key] == value {
			delete(patch, key)
		}
	}
	if len(patch) == 0 {
		return d
	}
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		d.Changes = append(d.Changes, plan.Change{Object: ref.String(), Field: "metadata.labels[" + key + "]", From: have[key], To: want[key]})
	}
	d.Action, d.Reason = plan.Update, "its labels differ"
	d.Run = func(ctx context.Context, _ graph.Report) error {
		return l.client.LabelAs(ctx, kube.LabelManager(l.releases.Owner), ref, patch)
	}
	return d
}

// decideLeftNamespaces drops our labels from the namespaces that the blueprint no longer has.
func (l *live) decideLeftNamespaces() {
	for _, name := range slices.Sorted(maps.Keys(l.namespaces)) {
		existing := l.namespaces[name]
		listed := slices.ContainsFunc(l.wanted.result.Namespaces, func(n render.Namespace) bool { return n.Name == name })
		if listed || kube.Terminating(existing) {
			continue
		}
		drop := slices.DeleteFunc(l.ourLabels(existing), func(key string) bool {
			// Pods may stay there, and a lost line must not lift their limits.
			return strings.HasPrefix(key, "pod-security.kubernetes.io/") && kube.LabelsOf(existing)[key] != "privileged"
		})
		if len(drop) > 0 && !l.hasUnmanaged(name) {
			d := l.relabel(existing, nil, drop)
			d.ID, d.Reason = render.NamespaceStep(name), "the blueprint no longer has its labels"
			l.leftNamespaces = append(l.leftNamespaces, d)
		}
	}
}

// hasUnmanaged reports whether a namespace has a release that is, or may once have been, an unmanaged add-on. Its pods rely on the labels.
func (l *live) hasUnmanaged(namespace string) bool {
	for _, h := range l.histories {
		if h.Namespace == namespace && (h.Last().Owner == "" || l.released[h.String()]) {
			return true
		}
	}
	return slices.ContainsFunc(l.leaving, func(r removal) bool { return r.Action == plan.Update && r.history.Namespace == namespace })
}

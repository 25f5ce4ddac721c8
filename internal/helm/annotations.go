package helm

import (
	"slices"
	"strconv"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/kube"
)

// hookOf reads an object's hook annotations. It returns nil for an object that is no hook.
func hookOf(o *Object) *release.Hook {
	if _, isHook := kube.Map(o.Data, "metadata", "annotations")[release.HookAnnotation]; !isHook {
		return nil
	}
	hook := &release.Hook{
		Name: o.Name, Kind: o.Kind, Path: o.File, Manifest: o.Text,
		Events:            eventsOf(o.Annotation(release.HookAnnotation)),
		DeletePolicies:    words[release.HookDeletePolicy](o.Annotation(release.HookDeleteAnnotation)),
		OutputLogPolicies: words[release.HookOutputLogPolicy](o.Annotation(release.HookOutputLogAnnotation)),
	}
	hook.Weight, _ = strconv.Atoi(o.Annotation(release.HookWeightAnnotation))
	return hook
}

// eventsOf returns no events if one of them is unknown or empty, since Helm then skips the whole hook.
func eventsOf(list string) []release.HookEvent {
	known := []release.HookEvent{
		release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
		release.HookPreDelete, release.HookPostDelete, release.HookPreRollback, release.HookPostRollback, release.HookTest,
	}
	var events []release.HookEvent
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		event := release.HookEvent(strings.TrimSpace(word))
		if event == "test-success" {
			event = release.HookTest
		}
		if !slices.Contains(known, event) {
			return nil
		}
		events = append(events, event)
	}
	return events
}

func words[T ~string](list string) []T {
	var out []T
	for word := range strings.SplitSeq(list, ",") {
		if word = strings.ToLower(strings.TrimSpace(word)); word != "" {
			out = append(out, T(word))
		}
	}
	return out
}

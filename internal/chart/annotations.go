package chart

import (
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/kube"
)

// hookOf reads an object's hook annotations. It returns nil for an object that is no hook.
func hookOf(o *Object) *helmrelease.Hook {
	if _, isHook := kube.Map(o.Data, "metadata", "annotations")[helmrelease.HookAnnotation]; !isHook {
		return nil
	}
	hook := &helmrelease.Hook{
		Name: o.Name, Kind: o.Kind, Path: o.File, Manifest: o.Text,
		Events:            eventsOf(o.Annotation(helmrelease.HookAnnotation)),
		DeletePolicies:    words[helmrelease.HookDeletePolicy](o.Annotation(helmrelease.HookDeleteAnnotation)),
		OutputLogPolicies: words[helmrelease.HookOutputLogPolicy](o.Annotation(helmrelease.HookOutputLogAnnotation)),
	}
	hook.Weight, _ = strconv.Atoi(o.Annotation(helmrelease.HookWeightAnnotation))
	return hook
}

// eventsOf returns no events if one of them is unknown or empty, since Helm then skips the whole hook.
func eventsOf(list string) []helmrelease.HookEvent {
	known := []helmrelease.HookEvent{
		helmrelease.HookPreInstall, helmrelease.HookPostInstall, helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade,
		helmrelease.HookPreDelete, helmrelease.HookPostDelete, helmrelease.HookPreRollback, helmrelease.HookPostRollback, helmrelease.HookTest,
	}
	var events []helmrelease.HookEvent
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		event := helmrelease.HookEvent(strings.TrimSpace(word))
		if event == "test-success" {
			event = helmrelease.HookTest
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
		word = strings.ToLower(strings.TrimSpace(word))
		if word != "" {
			out = append(out, T(word))
		}
	}
	return out
}

// Runs reports whether the object is a hook for one of the events.
func (o *Object) Runs(events ...helmrelease.HookEvent) bool {
	return o.Hook != nil && slices.ContainsFunc(o.Hook.Events, func(e helmrelease.HookEvent) bool { return slices.Contains(events, e) })
}

const (
	// PolicyAnnotation has the value "keep" on an object that outlives its release.
	PolicyAnnotation = "helm.sh/resource-policy"
	// GuardedAnnotation says that the policy is Slipway's and not the chart's. It only holds back a GitOps engine.
	GuardedAnnotation = "slipway.dev/guarded"
)

// Kept reports whether an object outlives its release, because it holds data or the chart says so.
func (o *Object) Kept() bool { return Kept(o.Data) }

// Kept is the method Kept for a live object.
func Kept(object map[string]any) bool {
	annotations := kube.Map(object, "metadata", "annotations")
	policy := strings.TrimSpace(kube.Text(annotations, PolicyAnnotation))
	return kube.RefOf(object).IsData() || strings.EqualFold(policy, "keep") && annotations[GuardedAnnotation] == nil
}

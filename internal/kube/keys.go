package kube

import (
	"context"
	"slices"
)

// KeptLabel marks a Secret or ConfigMap that outlived its release because it opens a claim's data.
const KeptLabel = "slipway.dev/kept-for-data"

// KeyKinds returns the kinds that can have KeptLabel.
func KeyKinds() []Ref { return []Ref{Core("Secret", "", ""), Core("ConfigMap", "", "")} }

// MountedClaims returns the names of the claims that a workload's pods mount.
func MountedClaims(workload map[string]any) []string {
	var names []string
	for _, volume := range Items(PodTemplate(workload), "spec", "volumes") {
		if name := Text(volume, "persistentVolumeClaim", "claimName"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// UsedSecrets returns the names of the Secrets that a workload's pods mount or take variables from.
func UsedSecrets(workload map[string]any) []string {
	pod := Map(PodTemplate(workload), "spec")
	var names []string
	for _, volume := range Items(pod, "volumes") {
		names = append(names, Text(volume, "secret", "secretName"))
		for _, source := range Items(volume, "projected", "sources") {
			names = append(names, Text(source, "secret", "name"))
		}
	}
	for _, container := range slices.Concat(Items(pod, "initContainers"), Items(pod, "containers")) {
		for _, variable := range slices.Concat(Items(container, "env"), Items(container, "envFrom")) {
			names = append(names, Text(variable, "valueFrom", "secretKeyRef", "name"), Text(variable, "secretRef", "name"))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// keepKeys amends a verdict so that no password goes while the data that it opens stays.
func (v *Verdict) keepKeys(d Deletion, data []map[string]any, g Guard) {
	staying := slices.Concat(v.Kept, slices.DeleteFunc(slices.Clone(data), func(claim map[string]any) bool { return d.Claim == nil || !d.Claim(claim) }))
	needed := slices.ContainsFunc(staying, func(object map[string]any) bool {
		ref := RefOf(object)
		return ref.IsData() && !ref.IsCRD() && !ref.Is("", "Namespace") && !g.expendable(object)
	})
	for _, live := range v.Going {
		// A deletion that resumes may no longer be able to tell the claims.
		if needed && d.Key != nil && d.Key(live) || LabelsOf(live).Has(KeptLabel) && !g.expendable(live) {
			v.keys = append(v.keys, live)
		}
	}
	keys := uids(v.keys)
	v.Kept = append(v.Kept, v.keys...)
	v.Going = slices.DeleteFunc(v.Going, func(live map[string]any) bool { return keys[UID(live)] })
}

func (g Guard) markKey(ctx context.Context, live map[string]any) error {
	if LabelsOf(live).Has(KeptLabel) {
		return nil
	}
	return g.Cluster.Label(ctx, RefOf(live), map[string]any{KeptLabel: "true"})
}

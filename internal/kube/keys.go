package kube

import (
	"context"
	"encoding/base64"
	"slices"
)

// KeptLabel marks a Secret or ConfigMap that outlived its release because it opens a claim's data.
const KeptLabel = "slipway.dev/kept-for-data"

// KeysLabel names, on a kept claim, the release that has its passwords. No workload may be left to tell.
const KeysLabel = "slipway.dev/passwords-of"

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

// SecretData returns the values in a Secret's data, decoded. The server refuses one that is not base64, so no pod sees such a one.
func SecretData(secret map[string]any) []string {
	var values []string
	for key := range Map(secret, "data") {
		value, _ := base64.StdEncoding.DecodeString(Text(secret, "data", key))
		values = append(values, string(value))
	}
	return values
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
func (g Guard) keepKeys(ctx context.Context, v *Verdict, d Deletion, data []map[string]any) error {
	stays := func(object map[string]any) bool {
		ref := RefOf(object)
		return ref.IsData() && !ref.IsCRD() && !ref.Is("", "Namespace") && !g.expendable(object)
	}
	data = slices.DeleteFunc(slices.Clone(data), func(object map[string]any) bool { return !stays(object) })
	needed := slices.ContainsFunc(v.Kept, stays) || d.Claim != nil && slices.ContainsFunc(data, d.Claim)
	for _, live := range v.Going {
		// A deletion that resumes may no longer be able to tell the claims.
		keep := LabelsOf(live).Has(KeptLabel) && !g.expendable(live)
		isKey := d.Key != nil && d.Key(live)
		keep = keep || isKey && needed
		if isKey && !keep {
			opens, err := g.opens(ctx, RefOf(live), RefsOf(data))
			if err != nil {
				return err
			}
			keep = opens
		}
		if keep {
			v.keys = append(v.keys, live)
		}
	}
	keys := uids(v.keys)
	v.Kept = append(v.Kept, v.keys...)
	v.Going = slices.DeleteFunc(v.Going, func(live map[string]any) bool { return keys[UID(live)] })
	return nil
}

// opens reports whether any pod has both a Secret and one of some claims.
func (g Guard) opens(ctx context.Context, secret Ref, claims []Ref) (bool, error) {
	if !secret.Is("", "Secret") || !slices.ContainsFunc(claims, func(claim Ref) bool { return claim.Namespace == secret.Namespace }) {
		return false, nil
	}
	pods, err := g.Cluster.List(ctx, Core("Pod", secret.Namespace, ""), Query{})
	return slices.ContainsFunc(pods, func(pod map[string]any) bool {
		return slices.Contains(UsedSecrets(pod), secret.Name) && slices.ContainsFunc(MountedClaims(pod), func(name string) bool {
			return slices.Contains(claims, Core("PersistentVolumeClaim", secret.Namespace, name))
		})
	}), err
}

// markClaims notes on the claims among some kept objects which release has their passwords.
func (g Guard) markClaims(ctx context.Context, kept []map[string]any, release string) error {
	return All(ctx, kept, func(ctx context.Context, live map[string]any) error {
		ref, ours := RefOf(live), OwnerOf(live) == "" || OwnerOf(live) == g.Owner
		if release == "" || !ours || !ref.Is("", "PersistentVolumeClaim") || LabelsOf(live)[KeysLabel] == release || g.Expendable != nil {
			return nil
		}
		return g.Cluster.Label(ctx, ref, map[string]any{KeysLabel: release})
	})
}

func (g Guard) markKey(ctx context.Context, live map[string]any) error {
	if LabelsOf(live).Has(KeptLabel) {
		return nil
	}
	return g.Cluster.Label(ctx, RefOf(live), map[string]any{KeptLabel: "true"})
}

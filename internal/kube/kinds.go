package kube

import (
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// Kinds is a set of served kinds.
type Kinds map[schema.GroupVersionKind]apis.Kind

// With returns a copy with more kinds.
func (k Kinds) With(more ...apis.Kind) Kinds {
	out := make(Kinds, len(k)+len(more))
	maps.Copy(out, k)
	for _, kind := range more {
		out[kind.GVK] = kind
	}
	return out
}

// Any returns a kind in its own version if that is served, and otherwise in another.
func (k Kinds) Any(gvk schema.GroupVersionKind) (apis.Kind, bool) {
	if kind, ok := k[gvk]; ok {
		return kind, true
	}
	var best apis.Kind
	for other, kind := range k {
		if other.GroupKind() == gvk.GroupKind() && (best.Resource == "" || other.Version < best.GVK.Version) {
			best = kind
		}
	}
	return best, best.Resource != ""
}

// Versions returns what Helm calls API versions: each group/version, and each group/version/Kind, also of subresources.
func (k Kinds) Versions() []string {
	set := map[string]bool{}
	for gvk, kind := range k {
		version := gvk.GroupVersion().String()
		set[version], set[path.Join(version, gvk.Kind)] = true, true
		for _, subkind := range kind.Subkinds {
			set[path.Join(version, subkind)] = true
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// Definition is a CustomResourceDefinition without its schemas, which are too large to keep decoded.
type Definition struct {
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		// Version is how v1beta1 named a single version.
		Version  string `json:"version"`
		Versions []struct {
			Name         string `json:"name"`
			Served       bool   `json:"served"`
			Subresources struct {
				Scale *struct{} `json:"scale"`
			} `json:"subresources"`
		} `json:"versions"`
		Conversion struct {
			Webhook struct {
				ClientConfig struct {
					Service *struct {
						Namespace string `json:"namespace"`
						Name      string `json:"name"`
					} `json:"service"`
				} `json:"clientConfig"`
			} `json:"webhook"`
		} `json:"conversion"`
	} `json:"spec"`
}

// Kinds returns the kinds that the definition serves.
func (d *Definition) Kinds() []apis.Kind {
	var kinds []apis.Kind
	add := func(version string, subkinds ...string) {
		kinds = append(kinds, apis.Kind{
			GVK:      schema.GroupVersionKind{Group: d.Spec.Group, Version: version, Kind: d.Spec.Names.Kind},
			Resource: d.Spec.Names.Plural, Namespaced: d.Spec.Scope != "Cluster", Subkinds: subkinds,
		})
	}
	for _, v := range d.Spec.Versions {
		switch {
		case v.Served && v.Subresources.Scale != nil:
			add(v.Name, "Scale")
		case v.Served:
			add(v.Name)
		}
	}
	if len(d.Spec.Versions) == 0 && d.Spec.Version != "" {
		add(d.Spec.Version)
	}
	return kinds
}

// Has reports whether the definition lists a version, served or not.
func (d *Definition) Has(version string) bool {
	for _, v := range d.Spec.Versions {
		if v.Name == version {
			return true
		}
	}
	return false
}

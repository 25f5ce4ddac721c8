// Package apis knows which built-in APIs each Kubernetes release serves.
//
// It holds only a table, so that importing it costs nothing. "go generate" rewrites the table
// from the Kubernetes modules in go.mod.
package apis

//go:generate go test -run TestTable -update

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
)

// Oldest and Newest are the minor versions of Kubernetes 1.x that the table covers.
const (
	Oldest = 16
	Newest = 37
)

// Kind is a kind of object that an API server serves.
type Kind struct {
	GVK schema.GroupVersionKind
	// Resource is the plural name in the kind's URL.
	Resource   string
	Namespaced bool
	// Subkinds are the other kinds that its subresources take, such as a pod's Eviction. They are never stored.
	Subkinds []string
}

// Lifecycle is the history of one built-in API. Releases are minor versions, and 0 means never.
type Lifecycle struct {
	Kind
	Introduced int
	Deprecated int
	// Removed is the first release that no longer serves the API.
	Removed int
	// Replacement is the kind to use instead, or empty.
	Replacement schema.GroupVersionKind
	// Default is false for alpha APIs and for betas that an API server must be told to serve.
	// EKS serves neither.
	Default bool
}

// ServedIn reports whether a release serves the API by default.
func (l Lifecycle) ServedIn(minor int) bool {
	return l.Default && l.Introduced <= minor && !l.RemovedIn(minor)
}

// RemovedIn reports whether the API is gone from a release.
func (l Lifecycle) RemovedIn(minor int) bool { return l.Removed != 0 && l.Removed <= minor }

// DeprecatedIn reports whether a release marks the API as deprecated.
func (l Lifecycle) DeprecatedIn(minor int) bool { return l.Deprecated != 0 && l.Deprecated <= minor }

// Minor returns the minor number of a version such as 1.36 or v1.36.2-eks-1a2b3c4.
func Minor(v string) (int, error) {
	parsed, err := version.ParseGeneric(v)
	if err != nil || parsed.Major() != 1 {
		return 0, fmt.Errorf("%q is not a Kubernetes version such as 1.%d", v, Newest)
	}
	return int(parsed.Minor()), nil
}

// Served returns the kinds that a release serves by default, sorted by group, version and kind.
func Served(minor int) []Kind {
	var kinds []Kind
	for _, r := range table {
		if l := r.lifecycle(); l.ServedIn(minor) {
			kinds = append(kinds, l.Kind)
		}
	}
	return kinds
}

// Lookup returns the history of a built-in API.
func Lookup(gvk schema.GroupVersionKind) (Lifecycle, bool) {
	for _, r := range table {
		if r.kind == gvk.Kind && r.version == gvk.Version && r.group == gvk.Group {
			return r.lifecycle(), true
		}
	}
	return Lifecycle{}, false
}

// BuiltIn reports whether an API group is one of Kubernetes' own.
func BuiltIn(group string) bool {
	return slices.ContainsFunc(table[:], func(r row) bool { return r.group == group })
}

// Successor returns what replaces an API in a release. It follows replacements that are
// themselves gone by then, and reports false if nothing took the API's place.
func Successor(gvk schema.GroupVersionKind, minor int) (Lifecycle, bool) {
	l, ok := Lookup(gvk)
	for ok {
		if l, ok = Lookup(l.Replacement); ok && !l.RemovedIn(minor) {
			return l, true
		}
	}
	return Lifecycle{}, false
}

// row is a Lifecycle in the short form that the table is written in.
type row struct {
	group, version, kind, resource   string
	namespaced, byDefault            bool
	introduced, deprecated, removed  int
	nextGroup, nextVersion, nextKind string
}

func (r row) lifecycle() Lifecycle {
	return Lifecycle{
		Kind: Kind{
			GVK:      schema.GroupVersionKind{Group: r.group, Version: r.version, Kind: r.kind},
			Resource: r.resource, Namespaced: r.namespaced, Subkinds: r.subkinds(),
		},
		Introduced: r.introduced, Deprecated: r.deprecated, Removed: r.removed, Default: r.byDefault,
		Replacement: schema.GroupVersionKind{Group: r.nextGroup, Version: r.nextVersion, Kind: r.nextKind},
	}
}

func (r row) subkinds() []string {
	switch (schema.GroupResource{Group: r.group, Resource: r.resource}).String() {
	case "pods":
		return []string{"Binding", "Eviction", "PodAttachOptions", "PodExecOptions", "PodPortForwardOptions", "PodProxyOptions"}
	case "nodes":
		return []string{"NodeProxyOptions"}
	case "services":
		return []string{"ServiceProxyOptions"}
	case "serviceaccounts":
		return []string{"TokenRequest"}
	case "replicationcontrollers", "deployments.apps", "replicasets.apps", "statefulsets.apps":
		return []string{"Scale"}
	}
	return nil
}

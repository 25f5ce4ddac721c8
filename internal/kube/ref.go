// Package kube is Slipway's side of the Kubernetes API: one shared client, readiness and drift.
package kube

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object. Namespace is empty for one that is cluster-scoped.
type Ref struct {
	APIVersion, Kind, Namespace, Name string
}

// RefOf returns the name of a raw object.
func RefOf(object map[string]any) Ref {
	return Ref{Text(object, "apiVersion"), Text(object, "kind"), Text(object, "metadata", "namespace"), Text(object, "metadata", "name")}
}

// GVK returns the object's group, version and kind.
func (r Ref) GVK() schema.GroupVersionKind { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind) }

// Group returns the object's API group.
func (r Ref) Group() string {
	group, _, versioned := strings.Cut(r.APIVersion, "/")
	if !versioned {
		return ""
	}
	return group
}

// ID is the same for every API version of one object.
func (r Ref) ID() string { return r.Group() + "/" + r.Kind + "/" + r.Namespace + "/" + r.Name }

// collection names all objects of the same kind and namespace.
func (r Ref) collection() Ref { return Ref{r.APIVersion, r.Kind, r.Namespace, ""} }

// Is reports whether the object is of a kind, in any version.
func (r Ref) Is(group, kind string) bool { return r.Kind == kind && r.Group() == group }

// IsCRD reports whether the object is a CustomResourceDefinition.
func (r Ref) IsCRD() bool { return r.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

// IsWebhook reports whether the object configures admission webhooks.
func (r Ref) IsWebhook() bool {
	return r.Group() == "admissionregistration.k8s.io" && strings.HasSuffix(r.Kind, "WebhookConfiguration")
}

// IsAPIService reports whether the object registers an aggregated API.
func (r Ref) IsAPIService() bool { return r.Is("apiregistration.k8s.io", "APIService") }

// Intercepts reports whether the object puts something in the path of the API server's requests.
func (r Ref) Intercepts() bool {
	return r.IsWebhook() || r.IsAPIService() || r.Is("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding")
}

// String returns "Kind namespace/name".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + cmp.Or(r.Name, "without a name")
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Core returns the name of an object in the core group.
func Core(kind, namespace, name string) Ref { return Ref{"v1", kind, namespace, name} }

// CRD returns the name of a CustomResourceDefinition.
func CRD(name string) Ref {
	return Ref{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name}
}

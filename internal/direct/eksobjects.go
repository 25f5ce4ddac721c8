package direct

import (
	"context"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// findObjects finds a leaving add-on's objects. EKS marks what it applies, but not for which add-on.
func findObjects(ctx context.Context, c *cluster.Client, a *cluster.EKSAddon, installed []cloud.InstalledAddon) error {
	notByEKS := func(live map[string]any) bool { return !cluster.ByEKS(live) }
	crds, err := c.Kube.List(ctx, kube.CRD(""), kube.Query{MetadataOnly: true})
	if err != nil {
		return err
	}
	for _, crd := range kube.RefsOf(slices.DeleteFunc(crds, notByEKS)) {
		_, group, _ := strings.Cut(crd.Name, ".")
		kind, _ := c.Kube.KindOfCRD(crd.Name)
		brings := func(other cloud.InstalledAddon) bool { return c.Source.Catalog.EKSBrings(other.Name, group, kind.Kind) }
		switch {
		case brings(a.InstalledAddon):
			a.Objects = append(a.Objects, crd)
		case !slices.ContainsFunc(installed, brings) && !ofControlPlane(group):
			a.Unsure = append(a.Unsure, crd)
		}
	}
	objects, err := c.Kube.ListAll(ctx, addonKinds(a.Namespace), kube.Query{})
	if err != nil {
		return err
	}
	alone := aloneInNamespace(a.InstalledAddon, installed)
	// EKS may delete a namespace that it made, and with that whatever is in it.
	holdsData := slices.ContainsFunc(objects, func(live map[string]any) bool {
		ref := kube.RefOf(live)
		return (ref.IsData() || ref.Is("apps", "StatefulSet")) && (alone || cluster.ByEKS(live))
	})
	a.Purge = len(a.Objects)+len(a.Unsure) == 0 && !holdsData
	if alone && !a.Purge {
		contents, err := c.Kube.Contents(ctx, a.Namespace)
		if err != nil {
			return err
		}
		a.Objects = append(a.Objects, kube.RefsOf(slices.DeleteFunc(contents, notByEKS))...)
	}
	objects = slices.DeleteFunc(objects, func(live map[string]any) bool { return notByEKS(live) && !cluster.Blank(live) })
	a.Objects = kube.Union(a.Objects, objectsOfAddon(a.InstalledAddon, alone, objects))
	return nil
}

// aloneInNamespace reports whether all that EKS applies in an add-on's namespace is that add-on's.
func aloneInNamespace(a cloud.InstalledAddon, installed []cloud.InstalledAddon) bool {
	return !render.SystemNamespace(a.Namespace) && !slices.ContainsFunc(installed, func(other cloud.InstalledAddon) bool {
		return other.Name != a.Name && other.Namespace == a.Namespace
	})
}

// ofControlPlane reports whether an API group comes with an EKS cluster, and not with an add-on.
func ofControlPlane(group string) bool {
	return slices.Contains([]string{"vpcresources.k8s.aws", "networking.k8s.aws", "crd.k8s.amazonaws.com", "eks.amazonaws.com", "karpenter.sh"}, group)
}

// addonKinds returns the kinds among which the objects of an EKS add-on in a namespace are looked for.
func addonKinds(namespace string) []kube.Ref {
	var refs []kube.Ref
	for _, group := range []struct {
		apiVersion string
		kinds      []string
	}{
		{"v1", []string{"ServiceAccount", "Service", "ConfigMap", "PersistentVolumeClaim"}},
		{"apps/v1", []string{"Deployment", "DaemonSet", "StatefulSet"}},
		{"policy/v1", []string{"PodDisruptionBudget"}},
		{"rbac.authorization.k8s.io/v1", []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}},
		{"admissionregistration.k8s.io/v1", []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}},
		{"apiregistration.k8s.io/v1", []string{"APIService"}},
		{"storage.k8s.io/v1", []string{"CSIDriver"}},
	} {
		for _, kind := range group.kinds {
			refs = append(refs, kube.Ref{APIVersion: group.apiVersion, Kind: kind, Namespace: namespace})
		}
	}
	return refs
}

// objectsOfAddon picks an add-on's objects from those that EKS may have applied: the ones that carry its name or are
// in a namespace that it has alone, and then those that serve only these.
func objectsOfAddon(a cloud.InstalledAddon, alone bool, applied []map[string]any) []kube.Ref {
	var own, rest []map[string]any
	for _, object := range applied {
		if !cluster.Blank(object) && markedAs(a, alone, object) {
			own = append(own, object)
		} else {
			rest = append(rest, object)
		}
	}
	return kube.RefsOf(withServing(own, rest))
}

// markedAs reports whether an object carries an add-on's name, or is in a namespace that the add-on has alone.
func markedAs(a cloud.InstalledAddon, alone bool, object map[string]any) bool {
	ref, labels := kube.RefOf(object), kube.LabelsOf(object)
	names := []string{ref.Name, labels["app.kubernetes.io/name"], labels["app.kubernetes.io/instance"], labels["k8s-app"], labels["app"]}
	return slices.Contains(names, a.Name) || alone && ref.Namespace == a.Namespace
}

// withServing adds to an add-on's own objects those of the rest that serve only these.
func withServing(own, rest []map[string]any) []map[string]any {
	for grown := true; grown; {
		i := slices.IndexFunc(rest, func(object map[string]any) bool {
			served := func(other map[string]any) bool { return serves(object, other) }
			return slices.ContainsFunc(own, served) && !slices.ContainsFunc(rest, served)
		})
		grown = i >= 0
		if grown {
			own = append(own, rest[i])
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return own
}

// serves reports whether an object is there for the sake of another.
func serves(object, other map[string]any) bool {
	ref, target, pod := kube.RefOf(object), kube.RefOf(other), kube.PodTemplate(other)
	names := func(reference map[string]any) bool {
		return kube.Text(reference, "name") == target.Name && kube.Text(reference, "namespace") == target.Namespace
	}
	switch ref.Kind {
	case "ServiceAccount":
		return kube.Text(pod, "spec", "serviceAccountName") == ref.Name
	case "Service":
		selector := kube.Map(object, "spec", "selector")
		return pod != nil && len(selector) > 0 && kube.Selects(map[string]any{"matchLabels": selector}, kube.LabelsOf(pod))
	case "PodDisruptionBudget":
		return pod != nil && kube.Selects(kube.Map(object, "spec", "selector"), kube.LabelsOf(pod))
	case "RoleBinding", "ClusterRoleBinding":
		return target.Kind == "ServiceAccount" && slices.ContainsFunc(kube.Items(object, "subjects"), names)
	case "Role", "ClusterRole":
		return kube.Text(other, "roleRef", "kind") == ref.Kind && kube.Text(other, "roleRef", "name") == ref.Name
	case "APIService":
		return target.Kind == "Service" && names(kube.Map(object, "spec", "service"))
	}
	return target.Kind == "Service" && slices.ContainsFunc(kube.Items(object, "webhooks"), func(hook map[string]any) bool {
		return names(kube.Map(hook, "clientConfig", "service"))
	})
}

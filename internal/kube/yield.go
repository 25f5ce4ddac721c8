package kube

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/eks-slipway/slipway/internal/catalog"
)

// Yield changes want to agree with live in the fields that others rightly own,
// so that they are neither reported as drift nor overwritten.
func (c *Client) Yield(ctx context.Context, want, live map[string]any) error {
	ref := RefOf(want)
	switch {
	case live == nil:
	case ref.IsWebhook():
		yieldWebhooks(want, live)
	case ref.IsAPIService():
		yieldBundle(Map(want, "spec"), Map(live, "spec"))
	case ref.IsCRD():
		path := []string{"spec", "conversion", "webhook", "clientConfig"}
		yieldBundle(Map(want, path...), Map(live, path...))
	case ref.Is("rbac.authorization.k8s.io", "ClusterRole") && want["aggregationRule"] != nil:
		delete(want, "rules")
	case ref.Is("", "Secret"):
		// An empty key is a place for a controller to put its certificate.
		for key, value := range Map(want, "data") {
			if filled := Text(live, "data", key); value == "" && filled != "" && filledByOther(live, key) {
				Map(want, "data")[key] = filled
			}
		}
	case Field(want, "spec", "replicas") != nil && Number(want, "spec", "replicas") != Number(live, "spec", "replicas"):
		scaled, err := c.autoscaled(ctx, ref)
		if scaled {
			Map(want, "spec")["replicas"] = Field(live, "spec", "replicas")
		}
		return err
	}
	return nil
}

// filledByOther reports whether someone other than the release's installers manages a key of a live Secret.
func filledByOther(live map[string]any, key string) bool {
	return slices.ContainsFunc(Items(live, "metadata", "managedFields"), func(entry map[string]any) bool {
		holds := Field(entry, "fieldsV1", "f:data", "f:"+key) != nil || Field(entry, "fieldsV1", "f:stringData", "f:"+key) != nil
		installs := slices.Contains([]string{"helm", "helm-controller", "argocd-controller"}, Text(entry, "manager")) || wasHelm(entry, live)
		return holds && !installs
	})
}

// wasHelm reports whether an entry of managedFields is Helm's under another name.
// An early Helm 3 went by the name of every Go program that gives none, and is told from those by the marks that it set.
func wasHelm(entry, live map[string]any) bool {
	manager, metadata := Text(entry, "manager"), Map(entry, "fieldsV1", "f:metadata")
	annotated := Field(metadata, "f:annotations", "f:meta.helm.sh/release-name") != nil
	labelled := Field(metadata, "f:labels", "f:app.kubernetes.io/managed-by") != nil && Text(live, "metadata", "labels", "app.kubernetes.io/managed-by") == "Helm"
	return strings.HasPrefix(manager, "terraform-provider-helm") || manager == "Go-http-client" && (annotated || labelled)
}

// autoscaled also covers KEDA, which makes a HorizontalPodAutoscaler for each object that it scales.
func (c *Client) autoscaled(ctx context.Context, ref Ref) (bool, error) {
	scalers, err := c.List(ctx, Ref{"autoscaling/v1", "HorizontalPodAutoscaler", ref.Namespace, ""}, Query{})
	return slices.ContainsFunc(scalers, func(s map[string]any) bool {
		return Text(s, "spec", "scaleTargetRef", "kind") == ref.Kind && Text(s, "spec", "scaleTargetRef", "name") == ref.Name
	}), err
}

func yieldWebhooks(want, live map[string]any) {
	switched := slices.ContainsFunc(Managers(live), catalog.OwnsFailurePolicy)
	for _, hook := range Items(want, "webhooks") {
		for _, current := range Items(live, "webhooks") {
			if Text(hook, "name") != Text(current, "name") {
				continue
			}
			yieldBundle(Map(hook, "clientConfig"), Map(current, "clientConfig"))
			if switched && hook["failurePolicy"] != nil {
				hook["failurePolicy"] = current["failurePolicy"]
			}
		}
	}
}

// yieldBundle keeps an injected CA bundle where the chart has only a placeholder.
func yieldBundle(want, live map[string]any) {
	bundle, _ := base64.StdEncoding.DecodeString(Text(want, "caBundle"))
	if _, set := want["caBundle"]; set && live["caBundle"] != nil && !bytes.Contains(bundle, []byte("CERTIFICATE")) {
		want["caBundle"] = live["caBundle"]
	}
}

// Managers returns the field managers of a live object.
func Managers(object map[string]any) []string {
	var names []string
	for _, entry := range Items(object, "metadata", "managedFields") {
		names = append(names, Text(entry, "manager"))
	}
	return names
}

// TakeFields hands to manager the fields that Helm 3 or its Terraform provider wrote
// without server-side apply. A field that the chart no longer sets would otherwise stay for ever.
func (c *Client) TakeFields(ctx context.Context, live map[string]any, manager string) error {
	old := sets.New[string]()
	for _, entry := range Items(live, "metadata", "managedFields") {
		if name := Text(entry, "manager"); name == manager || wasHelm(entry, live) {
			old.Insert(name)
		}
	}
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(&unstructured.Unstructured{Object: live}, old, manager)
	if err != nil || patch == nil {
		return err
	}
	_, err = c.send(ctx, c.rest.Patch(types.JSONPatchType).Body(patch), RefOf(live), false)
	return err
}

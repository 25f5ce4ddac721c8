package direct

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/cloud"
)

const appliedByEKS = `
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: controller, namespace: kube-system, labels: {app.kubernetes.io/name: snapshots}}
  spec: {template: {metadata: {labels: {app: controller}}, spec: {serviceAccountName: controller}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: snapshots, namespace: kube-system}
  spec: {template: {spec: {serviceAccountName: shared}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: coredns, namespace: kube-system}
  spec: {template: {metadata: {labels: {app: dns}}, spec: {serviceAccountName: shared}}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: controller, namespace: kube-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: snapshots, namespace: kube-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: shared, namespace: kube-system}}
- {apiVersion: v1, kind: Service, metadata: {name: hook, namespace: kube-system}, spec: {selector: {app: controller}}}
- {apiVersion: v1, kind: Service, metadata: {name: dns, namespace: kube-system}, spec: {selector: {app: dns}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: runner}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: runs}
  roleRef: {kind: ClusterRole, name: runner}
  subjects: [{kind: ServiceAccount, name: controller, namespace: kube-system}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: checks}
  webhooks: [{clientConfig: {service: {name: hook, namespace: kube-system}}}]
`

func TestAnEKSAddonHasWhatServesItAlone(t *testing.T) {
	var applied []map[string]any
	if err := yaml.Unmarshal([]byte(appliedByEKS), &applied); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, ref := range objectsOfAddon(cloud.InstalledAddon{Name: "snapshots", Namespace: "kube-system"}, false, applied) {
		got = append(got, ref.Kind+" "+ref.Name)
	}
	slices.Sort(got)
	want := []string{
		"ClusterRole runner", "ClusterRoleBinding runs", "DaemonSet snapshots", "Deployment controller",
		"Service hook", "ServiceAccount controller", "ValidatingWebhookConfiguration checks",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

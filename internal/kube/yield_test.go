package kube

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"reflect"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// managed returns the metadata of an object with some entries in managedFields.
func managed(entries ...string) string {
	return "metadata: {managedFields: [" + strings.Join(entries, ", ") + "]}\n"
}

func checkObject(t *testing.T, got map[string]any, want string) {
	t.Helper()
	if wanted := parsed(t, want); !reflect.DeepEqual(got, wanted) {
		t.Errorf("got  %s\nwant %s", inJSON(t, got), inJSON(t, wanted))
	}
}

// yielded returns a chart's object as Yield leaves it. client is nil where no request may be made.
func yielded(t *testing.T, client *Client, chart, live string) (map[string]any, error) {
	t.Helper()
	object, existing := parsed(t, chart), parsed(t, live)
	err := client.Yield(t.Context(), object, existing)
	checkObject(t, existing, live)
	return object, err
}

func TestWhichFieldsAreLeftToOthers(t *testing.T) {
	const (
		webhookKind     = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n"
		clusterRoleKind = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n"
		unchanged       = ""
	)
	certificate := base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----"))
	conversion := func(bundle string) string {
		return "spec: {conversion: {webhook: {clientConfig: {caBundle: " + bundle + "}}}}"
	}
	filledBy := func(manager, field string) string {
		return managed(`{manager: `+manager+`, fieldsV1: {"f:`+field+`": {"f:crt": {}}}}`) + "data: {crt: YQ==}"
	}
	for _, tt := range []struct{ name, kind, chart, live, want string }{
		{"a new object has no other owner", deploymentKind, `spec: {replicas: 2}`, ``, unchanged},
		{"equal replicas need no look at autoscalers", deploymentKind, `spec: {replicas: 2}`, `spec: {replicas: 2}`, unchanged},
		{"replicas that the chart omits stay omitted", deploymentKind, `spec: {}`, `spec: {replicas: 5}`, unchanged},

		{"an injected bundle replaces an empty one", apiServiceKind, `spec: {caBundle: ""}`, `spec: {caBundle: YQ==}`, `spec: {caBundle: YQ==}`},
		{"an injected bundle replaces a placeholder", crdKind, conversion("Cg=="), conversion("YQ=="), conversion("YQ==")},
		{"the chart's own certificate wins", apiServiceKind, `spec: {caBundle: ` + certificate + `}`, `spec: {caBundle: YQ==}`, unchanged},
		{"a bundle that the chart omits is not claimed", apiServiceKind, `spec: {}`, `spec: {caBundle: YQ==}`, unchanged},
		{"a placeholder stays until a bundle is injected", apiServiceKind, `spec: {caBundle: Cg==}`, `spec: {}`, unchanged},
		{"a CRD need have no conversion", crdKind, `spec: {}`, conversion("YQ=="), unchanged},
		{"webhooks are matched by name", webhookKind,
			`webhooks: [{name: new, clientConfig: {caBundle: Cg==}}, {name: a, clientConfig: {caBundle: Cg==}}]`,
			`webhooks: [{name: a, clientConfig: {caBundle: YQ==}}, {name: b, clientConfig: {caBundle: Yg==}}]`,
			`webhooks: [{name: new, clientConfig: {caBundle: Cg==}}, {name: a, clientConfig: {caBundle: YQ==}}]`},
		{"a failure policy is the chart's", webhookKind, `webhooks: [{name: a, failurePolicy: Ignore}]`, `webhooks: [{name: a, failurePolicy: Fail}]`, unchanged},

		{"an aggregated role's rules are the controller's", clusterRoleKind, "aggregationRule: {}\nrules: []", `rules: [{verbs: [get]}]`, `aggregationRule: {}`},
		{"a plain role's rules are the chart's", clusterRoleKind, `rules: []`, `rules: [{verbs: [get]}]`, unchanged},

		{"an empty key keeps what a controller put there", secretKind, `data: {crt: ""}`, filledBy("operator", "data"), `data: {crt: YQ==}`},
		{"a controller may fill it through stringData", secretKind, `data: {crt: ""}`, filledBy("operator", "stringData"), `data: {crt: YQ==}`},
		{"a key with a value is the chart's", secretKind, `data: {crt: Yg==}`, filledBy("operator", "data"), unchanged},
		{"a key that Helm filled is emptied", secretKind, `data: {crt: ""}`, filledBy("helm", "data"), unchanged},
		{"a key that Flux filled is emptied", secretKind, `data: {crt: ""}`, filledBy("helm-controller", "data"), unchanged},
		{"a key that Argo CD filled is emptied", secretKind, `data: {crt: ""}`, filledBy("argocd-controller", "data"), unchanged},
		{"a key that Terraform filled is emptied", secretKind, `data: {crt: ""}`, filledBy("terraform-provider-helm_v2", "data"), unchanged},
		{"holding another key gives no right to it", secretKind, `data: {crt: ""}`,
			managed(`{manager: operator, fieldsV1: {"f:data": {"f:key": {}}}}`) + `data: {crt: YQ==}`, unchanged},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := yielded(t, nil, tt.kind+tt.chart, tt.live)
			if err != nil {
				t.Fatal(err)
			}
			checkObject(t, got, tt.kind+cmp.Or(tt.want, tt.chart))
		})
	}
}

func TestReplicasAreLeftToAnAutoscaler(t *testing.T) {
	const chart = deploymentKind + "metadata: {namespace: a, name: web}\nspec: {replicas: 2}"
	scaling := func(kind, name string) string {
		return inJSON(t, parsed(t, "items: [{spec: {scaleTargetRef: {kind: "+kind+", name: "+name+"}}}]"))
	}
	for _, tt := range []struct {
		name   string
		status int
		list   string
		want   int
	}{
		{"its autoscaler decides", http.StatusOK, scaling("Deployment", "web"), 5},
		{"scaling by hand is undone", http.StatusOK, `{"items": []}`, 2},
		{"one for another name does not count", http.StatusOK, scaling("Deployment", "db"), 2},
		{"one for another kind does not count", http.StatusOK, scaling("StatefulSet", "web"), 2},
		{"a refused list is an error", http.StatusForbidden, "", 2},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client := serving(t, func(r *http.Request) (int, string) {
				if !strings.HasSuffix(r.URL.Path, "/namespaces/a/horizontalpodautoscalers") {
					t.Errorf("it asks for %s", r.URL.Path)
				}
				return tt.status, tt.list
			})
			got, err := yielded(t, client, chart, `spec: {replicas: 5}`)
			if refused := tt.status == http.StatusForbidden; refused && !apierrors.IsForbidden(err) || !refused && err != nil {
				t.Errorf("got the error %v for the status %d", err, tt.status)
			}
			if replicas := Number(got, "spec", "replicas"); replicas != tt.want {
				t.Errorf("got %d replicas, want %d", replicas, tt.want)
			}
		})
	}
}

func TestWhichManagersWereHelm(t *testing.T) {
	for _, tt := range []struct {
		entry, managedBy string
		want             bool
	}{
		{`{manager: terraform-provider-helm_v2.17.0_x5}`, "Helm", true},
		{`{manager: Go-http-client, fieldsV1: {"f:metadata": {"f:annotations": {"f:meta.helm.sh/release-name": {}}}}}`, "Helm", true},
		{`{manager: Go-http-client, fieldsV1: {"f:metadata": {"f:labels": {"f:app.kubernetes.io/managed-by": {}}}}}`, "Helm", true},
		{`{manager: Go-http-client, fieldsV1: {"f:metadata": {"f:labels": {"f:app.kubernetes.io/managed-by": {}}}}}`, "operator", false},
		{`{manager: Go-http-client, fieldsV1: {"f:data": {"f:tls.crt": {}}}}`, "Helm", false},
		{`{manager: kubectl-annotate, fieldsV1: {"f:metadata": {"f:annotations": {"f:meta.helm.sh/release-name": {}}}}}`, "Helm", false},
	} {
		live := parsed(t, "{metadata: {labels: {app.kubernetes.io/managed-by: "+tt.managedBy+"}}}")
		if wasHelm(parsed(t, tt.entry), live) != tt.want {
			t.Errorf("%s, managed by %s: want %v", tt.entry, tt.managedBy, tt.want)
		}
	}
}

package kube

import "testing"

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

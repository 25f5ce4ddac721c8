package cluster

import (
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

func TestConceal(t *testing.T) {
	type differences = []kube.Difference
	change := func(field string, from, to any) kube.Difference {
		return kube.Difference{Field: field, From: from, To: to}
	}
	for _, c := range []struct {
		name        string
		differences differences
		secrets     Secrets
		want        string
	}{
		{"whole", differences{change("data.a", "old", "hunter2")}, Secrets{}, "(secret) > (secret)"},
		{"in a text", differences{change("data.a", "x\npw=old", "x\npw=hunter2")}, Secrets{}, "x\npw=(secret) > x\npw=(secret)"},
		{"beside a secret", differences{change("data.a", "x\npw=hunter2", "y\npw=hunter2")}, Secrets{}, "x\npw=(secret) > y\npw=(secret)"},
		{"another field", differences{change("data.a", "old", "hunter2"), change("data.b", "x", "y")}, Secrets{}, "(secret) > (secret); x > y"},
		{"moved in a list", differences{change("args[0]", "old", "-v"), change("args[1]", "-v", "hunter2")}, Secrets{}, "(secret) > -v; -v > (secret)"},
		{"a longer list", differences{change("args", []any{"old"}, []any{"-v", "hunter2"})}, Secrets{}, `["(secret)"] > ["-v","(secret)"]`},
		{"dropped", differences{change("data.a", "x", nil)}, Secrets{}, "x > "},
		{"dropped for a new secret", differences{change("data.a", "old", nil)}, Secrets{Undeclared: true}, "(secret) > "},
		{"dropped password", differences{change("env[DB_PASSWORD].value", "old", nil)}, Secrets{}, "(secret) > "},
		{"dropped from an Application", differences{change("spec.source.helm.values.admin.password", "old", nil)}, Secrets{}, "(secret) > "},
		{"emptied password", differences{change("spec.values.password", "old", "")}, Secrets{}, `(secret) > ""`},
		{"kubectl's copy", differences{change(`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`, "old", nil)}, Secrets{}, "(secret) > "},
	} {
		masker := &secret.Masker{}
		masker.Add("hunter2")
		var got []string
		for _, d := range (concealer{ref: kube.Core("ConfigMap", "a", "b"), masker: masker, Secrets: c.secrets}).conceal(c.differences) {
			got = append(got, word(d.From)+" > "+word(d.To))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

package cloud_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
)

func TestASecondClusterIsAnnounced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("prod", plain), cloud.Spec{})
	w.up()
	first := w.text
	for _, tt := range []struct{ old, now, effect, warning string }{
		{"eu-west-1", "ap-southeast-2", "creates a new cluster prod in ap-southeast-2, beside prod in eu-west-1", "put cluster.region back"},
		{"name: prod", "name: live\nowner: prod", "creates a new cluster live in eu-west-1, beside prod", "put name back"},
		{"name: prod", "name: staging", "creates a new cluster staging in eu-west-1, beside prod", ""},
		{"name: prod\ncluster:\n  region: eu-west-1", "name: prod\nowner: other\ncluster:\n  region: us-east-1", "creates a new cluster prod in us-east-1", ""},
	} {
		w.load(strings.Replace(first, tt.old, tt.now, 1))
		w.use(w.outsider())
		steps, findings := w.plan()
		if got := stepOf(t, steps, "aws/cluster").Effects[0]; got != tt.effect {
			t.Errorf("%q has the effect %q", tt.now, got)
		}
		if tt.warning != "" {
			wantTexts(t, findings.Error(), "warning[other-cluster]", "cluster prod in eu-west-1", tt.warning)
		} else if len(findings) > 0 {
			t.Errorf("%q has the findings %v", tt.now, findings)
		}
	}
}

func TestPinnedAddonsStayWhenSomeoneElseUpgrades(t *testing.T) {
	t.Parallel()
	spec := cloud.Spec{Addons: []cloud.Addon{{Key: "kube-proxy", Addon: "kube-proxy", Name: "kube-proxy", Version: "v1.35.0-eksbuild.2", NoWait: true}}, Adopt: true}
	w := newWorld(t, header("theirs", "  region: eu-west-1\n  version: '1.35'\n  existing: true\n"), spec)
	w.up()
	if _, findings := w.plan(); len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
	get(eks.NewFromConfig(w.outsider()).UpdateClusterVersion(t.Context(), &eks.UpdateClusterVersionInput{Name: &w.b.Name, Version: new("1.36")}))(t)
	w.eventually("the cluster is upgraded", func() bool { return w.facts().Version == "1.36" })
	steps, findings := w.plan()
	wantTexts(t, findings.Error(), "warning[version-mismatch]", "kube-proxy stays at v1.35.0-eksbuild.2, behind the control plane's Kubernetes 1.36")
	if left := changes(steps); len(left) > 0 {
		t.Errorf("the plan has %q", left)
	}

	w.spec.Addons[0].Version = ""
	steps, findings = w.plan()
	moves := slices.ContainsFunc(steps, func(s *graph.Step) bool { return strings.Contains(s.Reason, "add-ons move") })
	if !moves || len(findings) > 0 {
		t.Errorf("with no pin, the plan has %q and %v", changes(steps), findings)
	}
	w.upHas("restarts the pods of add-on kube-proxy")
}

func TestAnSSORoleNeedsItsPath(t *testing.T) {
	t.Parallel()
	bare := roleARN("AWSReservedSSO_Admin_0123456789abcdef")
	for text, line := range map[string]int{
		"  admins: ['" + bare + "']\n":                                           8,
		"teams:\n  ops: {admin: true, members: [{principal: '" + bare + "'}]}\n": 9,
	} {
		findings := cloud.Check(parse(t, header("sso", plain+text)))
		if len(findings) != 1 || findings[0].Severity != diag.Error || findings[0].Line != line {
			t.Fatalf("got %v", findings)
		}
		wantTexts(t, findings.Error(), "without its path", ":role/aws-reserved/sso.amazonaws.com/REGION/AWSReservedSSO_Admin_")
		must(t, cloud.Check(parse(t, header("sso", plain+strings.Replace(text, bare, roleARN(ssoRole), 1)))).Err())
	}
}

package cloud_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
)

// withoutEdge returns a step and all that it still needs once no edge leads to another.
func withoutEdge(steps []*graph.Step, id, need graph.ID) []*graph.Step {
	var g graph.Graph
	g.Add(steps...)
	for _, s := range steps {
		s.Needs = slices.DeleteFunc(s.Needs, func(n graph.Need) bool { return n.ID == need })
	}
	needed := g.Closure(id)
	return slices.DeleteFunc(slices.Clone(steps), func(s *graph.Step) bool { return !needed[s.ID] })
}

// wantRefusal wants a run to fail at its first try of an action, which AWS never gets.
func (w *world) wantRefusal(steps []*graph.Step, action, message string) {
	w.Helper()
	w.audit.take()
	before := len(w.account.Calls())
	wantTexts(w, fmt.Sprint(run(w.Context(), steps)), message)
	for _, call := range w.account.Calls()[before:] {
		if call.Action == action {
			w.Errorf("AWS got %s", action)
		}
	}
	tries := slices.DeleteFunc(w.audit.take(), func(input any) bool {
		tried, _ := demand(w.b, input)
		return tried != action
	})
	if len(tries) != 1 {
		w.Errorf("%s was tried %d times", action, len(tries))
	}
}

func TestAMissingEdgeSendsNoPlaceholder(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ step, need, action string }{
		{"subnet/private-1", "vpc", "ec2:CreateSubnet"},
		{"routes/private-1", "nat/zone-1", "ec2:CreateRoute"},
		{"cluster", "subnet/private-2", "eks:CreateCluster"},
		{"cluster", "kms-key", "eks:CreateCluster"},
		{"nodegroup/main", "role/node", "eks:CreateNodegroup"},
		{"self-managed/own", "launch-template/own", "autoscaling:CreateAutoScalingGroup"},
		{"self-managed/own", "subnet/public-2", "autoscaling:CreateAutoScalingGroup"},
	} {
		t.Run(tt.step+" without "+tt.need, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, header("edges", plain+"  kmsKey: create\n  nodeGroups: {main: {}, own: {selfManaged: true, subnets: [public]}}\n"), cloud.Spec{})
			steps, _ := w.plan()
			if strings.HasPrefix(tt.need, "subnet/public") {
				// The public route table would be refused first.
				steps = withoutEdge(steps, graph.AWS.ID(tt.step), graph.AWS.ID("routes/public"))
			}
			w.wantRefusal(withoutEdge(steps, graph.AWS.ID(tt.step), graph.AWS.ID(tt.need)), tt.action, "holds one for "+tt.need)
		})
	}
}

func TestAPolicyNamesTheRealCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("late", plain), cloud.Spec{})
	plan := func() []*graph.Step {
		state := get(cloud.New(w.config).Observe(t.Context(), w.b))(t)
		policy := func() (map[string]any, error) {
			return policyOn("arn:aws:s3:::" + cmp.Or(state.Facts().Server, cloud.PlaceholderServer) + "/" + cloud.PlaceholderAccount), nil
		}
		steps, findings, err := state.Up(t.Context(), cloud.Spec{Identities: []cloud.Identity{{Key: "app", Namespace: "app", ServiceAccount: "app", Policy: policy}}})
		must(t, err)
		must(t, findings.Err())
		return steps
	}
	w.wantRefusal(withoutEdge(plan(), graph.AWS.ID("identity-role/app"), cloud.ClusterStep()), "iam:PutRolePolicy", "the cluster's endpoint")

	// The role is there now and the cluster is not, which is no reason for the comparison to fail.
	steps := plan()
	wantTexts(t, strings.Join(changes(steps), "\n"), "update aws/identity-role/app", cloud.PlaceholderServer)
	must(t, run(t.Context(), steps))
	if left := changes(plan()); len(left) > 0 {
		t.Errorf("the plan after up is not empty: %q", left)
	}
}

func corednsWith(text string) cloud.Spec {
	values := &source{document: map[string]any{"corefile": text}}
	return cloud.Spec{Addons: []cloud.Addon{{Key: "dns", Addon: "dns", Name: "coredns", NoWait: true, Values: values.read}}}
}

func TestPlaceholdersInTextsAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("texts", plain), corednsWith("# in "+cloud.PlaceholderVPC))
	steps, _ := w.plan()
	w.wantRefusal(steps, "eks:CreateAddon", "the cluster's VPC")

	w.spec = cloud.Spec{}
	w.set(`nodeGroups: {main: {userData: "#!/bin/sh\necho ` + cloud.PlaceholderServer + `"}}`)
	steps, _ = w.plan()
	w.wantRefusal(steps, "ec2:CreateLaunchTemplate", "the cluster's endpoint")
}

func TestAUsersTextIsNoPlaceholder(t *testing.T) {
	t.Parallel()
	const text = "(new vpc)"
	w := newWorld(t, header("mine", plain), corednsWith("a,"+text+",b"))
	w.set(`nodeGroups: {main: {amiType: WINDOWS_CORE_2022_x86_64, userData: "`+text+`"}}`,
		`fargateProfiles: {main: {selectors: [{namespace: a, labels: {a: "`+text+`"}}]}}`,
		`oidc: {issuerUrl: "https://id.example.com", clientId: a, groupsPrefix: "`+text+`", requiredClaims: {a: "`+text+`"}}`)
	w.up()

	// Check refuses such a tag, since IAM would. EC2 takes it.
	w.b.Cluster.Tags = map[string]string{"note": text}
	steps, _ := w.plan()
	must(t, run(t.Context(), withoutEdge(steps, graph.AWS.ID("vpc"), graph.ID{})))
	wantTexts(t, string(get(json.Marshal(w.audit.take()))(t)), `{"Key":"note","Value":"`+text+`"}`)
}

func TestAPlanMayAskAboutAPlaceholder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("asks", plain), cloud.Spec{})
	w.b = parse(t, w.text+"  nodeGroups: {main: {securityGroups: [sg-0123456789abcdef0]}}\n")
	_, findings := w.plan()
	if !slices.ContainsFunc(findings, func(f diag.Finding) bool {
		return strings.HasSuffix(f.Message, "is not in the cluster's VPC, (new vpc)")
	}) {
		t.Errorf("the findings are %v", findings)
	}
}

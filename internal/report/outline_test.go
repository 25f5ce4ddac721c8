package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/plan"
)

const ssoRole = "123456789012:role/aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Payments_0123456789abcdef"

// firstPlan has 92 steps, in no order of groups. Each of its add-ons has that many objects.
func firstPlan(objects int) *plan.Plan {
	p := &plan.Plan{Target: samplePlan().Target}
	add := func(s plan.Step) {
		s.Action = plan.Create
		p.Steps = append(p.Steps, s)
	}
	add(plan.Step{ID: "aws/access/" + ssoRole, Group: plan.GroupTeam, Addon: "team-payments",
		Reason: "the access entry of arn:aws:iam::" + ssoRole + " does not exist", Effects: []string{"AWSReservedSSO_Payments gains access"}})
	for i := range 30 {
		name := fmt.Sprint("app", i)
		add(plan.Step{ID: "aws/role/" + name, Group: plan.GroupAddon, Addon: name, Reason: "the role does not exist",
			Changes: []plan.Change{{Field: "policy.Statement[0].Action", To: "s3:GetObject, s3:PutObject"}}})
		step := plan.Step{ID: "addon/" + name, Group: plan.GroupAddon, Addon: name, Reason: "not installed", Effects: []string{"starts " + name}}
		for n := range objects {
			step.Changes = append(step.Changes, plan.Change{Object: fmt.Sprintf("ConfigMap %s/dashboard-%d", name, n), To: "v1"})
		}
		add(step)
		add(plan.Step{ID: fmt.Sprint("aws/subnet/", i), Group: plan.GroupNetwork, Reason: "does not exist"})
	}
	add(plan.Step{ID: "aws/nodegroup/system", Group: plan.GroupNodes, Changes: []plan.Change{{Field: "max", To: "4"}}, Effects: []string{"starts 3 nodes"}})
	return p
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%.6000s", part, text)
		}
		rest = after
	}
}

func page(t *testing.T, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	if err := (Page{Runs: []Run{{Plan: p}}}).WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReason(t *testing.T) {
	for _, c := range []struct {
		action       plan.Action
		reason, want string
	}{
		{plan.Create, "not installed", ""},
		{plan.Create, "not installed; enabled because web needs it", "enabled because web needs it"},
		{plan.Create, "the VPC does not exist", "the VPC"},
		{plan.Create, "add-on coredns does not exist; enabled because all get it", "add-on coredns; enabled because all get it"},
		{plan.Update, "its Secret does not exist", "its Secret does not exist"},
		{plan.Delete, "the entry of arn:aws:iam::" + ssoRole + " goes", "the entry goes"},
		{plan.Update, "in place of arn:aws:iam::123456789012:role/other", "in place of arn:aws:iam::123456789012:role/other"},
	} {
		equal(t, Reason(plan.Step{ID: "aws/access/" + ssoRole, Action: c.action, Reason: c.reason}), c.want)
	}
}

func TestAFirstPlan(t *testing.T) {
	p := firstPlan(3)
	for _, text := range []string{Text{}.Plan(p), Markdown("prod", p), page(t, p)} {
		inOrder(t, text, "123456789012", "Effects", "starts 3 nodes", "22 more effects", "Network", "aws/subnet/29", "Nodes", "max: 4",
			"Add-on", "s3:GetObject", "ConfigMap app0/dashboard-2", "Team", "gains access")
		if strings.Contains(text, "does not exist") || strings.Contains(text, "not installed") {
			t.Errorf("a stock reason is shown:\n%s", text)
		}
	}
	brief := Text{}.Brief(p)
	inOrder(t, brief, "max: 4", "s3:GetObject", "(3 new objects)")
	if strings.Contains(brief, "dashboard") {
		t.Errorf("a brief plan lists new objects:\n%s", brief)
	}
}

func TestTheSummaryComesFirst(t *testing.T) {
	p := samplePlan()
	summary := []string{"eu-west-1", "opens to 0.0.0.0/0", "put publicAccessCidrs back", "--allow exposure", "Effects", "restarts Deployment", "Deletions", "Service web/old", "it has ended"}
	inOrder(t, Markdown("prod", p), append(summary, "<details>", "spec.replicas")...)
	inOrder(t, page(t, p), append(summary, "spec.replicas", "<svg", "Why each step waits")...)
}

func TestANewAdminIsNeverFolded(t *testing.T) {
	const effect = "ServiceAccount backup/backup gains the role cluster-admin in the whole cluster"
	p := firstPlan(1)
	p.Steps = append(p.Steps, plan.Step{ID: "addon/velero", Action: plan.Create, Group: plan.GroupAddon, Addon: "velero", Effects: []string{effect}})
	if o := newOutline(p); len(o.MoreEffects) == 0 || o.Effects[0].Texts[0] != effect {
		t.Errorf("the summary has %v, and folds %d", o.Effects, len(o.MoreEffects))
	}
}

func TestDeletions(t *testing.T) {
	p := &plan.Plan{Steps: []plan.Step{
		{ID: "addon/old", Addon: "old", Action: plan.Delete, Reason: "it goes", Changes: []plan.Change{{Object: "Service a/b", From: "v1"}}},
		{ID: "aws/fargate/batch", Group: plan.GroupNodes, Action: plan.Update, Basis: plan.Basis{Recreates: true}},
	}}
	inOrder(t, Text{}.Plan(p), "Deletions:\n  addon/old          it goes (1 object)\n  aws/fargate/batch  it is deleted and made again\n\n")

	teardown := firstPlan(0)
	for i := range teardown.Steps {
		teardown.Steps[i].Action, teardown.Steps[i].Effects = plan.Delete, nil
	}
	summary, _, _ := strings.Cut(Text{}.Plan(teardown), "\nNetwork\n")
	for _, s := range teardown.Steps {
		inOrder(t, summary, s.ID)
	}
	if n := strings.Count(summary, "\n"); n > 50 {
		t.Errorf("the summary of 92 deletions takes %d lines", n)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	with := func(p *plan.Plan, steps ...plan.Step) *plan.Plan {
		p.Hazards, p.Steps = samplePlan().Hazards, slices.Concat(p.Steps, samplePlan().Steps, steps)
		p.Steps = append(p.Steps, plan.Step{ID: "addon/old", Addon: "old", Action: plan.Delete, Changes: []plan.Change{{Object: "Secret old/key", From: "v1"}}})
		return p
	}
	big := plan.Step{ID: "addon/big", Addon: "big", Action: plan.Update, Changes: []plan.Change{{Field: "conf", To: numbered(40000, "setting_%d: on\n")}}}
	var many []plan.Step
	var warnings diag.Findings
	for i := range 4000 {
		many = append(many, plan.Step{ID: fmt.Sprint("namespace/tenant-", i), Action: plan.Create})
		warnings = append(warnings, diag.Warningf(diag.Retired, diag.Position{}, "number %d has ended", i))
	}
	warned := with(firstPlan(1))
	warned.Findings = warnings
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"new objects", Markdown("prod", with(firstPlan(100))), []string{"s3:GetObject", "(100 new objects)", "spec.replicas", "leaves out the objects of new add-ons.**"}},
		{"a long text", Markdown("prod", with(firstPlan(1), big)), []string{"setting_1000:", "lines left out)\n```", "spec.replicas", "lines marked above"}},
		{"many steps", Markdown("prod", with(firstPlan(1), many...)), []string{"leaves out the steps that create"}},
		{"many findings", Markdown("prod", warned), []string{"lines left out)", "spec.replicas"}},
		{"a fleet", MarkdownFleet("all", "table\n", []Result{{Name: "a", Plan: with(firstPlan(1), big)}, {Name: "b", Plan: with(firstPlan(1), big)}, {Name: "c", Failure: "no reply"}}),
			[]string{"for `a`", "setting_100:", "for `b`", "--allow outage", "setting_100:", "could not plan `c`", "no reply"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if len(c.text) > 65536 {
				t.Errorf("it has %d bytes", len(c.text))
			}
			inOrder(t, c.text, c.want...)
			inOrder(t, c.text, "--allow outage", "restarts Deployment web/web", "gains access", "Service web/old", "Secret old/key", "slipway plan --report")
		})
	}
}

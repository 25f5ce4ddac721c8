package report

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/plan"
)

func samplePlan() *plan.Plan {
	return &plan.Plan{
		Target: plan.Target{Name: "prod", Owner: "prod", Account: "123456789012", Region: "eu-west-1"},
		Hazards: []plan.Hazard{
			{Kind: plan.Exposure, Message: "the endpoint of cluster prod opens to 0.0.0.0/0", Objects: []string{"cluster prod"}, Fix: "put publicAccessCidrs back"},
			{Kind: plan.Outage, Message: "Deployment web/web-2 has nowhere to go", Objects: []string{"Deployment web/web", "Deployment web/web-2"}},
		},
		Steps: []plan.Step{
			{ID: "aws/vpc", Action: plan.None},
			{ID: "aws/cluster", Action: plan.Update, Reason: "differs", Needs: []string{"aws/vpc"}, Why: map[string]string{"aws/vpc": "its subnets"},
				Effects: []string{"the upgrade cannot be undone"}, Changes: []plan.Change{{Field: "version", From: "1.35", To: "1.36"}}},
			{ID: "addon/new", Addon: "new", Action: plan.Create, Reason: "not installed", Needs: []string{"aws/vpc", "aws/cluster"},
				Changes: []plan.Change{{Object: "Service new/new", To: "created"}}},
			{ID: "addon/web", Addon: "web", Action: plan.Update, Reason: "drifted", Effects: []string{"restarts Deployment web/web"}, Needs: []string{"aws/cluster"}, Changes: []plan.Change{
				{Object: "Deployment web/web", Field: "spec.replicas", From: "5", To: "2"},
				{Object: "Deployment web/web", Field: "metadata.labels.tier", To: "front"},
				{Object: "ConfigMap web/web", Field: "data.conf", From: "a\nb\nc\nd\ne\nf\n", To: "a\nb\nc\nd\ne\nF\n"},
				{Object: "Service web/old", From: "present"},
			}},
		},
		Findings: diag.Findings{diag.Warningf(diag.Retired, diag.Position{File: "slipway.yaml", Line: 9}, "it has ended").For("web").WithFix("use another")},
		Kept:     []string{"volume vol-1"},
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Error(diff)
	}
}

func TestPlanAsText(t *testing.T) {
	equal(t, Text{}.Plan(samplePlan()), `
Cluster: prod (account 123456789012, region eu-west-1)
Changes: 1 to create, 2 to update, 1 unchanged

hazard[exposure]: the endpoint of cluster prod opens to 0.0.0.0/0
  fix: put publicAccessCidrs back
  to consent: --allow exposure
hazard[outage]: Deployment web/web-2 has nowhere to go
  at risk: Deployment web/web
  to consent: --allow outage
To consent to all: --allow exposure,outage

Effects:
  aws/cluster  the upgrade cannot be undone
  addon/web    restarts Deployment web/web

Deletions:
  addon/web  Service web/old

slipway.yaml:9: warning[retired]: web: it has ended
  fix: use another

Cluster
~ aws/cluster  differs
    ! the upgrade cannot be undone
    ~ version: 1.35 -> 1.36

Add-on new
+ addon/new
    + Service new/new

Add-on web
~ addon/web  drifted
    ! restarts Deployment web/web
    ~ Deployment web/web
    ~   spec.replicas: 5 -> 2
    +   metadata.labels.tier: front
    ~ ConfigMap web/web
    ~   data.conf:
          c
          d
          e
    -     f
    +     F
    - Service web/old

Kept:
  volume vol-1

Plan: 1 to create, 2 to update, 1 unchanged.
`)
	equal(t, Text{}.Plan(&plan.Plan{Steps: samplePlan().Steps[:1]}), "No changes.\n")
	equal(t, Text{}.Plan(&plan.Plan{Target: plan.Target{Name: "apps", Owner: "shop", KubeContext: "kind"}}), "Cluster: apps (context kind, owner shop)\n\nNo changes.\n")
}

func TestGraphs(t *testing.T) {
	p := &plan.Plan{Steps: samplePlan().Steps[:2]}
	p.Steps[1].Why["aws/vpc"] = `its "subnets" <b>\`
	equal(t, Text{}.Graph(p), "aws/vpc\naws/cluster\n  after aws/vpc  its \"subnets\" <b>\\\n")
	equal(t, DOT(p), `
digraph slipway {
  rankdir=LR;
  node [shape=box];
  "aws/vpc";
  "aws/cluster";
  "aws/vpc" -> "aws/cluster" [label="its \"subnets\" <b>\\"];
}
`)
	equal(t, Mermaid(p), `
flowchart LR
  s0["aws/vpc"]
  s1["aws/cluster"]
  s0 -->|"its #34;subnets#34; #60;b#62;#92;"| s1
`)
}

// markup is text that each format would act on if it were not escaped.
const markup = "<marquee>\"|```\n\x1b[2J</pre></svg><marquee>"

func markupPlan() *plan.Plan {
	return &plan.Plan{
		Target:  plan.Target{Name: markup, Account: markup, KubeContext: markup},
		Hazards: []plan.Hazard{{Kind: markup, Message: "x " + markup, Objects: []string{"y " + markup}, Fix: markup}},
		Steps: []plan.Step{
			{ID: markup, Addon: markup, Action: plan.Create, Reason: markup, Effects: []string{markup}},
			{ID: "a" + markup, Action: plan.Delete, Reason: markup},
			{ID: "b", Action: plan.Update, Needs: []string{markup}, Why: map[string]string{markup: markup},
				Changes: []plan.Change{{Object: markup, Field: markup, From: "x", To: markup}}},
		},
		Findings: diag.Findings{{Severity: diag.Warning, Addon: markup, Object: markup, Message: markup, Fix: markup}},
		Notes:    []string{markup},
		Kept:     []string{markup},
	}
}

func TestTextCannotSteerATerminal(t *testing.T) {
	p := markupPlan()
	for _, text := range []string{Text{}.Plan(p), Text{}.Graph(p), Markdown(markup, p), DOT(p), Mermaid(p)} {
		if strings.Contains(text, "\x1b") {
			t.Errorf("an escape character got through: %q", text)
		}
	}
}

func TestMarkdownKeepsTextInCode(t *testing.T) {
	text := Markdown("staging", markupPlan())
	for _, want := range []string{"\n````text\n", "\n````diff\n", "<code>&lt;marquee&gt;"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	code := regexp.MustCompile("(?ms)^````\\w+$.*?^````$|```` [^\n]*? ````")
	if prose := code.ReplaceAllString(text, ""); strings.Contains(prose, "<marquee>") {
		t.Errorf("text is outside code:\n%s", prose)
	}
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	events := []plan.Event{{Step: markup, State: plan.Started}, {Step: markup, State: plan.Failed, Message: markup}}
	var out strings.Builder
	page := Page{Command: "up", Blueprint: markup, Runs: []Run{{"up", markupPlan(), events}, {Name: "refused"}}, Err: errors.New(markup)}
	if err := page.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	doc, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	asText := 0
	for n := range doc.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"marquee", "script", "link", "img"}, n.Data) {
			t.Errorf("the page has a %s element", n.Data)
		}
		if n.Type == html.TextNode && strings.Contains(n.Data, "<marquee>") {
			asText++
		}
	}
	if asText < 10 || strings.Contains(out.String(), "ZgotmplZ") {
		t.Errorf("the text shows in only %d places, or a value was refused:\n%s", asText, &out)
	}
}

func TestCriticalPathAndArrows(t *testing.T) {
	var events []plan.Event
	ran := func(step string, start, end int64) {
		events = append(events, plan.Event{Step: step, State: plan.Started, Time: time.Unix(start, 0)}, plan.Event{Step: step, State: plan.Done, Time: time.Unix(end, 0)})
	}
	ran("aws/vpc", 10, 11)
	ran("addon/web", 11, 20)
	ran("addon/new", 11, 14)
	line := newTimeline(samplePlan(), events)
	var path []string
	for _, s := range line.Path() {
		path = append(path, s.Step)
	}
	// The path leads through aws/cluster, which had no events.
	equal(t, strings.Join(path, " "), "aws/vpc addon/web")
	if got := line.Percent(line.Spans[1].Took()); got != 90 {
		t.Errorf("9s of 10s is %v%%", got)
	}
	if arrows := draw(samplePlan(), line).Arrows; len(arrows) != 3 {
		t.Errorf("aws/cluster implies aws/vpc, which leaves 3 arrows, not %v", arrows)
	}
}

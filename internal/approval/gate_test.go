package approval

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/plan"
)

func TestGate(t *testing.T) {
	small, large := planOf(step("update a")), planOf(step("update a"), step("delete b"))
	risky := &plan.Plan{Steps: large.Steps, Hazards: []plan.Hazard{{Kind: plan.Outage}, {Kind: plan.Removal}}}
	elsewhere := &plan.Plan{Target: plan.Target{Region: "us-east-1"}}
	for name, c := range map[string]struct {
		gate   Gate
		person bool
		plans  []*plan.Plan
		want   string
	}{
		"an empty plan":            {plans: []*plan.Plan{planOf()}},
		"asked once":               {plans: []*plan.Plan{large, small}, want: "confirm"},
		"asked again":              {plans: []*plan.Plan{small, large}, want: "confirm confirm"},
		"yes is not enough":        {plans: []*plan.Plan{risky}, want: "hazard"},
		"nor is one kind":          {gate: Gate{Allow: []plan.HazardKind{plan.Removal}}, plans: []*plan.Plan{risky}, want: "hazard"},
		"nor a saved plan":         {gate: Gate{Approved: risky}, plans: []*plan.Plan{risky}, want: "hazard"},
		"all kinds are":            {gate: Gate{Allow: plan.HazardKinds()}, plans: []*plan.Plan{risky}, want: "confirm"},
		"a person consents once":   {person: true, plans: []*plan.Plan{risky, risky}, want: "consent"},
		"a hazard under the lock":  {plans: []*plan.Plan{large, risky}, want: "confirm hazard"},
		"more than was saved":      {gate: Gate{Approved: small}, plans: []*plan.Plan{small, large}, want: "confirm unapproved"},
		"no more than was saved":   {gate: Gate{Approved: large}, plans: []*plan.Plan{small, large}, want: "confirm"},
		"a hazard that was unseen": {gate: Gate{Approved: large, Allow: plan.HazardKinds()}, plans: []*plan.Plan{risky}, want: "unapproved"},
		"another cluster":          {gate: Gate{Approved: small}, plans: []*plan.Plan{elsewhere}, want: "refused"},
	} {
		var story []string
		asking := func(word string) func(context.Context, *plan.Plan) error {
			return func(context.Context, *plan.Plan) error { story = append(story, word); return nil }
		}
		c.gate.Confirm = asking("confirm")
		if c.person {
			c.gate.Consent = asking("consent")
		}
		for _, p := range c.plans {
			switch err := c.gate.Pass(t.Context(), p); {
			case errors.As(err, new(*plan.HazardError)):
				story = append(story, "hazard")
			case errors.As(err, new(*plan.UnapprovedError)):
				story = append(story, "unapproved")
			case err != nil:
				story = append(story, "refused")
			}
		}
		if got := strings.Join(story, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASavedPlanKnowsASecretsDigestWithoutHoldingIt(t *testing.T) {
	holding := func(digest string) *plan.Plan {
		return planOf(with(step("update a"), plan.Basis{Digest: digest, Secret: true}))
	}
	path := filepath.Join(t.TempDir(), "saved.plan")
	if err := Save(t.Context(), path, plan.Saved{Plans: map[string]*plan.Plan{"shop": holding("guessable")}}); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); strings.Contains(string(text), "guessable") {
		t.Errorf("the digest is in the open:\n%s", text)
	}
	saved, err := Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if approved := saved.Plans["shop"]; !Covers(approved, holding("guessable")) || Covers(approved, holding("another")) {
		t.Error("it must cover the same digest, and no other")
	}
}

func TestLoadSaysWhatIsWrongWithAFile(t *testing.T) {
	const whole = `{"apiVersion": "slipway.dev/v1", "kind": "Plan", "clusters": {"shop": {}}}`
	for text, want := range map[string]string{
		"\ufeff" + whole + "\r\n":             "",
		"\n" + whole[:40]:                     "saved.plan:2: this is not a whole saved plan",
		"":                                    "saved.plan:1: this is not a whole saved plan",
		`{"steps": []}`:                       "is not a saved plan",
		`[]`:                                  "is not a saved plan",
		strings.Replace(whole, "v1", "v9", 1): `has the format "slipway.dev/v9"`,
	} {
		path := filepath.Join(t.TempDir(), "saved.plan")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(t.Context(), path)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

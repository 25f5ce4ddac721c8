package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// Summary counts a plan's steps in one sentence.
func Summary(p *plan.Plan) string {
	if p.Empty() {
		return "No changes."
	}
	return "Plan: " + Counts(p.Steps) + "."
}

// Counts counts steps by what they would do, such as "3 to create, 1 unchanged".
func Counts(steps []plan.Step) string {
	return countActions(steps, "to create", "to update", "to adopt", "to delete")
}

// Outcome counts the steps of a plan that has run, such as "3 created, 1 updated".
func Outcome(p *plan.Plan) string {
	return countActions(p.Steps, "created", "updated", "adopted", "deleted")
}

func countActions(steps []plan.Step, create, update, adopt, remove string) string {
	counts := map[plan.Action]int{}
	for _, s := range steps {
		counts[s.Action]++
	}
	var parts []string
	words := []string{create, update, adopt, remove, "unchanged"}
	for i, action := range []plan.Action{plan.Create, plan.Update, plan.Adopt, plan.Delete, plan.None} {
		if n := counts[action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, words[i]))
		}
	}
	return strings.Join(parts, ", ")
}

func changing(p *plan.Plan) []plan.Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s plan.Step) bool { return s.Action == plan.None })
}

func sign(action plan.Action) string {
	return map[plan.Action]string{plan.Create: "+", plan.Update: "~", plan.Adopt: ">", plan.Delete: "-", plan.None: "="}[action]
}

// Reason returns a step's reason without what its action or id says already.
func Reason(s plan.Step) string {
	reason := OneLine(s.Reason)
	if s.Action == plan.Create {
		first, rest, _ := strings.Cut(reason, "; ")
		if first == "not installed" || first == "does not exist" {
			return rest
		}
		reason = strings.TrimSuffix(first, " does not exist") + reason[len(first):]
	}
	// An access entry's id holds its principal, whose ARN can fill a line by itself.
	for _, match := range ofPrincipal.FindAllStringSubmatch(reason, -1) {
		if strings.HasSuffix(s.ID, "/"+match[1]) {
			reason = strings.Replace(reason, match[0], "", 1)
		}
	}
	return reason
}

var ofPrincipal = regexp.MustCompile(` of arn:[\w-]+:iam::(\d+:(?:role|user)/[\w+=,.@/-]*\w)`)

// place says where a cluster is, in pairs such as "account" and its id.
func place(t plan.Target) [][2]string {
	pairs := [][2]string{{"account", t.Account}, {"region", t.Region}, {"context", t.KubeContext}}
	if t.Owner != t.Name {
		pairs = append(pairs, [2]string{"owner", t.Owner})
	}
	return slices.DeleteFunc(pairs, func(pair [2]string) bool { return pair[1] == "" })
}

// Target names a cluster and says where it is, as in "prod (account 123456789012, region eu-west-1)".
func Target(t plan.Target) string {
	var parts []string
	for _, pair := range place(t) {
		parts = append(parts, pair[0]+" "+pair[1])
	}
	if len(parts) == 0 {
		return OneLine(t.Name)
	}
	return OneLine(t.Name + " (" + strings.Join(parts, ", ") + ")")
}

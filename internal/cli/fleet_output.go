package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cli/console"
	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/plan"
)

func (r *fleetRun) printOutcomes(outcomes []slipway.Outcome) error {
	if r.output.name == "json" {
		return r.printFleetJSON(outcomes)
	}
	var b strings.Builder
	var results []report.Result
	common, outcomes := commonNotes(outcomes)
	if !r.shown && len(common) > 0 && r.output.name == "text" {
		b.WriteString(r.text().Notes(common) + "\n")
	}
	rows := [][]string{{"WAVE", "CLUSTER", "REGION", "RESULT", ""}}
	for _, o := range outcomes {
		if r.output.name == "markdown" {
			results = append(results, resultOf(o))
		} else {
			b.WriteString(section(r.text(), o, r.details(r.text(), o)))
		}
		result, summary := r.result(o)
		if o.Plan != nil && len(o.Plan.Hazards) > 0 {
			summary = strings.TrimSuffix("hazards: "+report.HazardKinds(o.Plan.Hazards)+"; "+summary, "; ")
		}
		rows = append(rows, []string{o.Wave, o.Name, cmp.Or(o.Region, "-"), result, summary})
	}
	if r.output.name == "markdown" {
		return r.print(report.MarkdownFleet(r.name, report.Text{}.Notes(common)+report.Table("", rows), results))
	}
	if r.shown && b.Len() == 0 {
		b.WriteString("\n")
	}
	return r.print(b.String() + report.Table("", rows))
}

// commonNotes takes out the notes that every cluster has, so that they are said once.
func commonNotes(outcomes []slipway.Outcome) (common []string, rest []slipway.Outcome) {
	common = slices.DeleteFunc(slices.Clone(outcomes[0].Notes), func(note string) bool {
		return slices.ContainsFunc(outcomes, func(o slipway.Outcome) bool { return !slices.Contains(o.Notes, note) })
	})
	for _, o := range outcomes {
		o.Notes = slices.DeleteFunc(slices.Clone(o.Notes), func(note string) bool { return slices.Contains(common, note) })
		if o.Plan != nil {
			p := *o.Plan
			p.Notes, o.Plan = o.Notes, &p
		}
		rest = append(rest, o)
	}
	return common, rest
}

// section puts a cluster's name over what there is to say about it, if anything.
func section(t report.Text, o slipway.Outcome, body string) string {
	if body == "" {
		return ""
	}
	return t.Paint(report.Bold, report.OneLine(fmt.Sprintf("== %s (wave %s)", o.Name, o.Wave))) + "\n" + body + "\n"
}

// failure returns why a cluster failed, unless its findings or the interruption say all.
func failure(o slipway.Outcome) string {
	if o.Err == nil || o.Err.Error() == o.Findings.Error() || errors.Is(o.Err, context.Canceled) {
		return ""
	}
	return o.Err.Error()
}

func (r *fleetRun) details(t report.Text, o slipway.Outcome) string {
	switch {
	case failure(o) != "":
		return refusalOf(t, o.Plan, o.Err) + console.Error(r.out, failure(o))
	case o.State != nil && r.is("all"):
		return statusText(t, o.State, true)
	case o.State != nil:
		return statusProblems(t, o.State)
	case r.cmd.Name() == "plan" && changes(o):
		return t.Plan(o.Plan)
	case r.shown && o.Err == nil:
		return ""
	}
	return t.Findings(o.Findings) + t.Notes(o.Notes)
}

func resultOf(o slipway.Outcome) report.Result {
	if o.Err != nil {
		return report.Result{Name: o.Name, Findings: o.Findings, Failure: o.Err.Error()}
	}
	return report.Result{Name: o.Name, Plan: o.Plan}
}

// result returns one word for how a cluster fared, and a summary.
func (r *fleetRun) result(o slipway.Outcome) (word, summary string) {
	up := r.cmd.Name() == "up"
	switch {
	case errors.Is(o.Err, context.Canceled):
		return "interrupted", ""
	case o.Findings.Err() != nil:
		return "refused", report.Tally(o.Findings)
	case refusalOf(report.Text{}, o.Plan, o.Err) != "", o.Err != nil && o.Plan != nil && !o.Ran:
		return "refused", ""
	case o.Err != nil:
		return "failed", ""
	case up && !o.Ran:
		return "skipped", ""
	case up && changes(o):
		return "changed", fmt.Sprintf("%s (%s)", report.Outcome(o.Plan), report.Duration(o.Took))
	case changes(o):
		return "changes", report.Counts(o.Plan.Steps)
	case o.Plan != nil:
		return "unchanged", ""
	case o.State != nil && slices.ContainsFunc(o.State.Items, amiss):
		return "degraded", statusTally(o.State.Items)
	case o.State != nil:
		return "healthy", ""
	case len(o.Findings) > 0:
		return "passed", report.Tally(o.Findings)
	}
	return "passed", ""
}

func (r *fleetRun) printFleetJSON(outcomes []slipway.Outcome) error {
	type cluster struct {
		Name     string            `json:"name"`
		Wave     string            `json:"wave"`
		Region   string            `json:"region,omitempty"`
		Result   string            `json:"result"`
		Error    string            `json:"error,omitempty"`
		Findings diag.Findings     `json:"findings"`
		Notes    []string          `json:"notes,omitempty"`
		Target   plan.Target       `json:"target,omitzero"`
		Hazards  []plan.Hazard     `json:"hazards,omitzero"`
		Kept     []string          `json:"kept,omitempty"`
		Steps    []plan.Step       `json:"steps,omitempty"`
		Cluster  map[string]string `json:"cluster,omitempty"`
		Items    []slipway.Item    `json:"items,omitempty"`
	}
	var clusters []cluster
	var all diag.Findings
	for _, o := range outcomes {
		c := cluster{Name: o.Name, Wave: o.Wave, Region: o.Region, Error: failure(o), Findings: o.Findings.Sorted(), Notes: o.Notes}
		c.Result, _ = r.result(o)
		if c.Error != "" {
			r.log.Fail(o.Name + ": " + c.Error)
		}
		if o.Plan != nil {
			c.Target, c.Hazards = o.Plan.Target, orEmpty(o.Plan.Hazards)
			c.Steps, c.Kept = o.Plan.Steps, o.Plan.Kept
		}
		if o.State != nil {
			c.Cluster, c.Items = o.State.Cluster, o.State.Items
		}
		clusters, all = append(clusters, c), append(all, o.Findings...)
	}
	return r.printJSON(struct {
		Clusters []cluster     `json:"clusters"`
		Findings diag.Findings `json:"findings"`
	}{clusters, all.Sorted()})
}

package report

import (
	_ "embed" // for the page's template
	"errors"
	"html/template"
	"io"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/plan"
)

//go:embed page.html
var pageTemplate string

// Page is what one command did.
type Page struct {
	Command, Blueprint, Version string
	Time                        time.Time
	Runs                        []Run
	// Err is why the command failed.
	Err error
}

// Run is one plan, and its events if it ran. Plan is nil if the run was refused.
type Run struct {
	Name   string
	Plan   *plan.Plan
	Events []plan.Event
}

type runView struct {
	Run
	Outline  outline
	Timeline timeline
	Drawing  drawing
}

// WriteHTML writes the page as one file, which has no script and loads nothing.
func (p Page) WriteHTML(w io.Writer) error {
	view := struct {
		Page
		Findings diag.Findings
		Failure  string
		Hazards  int
		Views    []runView
	}{Page: p}
	if findings, ok := errors.AsType[diag.Findings](p.Err); ok {
		view.Findings = findings
	}
	if p.Err != nil && p.Err.Error() != view.Findings.Error() {
		view.Failure = Clean(p.Err.Error())
	}
	for _, run := range p.Runs {
		if run.Plan != nil {
			t := newTimeline(run.Plan, run.Events)
			view.Views = append(view.Views, runView{run, newOutline(run.Plan), t, draw(run.Plan, t)})
			view.Hazards += len(run.Plan.Hazards)
			view.Findings = append(view.Findings.Sorted(), run.Plan.Findings...)
		}
	}
	view.Findings = view.Findings.Sorted()
	t, err := template.New("page").Funcs(template.FuncMap{
		"duration": Duration, "tally": Tally, "count": Count, "place": placeInChart,
		"summary": Summary, "target": Target, "reason": Reason, "atRisk": atRisk, "texts": countTexts,
		"class": func(sign string) string {
			return map[string]string{"+": "create", "-": "delete", "~": "update", "!": "effect"}[sign]
		},
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, view)
}

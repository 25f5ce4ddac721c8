package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// idWidth is the most that a column of ids is padded to.
const idWidth = 36

// Plan shows a summary, and then every step that changes something, with its effects and differences.
func (t Text) Plan(p *plan.Plan) string {
	return t.plan(p, func(e entry) []diffLine { return e.Lines })
}

// Brief is Plan without the objects of new add-ons, for a reader about to say yes.
func (t Text) Brief(p *plan.Plan) string { return t.plan(p, entry.brief) }

func (t Text) plan(p *plan.Plan, details func(entry) []diffLine) string {
	o := newOutline(p)
	effects := t.facts(o.Effects)
	if n := countTexts(o.MoreEffects); n > 0 {
		effects += fmt.Sprintf("  %s of what is created, marked ! below\n", Count(n, "more effect"))
	}
	blocks := []string{
		t.heading(p), t.Hazards(p.Hazards), t.titled("Effects:", effects), t.titled("Deletions:", t.facts(o.Deletions)),
		t.Findings(p.Findings) + t.Notes(p.Notes),
	}
	for _, s := range o.Sections {
		var b strings.Builder
		width := s.idWidth()
		for _, e := range s.Entries {
			b.WriteString(t.step(e, width) + Indent("    ", t.lines(details(e))))
		}
		blocks = append(blocks, t.titled(s.Title(), b.String()))
	}
	blocks = append(blocks, t.Kept(p), t.Paint(Bold, Summary(p))+"\n")
	return strings.Join(slices.DeleteFunc(blocks, func(s string) bool { return s == "" }), "\n")
}

func (t Text) heading(p *plan.Plan) string {
	heading := ""
	if p.Target.Name != "" {
		heading = t.Paint(Bold, "Cluster:") + " " + Target(p.Target) + "\n"
	}
	if !p.Empty() {
		heading += t.Paint(Bold, "Changes:") + " " + Counts(p.Steps) + "\n"
	}
	return heading
}

// Hazards shows each hazard with what is at risk, how to avoid it, and how to consent to it.
func (t Text) Hazards(hazards []plan.Hazard) string {
	var b strings.Builder
	for _, h := range hazards {
		kind := OneLine(string(h.Kind))
		b.WriteString(t.Paint(Bold+";"+Red, "hazard["+kind+"]") + ": " + OneLine(h.Message) + "\n")
		for _, object := range atRisk(h) {
			b.WriteString("  at risk: " + OneLine(object) + "\n")
		}
		if h.Fix != "" {
			b.WriteString("  fix: " + OneLine(h.Fix) + "\n")
		}
		b.WriteString("  to consent: --allow " + kind + "\n")
	}
	if kinds := HazardKinds(hazards); strings.Contains(kinds, ",") {
		b.WriteString("To consent to all: --allow " + kinds + "\n")
	}
	return b.String()
}

func (t Text) titled(title, body string) string {
	if body == "" {
		return ""
	}
	return t.Paint(Bold, title) + "\n" + body
}

// facts puts each subject's texts in a column beside it, or under it if it is long.
func (t Text) facts(facts []fact) string {
	width := 0
	for _, f := range facts {
		if len(f.Subject) <= idWidth {
			width = max(width, len(f.Subject))
		}
	}
	var b strings.Builder
	for _, f := range facts {
		subject := OneLine(f.Subject)
		if len(f.Subject) > idWidth {
			b.WriteString("  " + subject + "\n")
			subject = ""
		}
		for _, text := range f.Texts {
			b.WriteString(strings.TrimRight(fmt.Sprintf("  %-*s  %s", width, subject, OneLine(text)), " ") + "\n")
			subject = ""
		}
	}
	return b.String()
}

// step returns the line that scripts look for: the sign, the id and the reason.
func (t Text) step(e entry, width int) string {
	mark := sign(e.Action)
	line := fmt.Sprintf("%s %-*s  %s", t.Paint(colorOf(mark), mark), width, OneLine(e.ID), t.Paint(Dim, Reason(e.Step)))
	return strings.TrimRight(line, " ") + "\n"
}

func (s section) idWidth() int {
	width := 0
	for _, e := range s.Entries {
		if len(e.ID) <= idWidth {
			width = max(width, len(e.ID))
		}
	}
	return width
}

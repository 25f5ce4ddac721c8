package report

import (
	"fmt"
	"html"
	"sort"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/plan"
)

// commentLimit is GitHub's 65,536 characters for a comment, less some for the pipeline that posts it.
const commentLimit = 65000

// Result is one cluster's plan, or else the findings or the failure that stopped it.
type Result struct {
	Name     string
	Plan     *plan.Plan
	Findings diag.Findings
	Failure  string
}

// Markdown shows a plan as a comment for a pull request. All that comes from a blueprint, a chart
// or a cluster is inside code, where it cannot mention anyone, link or load an image.
func Markdown(name string, p *plan.Plan) string { return comment("", Result{Name: name, Plan: p}) }

// MarkdownRefusal is Markdown for a plan that findings stopped.
func MarkdownRefusal(name string, findings diag.Findings) string {
	return comment("", Result{Name: name, Findings: findings})
}

// MarkdownFleet is Markdown for several clusters in one comment, under a table in plain text.
func MarkdownFleet(name, table string, results []Result) string {
	return comment("### Slipway plan for the fleet "+codeSpan(name)+"\n"+codeBlock("text", table)+"\n", results...)
}

// abridgement says what a comment leaves out, in order to fit. Each leaves out more than the one before.
type abridgement int

const (
	unabridged abridgement = iota
	// withoutNewObjects only counts the objects of new add-ons.
	withoutNewObjects
	// shortDetails cuts the differences of each step but those that delete.
	shortDetails
	// onlyDeletions lists no other step, and cuts the objects of those.
	onlyDeletions
)

// markdown writes results. room is the bytes that each text may take which the abridgement cuts.
type markdown struct {
	abridgement abridgement
	room        int
}

// roomForFindings is left to findings and notes, however short the details are cut.
const roomForFindings = 4000

// comment returns the fullest form that fits. Hazards, effects and deletions are in all of them.
func comment(head string, results ...Result) string {
	outlines := make([]outline, len(results))
	for i, r := range results {
		if r.Plan != nil {
			outlines[i] = newOutline(r.Plan)
		}
	}
	write := func(m markdown) string {
		parts := make([]string, len(results))
		for i, r := range results {
			parts[i] = m.result(r, outlines[i])
		}
		return head + strings.Join(parts, "\n") + m.notice()
	}
	for _, a := range []abridgement{unabridged, withoutNewObjects} {
		if text := write(markdown{abridgement: a}); len(text) <= commentLimit {
			return text
		}
	}
	for _, a := range []abridgement{shortDetails, onlyDeletions} {
		tooMuch := sort.Search(commentLimit, func(room int) bool { return len(write(markdown{a, room})) > commentLimit })
		if tooMuch > 0 {
			return write(markdown{a, tooMuch - 1})
		}
	}
	return write(markdown{abridgement: onlyDeletions})
}

func (m markdown) notice() string {
	var lost string
	switch m.abridgement {
	case unabridged:
		return ""
	case withoutNewObjects:
		lost = "the objects of new add-ons"
	case shortDetails:
		lost = "the objects of new add-ons, and the lines marked above"
	case onlyDeletions:
		lost = "the steps that create, update or adopt, and the lines marked above"
	}
	return "\n> [!NOTE]\n> **To fit in a comment, this leaves out " + lost + ".** The lists of hazards, effects and deletions are whole.\n" +
		"> To see everything, run `slipway plan`, or open the page that `slipway plan --report plan.html` writes.\n"
}

func (m markdown) result(r Result, o outline) string {
	head := "### Slipway plan for " + codeSpan(r.Name) + "\n\n"
	switch {
	case r.Plan != nil:
	case r.Findings.Err() != nil || r.Failure == "":
		return head + "**Refused: " + Tally(r.Findings) + ".**\n" + m.remarks(Text{}.Findings(r.Findings))
	default:
		return "### Slipway could not plan " + codeSpan(r.Name) + "\n" + m.remarks(Clean(r.Failure)+"\n")
	}
	var b strings.Builder
	b.WriteString(head + "**" + Summary(o.Plan) + "**\n" + markdownPlace(o.Target) + markdownHazards(o.Hazards))
	effects := markdownFacts(o.Effects)
	if n := countTexts(o.MoreEffects); n > 0 {
		effects += fold(Count(n, "more effect")+" of what is created", markdownFacts(o.MoreEffects))
	}
	b.WriteString(headed("Effects", effects))
	b.WriteString(headed("Deletions", markdownFacts(o.Deletions)))
	b.WriteString(headed("Warnings and notes", m.remarks(Text{}.Findings(o.Findings)+Text{}.Notes(o.Notes))))
	var folds strings.Builder
	for _, s := range o.Sections {
		title := s.Kind
		if s.Name != "" {
			title += " <code>" + html.EscapeString(s.Name) + "</code>"
		}
		folds.WriteString(fold("<b>"+title+"</b>: "+s.Counts(), codeBlock("diff", m.steps(s))))
	}
	b.WriteString(headed("Changes", folds.String()))
	return b.String() + m.remarks(Text{}.Kept(o.Plan))
}

func (m markdown) steps(s section) string {
	var b strings.Builder
	width := s.idWidth()
	for _, e := range s.Entries {
		deletes := e.Action == plan.Delete
		if m.abridgement == onlyDeletions && !deletes {
			continue
		}
		lines := e.Lines
		if m.abridgement != unabridged {
			lines = e.brief()
		}
		cut := m.abridgement == onlyDeletions || m.abridgement == shortDetails && !deletes
		b.WriteString(Text{}.step(e, width))
		end := b.Len() + m.room
		for i, line := range lines {
			line.Depth += 2
			if cut && b.Len()+len(line.Text) > end {
				b.WriteString(leftOut(len(lines) - i))
				break
			}
			b.WriteString(line.String() + "\n")
		}
	}
	return b.String()
}

// remarks puts findings and the like into a block, with as many whole lines as there is room for.
func (m markdown) remarks(text string) string {
	room := m.room
	if m.abridgement == shortDetails {
		room = max(room, roomForFindings)
	}
	if m.abridgement >= shortDetails && len(text) > room {
		end := strings.LastIndex(text[:room], "\n") + 1
		text = text[:end] + leftOut(strings.Count(text[end:], "\n"))
	}
	return codeBlock("text", text)
}

func leftOut(lines int) string { return "      (" + Count(lines, "line") + " left out)\n" }

func markdownPlace(t plan.Target) string {
	if t.Name == "" {
		return ""
	}
	text := "\nCluster " + codeSpan(t.Name)
	for _, pair := range place(t) {
		text += ", " + pair[0] + " " + codeSpan(pair[1])
	}
	return text + "\n"
}

func markdownHazards(hazards []plan.Hazard) string {
	if len(hazards) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "[!CAUTION]\n**%s.** `slipway up` refuses this plan without %s.\n\n", Count(len(hazards), "hazard"), codeSpan("--allow "+HazardKinds(hazards)))
	for _, h := range hazards {
		fmt.Fprintf(&b, "- **%s**: %s\n", codeSpan(string(h.Kind)), codeSpan(h.Message))
		for _, object := range atRisk(h) {
			b.WriteString("  - At risk: " + codeSpan(object) + "\n")
		}
		if h.Fix != "" {
			b.WriteString("  - Fix: " + codeSpan(h.Fix) + "\n")
		}
		b.WriteString("  - To consent: " + codeSpan("--allow "+string(h.Kind)) + "\n")
	}
	return "\n" + Indent("> ", b.String())
}

func markdownFacts(facts []fact) string {
	if len(facts) == 0 {
		return ""
	}
	var b strings.Builder
	for _, f := range facts {
		b.WriteString("\n- " + codeSpan(f.Subject) + ":")
		separator := " "
		if len(f.Texts) > 1 {
			separator = "\n  - "
		}
		for _, text := range f.Texts {
			b.WriteString(separator + codeSpan(text))
		}
	}
	return b.String() + "\n"
}

func headed(heading, body string) string {
	if body == "" {
		return ""
	}
	return "\n#### " + heading + "\n" + body
}

// fold hides a body under a title in HTML.
func fold(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n<details><summary>" + title + "</summary>\n" + body + "\n</details>\n"
}

// fence returns a run of backticks that text does not hold.
func fence(least int, text string) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}

func codeSpan(text string) string {
	if text = OneLine(text); text == "" {
		return ""
	}
	ticks := fence(1, text)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func codeBlock(language, text string) string {
	if text == "" {
		return ""
	}
	ticks := fence(3, text)
	return "\n" + ticks + language + "\n" + text + ticks + "\n"
}

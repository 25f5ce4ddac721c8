// Package report turns findings and plans into text, Markdown, graphs and HTML.
// What comes from a chart or a cluster stays text in each of them.
package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/plan"
)

// Color is a terminal's code for a colour or weight.
type Color string

// The colours in use.
const (
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
)

// Text formats for a terminal or a log.
type Text struct {
	Color bool
}

// Paint colours text, if colour is on.
func (t Text) Paint(c Color, text string) string {
	if !t.Color || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Clean writes out the control characters in text, so that it cannot steer a terminal.
// Line breaks and tabs stay.
func Clean(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// OneLine is Clean, with each run of white space as one space.
func OneLine(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

// Indent puts prefix before each line of text, and ends the last one.
func Indent(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

// Wrap breaks one line between words. A word that is wider than the columns gets a line of its own.
func Wrap(line string, columns int) []string {
	var lines []string
	start, end, width := 0, 0, 0
	for word := range strings.SplitAfterSeq(line, " ") {
		full := width+runewidth.StringWidth(strings.TrimSuffix(word, " ")) > columns
		if full && strings.TrimSpace(word) != "" && strings.TrimSpace(line[start:end]) != "" {
			lines = append(lines, strings.TrimRight(line[start:end], " "))
			start, width = end, 0
		}
		end += len(word)
		width += runewidth.StringWidth(word)
	}
	return append(lines, line[start:])
}

// Table lines up rows of cells.
func Table(indent string, rows [][]string) string {
	var padded, b strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	flat := strings.NewReplacer("\n", " ", "\t", " ")
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Clean(flat.Replace(cell))
		}
		fmt.Fprintln(w, indent+strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A strings.Builder takes every write.
	for line := range strings.Lines(padded.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}

// Count returns a number with its noun, such as "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Findings lists findings as a compiler would, errors first.
func (t Text) Findings(findings diag.Findings) string {
	var b strings.Builder
	for _, f := range findings.Sorted() {
		color, label := Yellow, fmt.Sprintf("%s[%s]", f.Severity, f.Code)
		if f.Severity == diag.Error {
			color = Red
		}
		fix := f.Fix
		f.Fix = ""
		b.WriteString(strings.Replace(Clean(f.String()), label, t.Paint(color, label), 1) + "\n")
		if place := placeInChart(f); place != "" {
			b.WriteString("  in: " + OneLine(place) + "\n")
		}
		if fix != "" {
			b.WriteString("  fix: " + Clean(fix) + "\n")
		}
	}
	return b.String()
}

// placeInChart returns the object and chart file of a finding, less what its message says already.
func placeInChart(f diag.Finding) string {
	said := func(s string) bool { return strings.Contains(f.Message, s) }
	return strings.Join(slices.DeleteFunc([]string{f.Object, f.ChartFile}, said), ", ")
}

// Tally counts findings, as in "1 error, 2 warnings".
func Tally(findings diag.Findings) string {
	counts := map[diag.Severity]int{}
	for _, f := range findings.Sorted() {
		counts[f.Severity]++
	}
	return Count(counts[diag.Error], "error") + ", " + Count(counts[diag.Warning], "warning")
}

// Notes lists what the reader should know.
func (t Text) Notes(notes []string) string {
	var b strings.Builder
	for _, note := range notes {
		b.WriteString(t.Paint(Cyan, "note") + ": " + Clean(note) + "\n")
	}
	return b.String()
}

// Changes shows differences, each object's together.
func (t Text) Changes(changes []plan.Change) string { return t.lines(diffLines(changes)) }

func (t Text) lines(lines []diffLine) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(t.Paint(colorOf(line.Sign), line.String()) + "\n")
	}
	return b.String()
}

// Kept lists the data that a run leaves in place.
func (t Text) Kept(p *plan.Plan) string {
	if len(p.Kept) == 0 {
		return ""
	}
	return t.Paint(Bold, "Kept:") + "\n" + Indent("  ", Clean(strings.Join(p.Kept, "\n")))
}

func colorOf(sign string) Color {
	return map[string]Color{"+": Green, "-": Red, "~": Yellow, ">": Cyan, "!": Bold}[sign]
}

// Duration rounds a time to what a reader cares about.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

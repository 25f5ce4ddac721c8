package report

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/eks-slipway/slipway/plan"
)

const (
	// longLine is the length from which a reader no longer finds a difference by comparing two values.
	longLine = 200
	// pageWidth is where the lists that Slipway puts together are wrapped.
	pageWidth = 100
)

// diffLine is one line of differences. Sign is +, -, ~, a space, or ! for an effect.
type diffLine struct {
	Sign  string
	Depth int
	Text  string
}

// String keeps the sign in the first column, where Markdown's diff colouring looks for it.
func (l diffLine) String() string {
	return strings.TrimRight(l.Sign+" "+strings.Repeat("  ", l.Depth)+Clean(l.Text), " ")
}

func remark(depth int, text string) diffLine { return diffLine{" ", depth, "(" + text + ")"} }

func diffLines(changes []plan.Change) []diffLine {
	var lines []diffLine
	object := ""
	for _, c := range changes {
		var own []diffLine
		switch {
		case c.Object == "":
			own, object = valueLines(OneLine(c.Field), c, 0), ""
		case c.Field == "":
			own, object = objectLines(c), ""
		default:
			if c.Object != object {
				lines = append(lines, diffLine{"~", 0, OneLine(c.Object)})
			}
			own, object = valueLines(OneLine(c.Field), c, 1), c.Object
		}
		if c.Generated {
			own[0].Text = strings.TrimRight(own[0].Text, " ") + " (generated, so the run's may differ)"
		}
		lines = append(lines, own...)
	}
	return lines
}

func signOf(c plan.Change) string {
	switch {
	case c.From == "" && c.To != "":
		return "+"
	case c.From != "" && c.To == "":
		return "-"
	}
	return "~"
}

// wholeObject reports whether a change is that of an object which comes, with the sign +, or goes, with -.
func wholeObject(c plan.Change, sign string) bool {
	return c.Object != "" && c.Field == "" && signOf(c) == sign
}

func multiline(c plan.Change) bool {
	return strings.Contains(c.From, "\n") || strings.Contains(c.To, "\n")
}

func objectLines(c plan.Change) []diffLine {
	lines := []diffLine{{signOf(c), 0, OneLine(c.Object)}}
	switch {
	case multiline(c):
		return append(lines, textLines(c.From, c.To, 1)...)
	case c.From != "" && c.To != "":
		return valueLines(OneLine(c.Object), c, 0)
	}
	return lines
}

// valueLines shows how the value with that name changes. It returns at least one line.
func valueLines(name string, c plan.Change, depth int) []diffLine {
	label := ""
	if name != "" {
		label = name + ": "
	}
	head := []diffLine{{signOf(c), depth, label}}
	if multiline(c) {
		return append(head, textLines(c.From, c.To, depth+1)...)
	}
	if c.From == "" || c.To == "" {
		value := c.From + c.To
		if len(value) <= longLine || !strings.Contains(value, ", ") || commaItems(value) == nil {
			return []diffLine{{signOf(c), depth, label + quoteIfPadded(value)}}
		}
		for _, line := range Wrap(value, pageWidth) {
			head = append(head, diffLine{signOf(c), depth + 1, line})
		}
		return head
	}
	if lines := listLines(name, c, depth); lines != nil {
		return lines
	}
	switch {
	case len(c.From) > longLine || len(c.To) > longLine:
		return append(head, textLines(c.From, c.To, depth+1)...)
	case c.From != c.To && sameButForSpace(c.From, c.To):
		return []diffLine{{"~", depth, label + strconv.Quote(c.From) + " -> " + strconv.Quote(c.To)}}
	}
	return []diffLine{{"~", depth, label + quoteIfPadded(c.From) + " -> " + quoteIfPadded(c.To)}}
}

func quoteIfPadded(value string) string {
	if strings.TrimFunc(value, invisible) != value {
		return strconv.Quote(value)
	}
	return value
}

// invisible reports whether a character is white space, or has no width.
func invisible(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

func sameButForSpace(a, b string) bool {
	ink := func(text string) string { return strings.Join(strings.FieldsFunc(text, invisible), "") }
	return ink(a) == ink(b)
}

// listLines shows the items that come and go, one to a line. It returns nil for values that read better whole.
func listLines(name string, c plan.Change, depth int) []diffLine {
	from, to := jsonItems(c.From), jsonItems(c.To)
	if from == nil || to == nil {
		from, to = commaItems(c.From), commaItems(c.To)
	}
	short := len(c.From)+len(c.To) <= pageWidth
	if from == nil || to == nil || len(from)+len(to) == 2 || short && max(len(from), len(to)) < 3 {
		return nil
	}
	var lines []diffLine
	staying := len(from)
	for _, d := range align(from, to) {
		gone, come := from[d.Start:d.End], to[d.ReplStart:d.ReplEnd]
		staying -= len(gone)
		for _, line := range replacementLines(gone, come, depth) {
			line.Text = name + "[]: " + line.Text
			lines = append(lines, line)
		}
	}
	switch {
	case lines == nil || staying == 0 && short:
		return nil
	case slices.Equal(slices.Sorted(slices.Values(from)), slices.Sorted(slices.Values(to))):
		return append(lines, remark(depth, "only the order changes"))
	case staying > 0:
		return append(lines, remark(depth, "and "+Count(staying, "unchanged item")))
	}
	return lines
}

// jsonItems returns the items of a JSON list as they are written, or nil if the text is none.
func jsonItems(text string) []string {
	var raw []json.RawMessage
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &raw) != nil {
		return nil
	}
	items := make([]string, len(raw))
	for i, item := range raw {
		items[i] = string(item)
	}
	return items
}

// commaItems returns the words between commas, or nil if the text is anything else, such as a sentence or JSON.
func commaItems(text string) []string {
	separator := ","
	if strings.Contains(text, ", ") {
		separator = ", "
	}
	items := strings.Split(text, separator)
	for _, item := range items {
		if item == "" || strings.ContainsAny(item, `"[,`) || strings.ContainsFunc(item, invisible) {
			return nil
		}
	}
	return items
}

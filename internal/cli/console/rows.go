package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/eks-slipway/slipway/internal/report"
)

// maxRowLines is how many lines a live row may take, if the screen has them to spare.
const maxRowLines = 4

// rows returns the live rows. None may wrap or scroll off the screen, or it could not be erased.
// A step that failed stays among them while its cluster's run goes on, so that its reason is seen at once.
func (c *Console) rows(now time.Time, columns, height int) []string {
	columns--
	var footer []string
	if text := c.footer(); text != "" {
		footer = []string{c.text.Paint(report.Bold, cut("  "+text, columns))}
	}
	failed := slices.DeleteFunc(slices.Clone(c.failed), func(r *row) bool { return !c.runs(r.cluster) })
	shown := slices.Concat(failed, c.running)
	room := max(height-2-len(footer), 2)
	spare := max(room-len(shown), 0)
	if len(shown) > room {
		footer = slices.Insert(footer, 0, cut(fmt.Sprintf("  and %d more", len(shown)-room+1), columns))
		shown = shown[:room-1]
	}
	width := 0
	for _, r := range shown {
		if w := runewidth.StringWidth(r.label); w <= columns*2/5 {
			width = max(width, w)
		}
	}
	var lines []string
	for _, r := range shown {
		own := c.rowLines(r, now, columns, width, min(spare+1, maxRowLines))
		spare -= len(own) - 1
		lines = append(lines, own...)
	}
	return append(lines, footer...)
}

// rowLines draws a row on at most that many lines. The label is padded to the width only if the message still fits.
func (c *Console) rowLines(r *row, now time.Time, columns, width, most int) []string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := c.text.Paint(report.Cyan, string(spinner[now.UnixMilli()/frameTime.Milliseconds()%int64(len(spinner))]))
	state := now.Sub(r.since).Truncate(time.Second).String()
	if r.failure != "" {
		mark, state = c.text.Paint(report.Red, "✗"), "failed"
	}
	head := fmt.Sprintf(" %6s %s  ", state, cutMiddle(r.label, columns/2))
	room := columns - 1 - runewidth.StringWidth(head)
	if padding := width - runewidth.StringWidth(r.label); padding > 0 && padding+runewidth.StringWidth(r.message) <= room {
		head += strings.Repeat(" ", padding)
	}
	lines := []string{mark + cut(head, columns-1)}
	const indent = "           "
	for rest := r.message; ; {
		part := report.Wrap(rest, room)[0]
		if len(lines) == most || runewidth.StringWidth(part) > room {
			part = cut(rest, room)
		}
		lines[len(lines)-1] += c.text.Paint(report.Dim, part)
		rest = strings.TrimSpace(strings.TrimPrefix(rest, strings.TrimSuffix(part, "…")))
		room = columns - len(indent)
		if rest == "" || len(lines) == most || room < 1 {
			return lines
		}
		lines = append(lines, indent)
	}
}

// cutMiddle keeps both ends of a label, since long ids differ only at the end.
func cutMiddle(label string, columns int) string {
	over := runewidth.StringWidth(label) - columns
	if over <= 0 {
		return label
	}
	start := runewidth.Truncate(label, columns/3, "")
	return start + runewidth.TruncateLeft(label[len(start):], over+1, "…")
}

// runs reports whether a cluster has a running step.
func (c *Console) runs(cluster string) bool {
	return slices.ContainsFunc(c.running, func(r *row) bool { return r.step != "" && r.cluster == cluster })
}

// footer says how far each cluster is that has a running step.
func (c *Console) footer() string {
	var counts []string
	for cluster, count := range c.progress {
		if count != "" && c.runs(cluster) {
			counts = append(counts, report.OneLine(of(cluster, count))+" done")
		}
	}
	slices.Sort(counts)
	return strings.Join(counts, ", ")
}

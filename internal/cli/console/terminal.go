package console

import (
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/eks-slipway/slipway/internal/report"
)

// IsTerminal reports whether a person is at the other end of a reader or writer.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func capable(w io.Writer) bool { return IsTerminal(w) && os.Getenv("TERM") != "dumb" }

// Colored reports whether text written to w should have colour.
func Colored(w io.Writer) bool { return capable(w) && os.Getenv("NO_COLOR") == "" }

// size returns a terminal's columns and rows, or the classic 80 by 24 if it does not say.
func size(w io.Writer) (columns, rows int) {
	if f, ok := w.(*os.File); ok {
		if columns, rows, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
	}
	return 80, 24
}

// Fit cuts each line of plain text to the width of w, if that is a terminal.
func Fit(w io.Writer, text string) string {
	if !IsTerminal(w) {
		return text
	}
	columns, _ := size(w)
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(cut(strings.TrimSuffix(line, "\n"), columns) + "\n")
	}
	return b.String()
}

// Error words a failure for w. A terminal gets it wrapped, and a log in whole lines that a search can find.
func Error(w io.Writer, message string) string {
	const label = "error"
	text := label + ": " + report.Clean(message) + "\n"
	if IsTerminal(w) {
		columns, _ := size(w)
		text = wrap(text, columns)
	}
	return report.Text{Color: Colored(w)}.Paint(report.Red, label) + strings.TrimPrefix(text, label)
}

// wrap breaks long lines between words, and indents the rest of each further than its start.
func wrap(text string, columns int) string {
	const hanging = "    "
	var b strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		if runewidth.StringWidth(line) > columns {
			line = indent + strings.Join(report.Wrap(words, columns-len(indent+hanging)), "\n"+indent+hanging)
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

func cut(text string, columns int) string {
	if columns < 1 {
		return ""
	}
	return runewidth.Truncate(text, columns, "…")
}

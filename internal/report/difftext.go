package report

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/eks-slipway/slipway/internal/secret"
)

// What is shown around a change: lines in a text, and bytes in a long line.
const (
	contextLines = 3
	contextBytes = 40
)

// textLines shows only the changed parts of a long value, such as a configuration file.
func textLines(from, to string, depth int) []diffLine {
	if from == to {
		return maskedLines(from, depth)
	}
	a, b := splitLines(from), splitLines(to)
	var lines []diffLine
	context := func(same []string) {
		for _, line := range same {
			lines = append(lines, diffLine{" ", depth, excerpt(line, 0, min(len(line), longLine))})
		}
	}
	diffs := align(a, b)
	shown := 0
	for i, d := range diffs {
		start := max(shown, d.Start-contextLines)
		if i > 0 && start > shown {
			context([]string{"..."})
		}
		context(a[start:d.Start])
		lines = append(lines, replacementLines(a[d.Start:d.End], b[d.ReplStart:d.ReplEnd], depth)...)
		shown = min(d.End+contextLines, len(a))
		if i+1 < len(diffs) {
			shown = min(shown, diffs[i+1].Start)
		}
		context(a[d.End:shown])
	}
	switch had, has := strings.HasSuffix(from, "\n"), strings.HasSuffix(to, "\n"); {
	case from == "" || to == "":
	case had && !has:
		lines = append(lines, diffLine{"-", depth, "(the last line break)"})
	case has && !had:
		lines = append(lines, diffLine{"+", depth, "(a last line break)"})
	}
	return lines
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// maskedLines shows where a text can have changed if it looks the same once it is masked.
func maskedLines(text string, depth int) []diffLine {
	lines := []diffLine{remark(depth, "a masked value changes")}
	for _, line := range splitLines(text) {
		for end := 0; strings.Contains(line[end:], secret.Mask); {
			start := end + strings.Index(line[end:], secret.Mask)
			end = start + len(secret.Mask)
			if len(line) <= longLine {
				start, end = 0, len(line)
			}
			lines = append(lines, diffLine{"~", depth, excerpt(line, start-contextBytes, end+contextBytes)})
		}
	}
	return lines
}

// replacementLines shows lines that give way to others.
func replacementLines(gone, come []string, depth int) []diffLine {
	from, to := strings.Join(gone, "\n"), strings.Join(come, "\n")
	replaced := len(gone) > 0 && len(come) > 0
	onlySpace := sameButForSpace(from, to)
	var lines []diffLine
	add := func(sign string, texts []string) {
		for _, text := range texts {
			ink := strings.TrimRightFunc(text, invisible)
			if onlySpace {
				ink = ""
			}
			// A text that is only added is shown as it is written.
			if replaced || onlySpace {
				text = ink + showSpace(text[len(ink):])
			}
			lines = append(lines, diffLine{sign, depth, text})
		}
	}
	long := func(line string) bool { return len(line) > longLine }
	if replaced && slices.ContainsFunc(gone, long) && slices.ContainsFunc(come, long) {
		for _, d := range changedParts(from, to) {
			add("-", strings.Split(excerpt(from, d.Start-contextBytes, d.End+contextBytes), "\n"))
			add("+", strings.Split(excerpt(to, d.ReplStart-contextBytes, d.ReplEnd+contextBytes), "\n"))
		}
	} else {
		add("-", gone)
		add("+", come)
	}
	if onlySpace && replaced {
		lines = append(lines, remark(depth, "only white space differs"))
	}
	return lines
}

// showSpace writes a space as a dot, and all else that cannot be seen as an escape.
func showSpace(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == ' ':
			b.WriteRune('·')
		case invisible(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// changedParts returns the ranges of bytes in which two texts differ. Those that are close become one.
func changedParts(from, to string) []lcs.Diff {
	a, startsA := words(from)
	b, startsB := words(to)
	var parts []lcs.Diff
	for _, w := range align(a, b) {
		d := lcs.Diff{Start: startsA[w.Start], End: startsA[w.End], ReplStart: startsB[w.ReplStart], ReplEnd: startsB[w.ReplEnd]}
		// One word can be a whole encoded file.
		for d.Start < d.End && d.ReplStart < d.ReplEnd && from[d.Start] == to[d.ReplStart] {
			d.Start, d.ReplStart = d.Start+1, d.ReplStart+1
		}
		for d.Start < d.End && d.ReplStart < d.ReplEnd && from[d.End-1] == to[d.ReplEnd-1] {
			d.End, d.ReplEnd = d.End-1, d.ReplEnd-1
		}
		if last := len(parts) - 1; last >= 0 && d.Start-parts[last].End <= 2*contextBytes {
			parts[last].End, parts[last].ReplEnd = d.End, d.ReplEnd
		} else {
			parts = append(parts, d)
		}
	}
	return parts
}

// words cuts text before each run of letters and digits. It also returns where each piece starts, and the last ends.
func words(text string) (pieces []string, starts []int) {
	starts = []int{0}
	inWord := true
	for i, r := range text {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r)
		if letter && !inWord {
			pieces = append(pieces, text[starts[len(starts)-1]:i])
			starts = append(starts, i)
		}
		inWord = letter
	}
	return append(pieces, text[starts[len(starts)-1]:]), append(starts, len(text))
}

// excerpt returns whole characters around a range of bytes, and marks each end at which the text goes on.
func excerpt(text string, start, end int) string {
	start, end = max(start, 0), min(end, len(text))
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	part := text[start:end]
	if start > 0 {
		part = "…" + part
	}
	if end < len(text) {
		part += "…"
	}
	return part
}

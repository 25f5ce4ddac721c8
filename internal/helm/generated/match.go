package generated

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// span is a stretch of a text.
type span struct{ start, end int }

// match returns what an earlier text has in place of each hole, or "". known holds the values that it may contain.
func (l landing) match(old string, known []string) []string {
	if found := l.align(old, known); found != nil {
		return found
	}
	return l.byContext(old, known)
}

// align reads an earlier text that differs from this one in nothing but the values.
func (l landing) align(old string, known []string) []string {
	rest, aligned := strings.CutPrefix(old, l.text[:l.holes[0].start])
	var found []string
	for i, h := range l.holes {
		literal, length := l.after(i), h.end-h.start
		switch {
		case shapeOf(l.text[h.start:h.end]) != "" && strings.HasPrefix(rest, "-----BEGIN "):
			length = len(pemBlock.FindString(rest))
		case i == len(l.holes)-1:
			length = len(rest) - len(literal)
		case !strings.HasPrefix(rest[min(length, len(rest)):], literal):
			length = strings.Index(rest, literal)
		}
		if !aligned || length <= 0 || length > len(rest) {
			return nil
		}
		value := rest[:length]
		holdsKnown := slices.ContainsFunc(known, func(k string) bool { return len(k) >= chanceLength && strings.Contains(value, k) })
		more := holdsKnown && !slices.Contains(known, value) || !l.whole() && shapeOf(value) == "" && strings.ContainsFunc(value, unicode.IsSpace)
		if length != h.end-h.start && more || shapeOf(value) != shapeOf(l.text[h.start:h.end]) {
			return nil
		}
		found = append(found, value)
		rest, aligned = strings.CutPrefix(rest[length:], literal)
	}
	if !aligned || rest != "" {
		return nil
	}
	return found
}

// whole reports whether the text is one value and nothing else.
func (l landing) whole() bool { return l.holes[0].end-l.holes[0].start == len(l.text) }

// after returns the text between a hole and the next.
func (l landing) after(i int) string {
	if i == len(l.holes)-1 {
		return l.text[l.holes[i].end:]
	}
	return l.text[l.holes[i].end:l.holes[i+1].start]
}

// shapeOf keeps certificates, keys and password hashes from standing in for each other, or for a password.
func shapeOf(text string) string {
	switch {
	case strings.HasPrefix(text, "-----BEGIN CERTIFICATE"):
		return "certificate"
	case strings.HasPrefix(text, "-----BEGIN "):
		return "key"
	case len(text) == 60 && strings.HasPrefix(text, "$2"):
		return "hash"
	}
	return ""
}

// byContext gives each hole the value that has the most words before it in common, and then the most after it.
func (l landing) byContext(old string, known []string) []string {
	var spans []span
	parts := map[part]bool{}
	for _, h := range l.holes {
		spans, parts[h.part] = append(spans, span{h.start, h.end}), true
	}
	candidates := l.candidates(old, known)
	values := map[string]bool{}
	for _, c := range candidates {
		values[old[c.start:c.end]] = true
	}
	sole := len(parts) == 1 && len(values) == 1

	type choice struct{ hole, candidate, before, after int }
	var choices []choice
	ours, theirs := wordsBetween(l.text, spans), wordsBetween(old, candidates)
	for i, h := range spans {
		for j, c := range candidates {
			value := old[c.start:c.end]
			before, after := commonEnd(ours[i], theirs[j]), commonStart(ours[i+1], theirs[j+1])
			certain := slices.Contains(known, value) || shapeOf(value) != ""
			placed := before > 0 || len(ours[i])+len(theirs[j]) == 0 && (after > 0 || certain) || sole && (after > 0 || certain)
			if placed && shapeOf(value) == shapeOf(l.text[h.start:h.end]) && (certain || len(value) == h.end-h.start) {
				choices = append(choices, choice{i, j, before, after})
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Or(b.before-a.before, b.after-a.after) })

	found := make([]string, len(l.holes))
	givenTo := map[string]part{}
	for _, c := range choices {
		value, p := old[candidates[c.candidate].start:candidates[c.candidate].end], l.holes[c.hole].part
		if holder, given := givenTo[value]; found[c.hole] == "" && (!given || holder == p) {
			found[c.hole], givenTo[value] = value, p
		}
	}
	return found
}

var (
	wordRun   = regexp.MustCompile(`[A-Za-z0-9]+`)
	uuidRun   = regexp.MustCompile(`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)
	bcryptRun = regexp.MustCompile(`\$2[a-z]\$\d\d\$[./A-Za-z0-9]{53}`)
)

// candidates returns where an earlier text has values that this one lacks: known ones, or else words that look like a hole's.
func (l landing) candidates(old string, known []string) []span {
	var spans []span
	add := func(s span) {
		free := !slices.ContainsFunc(spans, func(other span) bool { return other.start < s.end && s.start < other.end })
		if free && !strings.Contains(l.text, old[s.start:s.end]) {
			spans = append(spans, s)
		}
	}
	for _, pattern := range []*regexp.Regexp{pemBlock, bcryptRun} {
		for _, at := range pattern.FindAllStringIndex(old, -1) {
			add(span{at[0], at[1]})
		}
	}
	shaped := len(spans)
	for _, value := range known {
		for _, start := range occurrences(old, value) {
			if len(value) >= chanceLength || isWord(old, start, start+len(value)) {
				add(span{start, start + len(value)})
			}
		}
	}
	if len(spans) == shaped {
		for _, pattern := range []*regexp.Regexp{uuidRun, base64Run, wordRun} {
			for _, at := range pattern.FindAllStringIndex(old, -1) {
				if slices.ContainsFunc(l.holes, func(h hole) bool { return h.end-h.start == at[1]-at[0] }) {
					add(span{at[0], at[1]})
				}
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// isWord reports whether no letter or digit touches a stretch of a text.
func isWord(text string, start, end int) bool {
	return len(wordsOf(text[max(0, start-1):start]+text[end:min(len(text), end+1)])) == 0
}

// wordsBetween returns the words before each span, and last those after them all.
func wordsBetween(text string, spans []span) [][]string {
	var words [][]string
	end := 0
	for _, s := range spans {
		words, end = append(words, wordsOf(text[end:s.start])), s.end
	}
	return append(words, wordsOf(text[end:]))
}

func commonStart[T comparable](a, b []T) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonEnd[T comparable](a, b []T) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

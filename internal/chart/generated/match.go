package generated

import (
	"slices"
	"strings"
	"unicode"
)

// span is a stretch of a text.
type span struct{ start, end int }

// sought are the texts that an earlier field may hold, the longest first.
type sought struct {
	// known were generated, and chosen were among the values that the release no longer has.
	known, chosen []string
}

// match returns what an earlier text has in place of each hole, or "".
func (l landing) match(old string, s sought) []string {
	if found := l.align(old, s); found != nil {
		return found
	}
	return l.byContext(old, s)
}

// align reads an earlier text that differs from this one in nothing but the values.
func (l landing) align(old string, s sought) []string {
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
		holdsKnown := slices.ContainsFunc(s.known, func(k string) bool { return len(k) >= chanceLength && strings.Contains(value, k) })
		spaced := !l.whole() && shapeOf(value) == "" && strings.ContainsFunc(value, unicode.IsSpace)
		more := (holdsKnown || spaced) && !slices.Contains(s.known, value) && !slices.Contains(s.chosen, value)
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

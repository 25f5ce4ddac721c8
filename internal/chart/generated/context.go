package generated

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// mention is a value in a text, with what says whose it is.
type mention struct {
	span
	text string
	// before are the words since the last value, and line those on its own line.
	before, line []string
	// path is its field, if the text is YAML or JSON. named says that this leads through a list's item by its name.
	path  string
	named bool
}

func mentionsIn(text string, spans []span) []mention {
	var tree any
	// A text that is not YAML has no paths.
	_ = yaml.Unmarshal([]byte(text), &tree)
	leaves := leavesOf(map[string]any{"": tree}, nil)
	mentions := make([]mention, len(spans))
	for i, s := range spans {
		before, after := text[:s.start], text[s.end:]
		if i > 0 {
			before = text[spans[i-1].end:s.start]
		}
		if i < len(spans)-1 {
			after = text[s.end:spans[i+1].start]
		}
		m := mention{span: s, text: text[s.start:s.end], before: wordsOf(before), line: wordsOf(before[strings.LastIndex(before, "\n")+1:])}
		// Where values share a line, the words between two of them belong to the second.
		rest, _, endsLine := strings.Cut(after, "\n")
		if (endsLine || i == len(spans)-1) && (i == 0 || strings.Contains(before, "\n")) {
			m.line = append(m.line, wordsOf(rest)...)
		}
		if n := slices.IndexFunc(leaves, func(l leaf) bool { return strings.Contains(l.text(), m.text) }); n >= 0 && leaves[n].shared > 1 {
			m.path, m.named = leaves[n].place(), leaves[n].named
		}
		mentions[i] = m
	}
	// A path that holds a value changes with it.
	for i, m := range mentions {
		if slices.ContainsFunc(mentions, func(other mention) bool { return strings.Contains(m.path, other.text) }) {
			mentions[i].path = ""
		}
	}
	return mentions
}

// likeness is how much speaks for two mentions being of one thing. Its parts count in their order.
type likeness [3]int

func likenessOf(a, b mention) likeness {
	var l likeness
	if a.path != "" && a.path == b.path {
		l[0] = 1
	}
	for _, word := range a.line {
		if slices.Contains(b.line, word) {
			l[1]++
		}
	}
	l[2] = commonEnd(a.before, b.before)
	return l
}

// byContext finds the values in an earlier text that differs in more than those. It trusts known values before it guesses.
func (l landing) byContext(old string, s sought) []string {
	units := l.units()
	spans := make([]span, len(units))
	for i, unit := range units {
		spans[i] = span{l.holes[unit[0]].start, l.holes[unit[len(unit)-1]].end}
	}
	ours := mentionsIn(l.text, spans)
	texts := make([]string, len(units))
	known := l.knownIn(old, s.known, ours)
	assign(texts, ours, mentionsIn(old, known), func(_, _ mention) bool { return true }, true)
	assign(texts, ours, mentionsIn(old, l.guessesIn(old, s.chosen, ours, known)), func(our, their mention) bool {
		return len(our.text) == len(their.text) || slices.Contains(s.chosen, their.text)
	}, false)

	found := make([]string, len(l.holes))
	for i, unit := range units {
		rest := texts[i]
		for n, h := range unit {
			length := min(len(rest), l.holes[h].end-l.holes[h].start)
			if n == len(unit)-1 {
				length = len(rest)
			}
			found[h], rest = rest[:length], rest[length:]
		}
	}
	return found
}

// units returns the indexes of the holes, with those that touch together, since they make one password.
func (l landing) units() [][]int {
	var units [][]int
	for i, h := range l.holes {
		if i > 0 && l.holes[i-1].end == h.start {
			units[len(units)-1] = append(units[len(units)-1], i)
		} else {
			units = append(units, []int{i})
		}
	}
	return units
}

// assign gives each of our mentions that has no text yet that of its predecessor among theirs. No text goes to two values.
func assign(texts []string, ours, theirs []mention, fits func(our, their mention) bool, certain bool) {
	for i, our := range ours {
		for _, their := range theirs {
			holder := slices.Index(texts, their.text)
			free := texts[i] == "" && (holder < 0 || ours[holder].text == our.text)
			if free && shapeOf(our.text) == shapeOf(their.text) && fits(our, their) && succeeds(our, their, ours, theirs, certain) {
				texts[i] = their.text
			}
		}
	}
}

// succeeds reports whether one mention takes the place of another. They must have more in common than either has with
// any rival, since the words that all users of a file share do not make one user another.
func succeeds(our, their mention, ours, theirs []mention, certain bool) bool {
	var rivals []likeness
	for _, other := range ours {
		if other.text != our.text && shapeOf(other.text) == shapeOf(our.text) {
			rivals = append(rivals, likenessOf(other, their))
		}
	}
	for _, other := range theirs {
		if other.text != their.text && shapeOf(other.text) == shapeOf(their.text) {
			rivals = append(rivals, likenessOf(our, other))
		}
	}
	if our.path != "" && their.path != "" && our.path != their.path && (len(rivals) > 0 || our.named && their.named) {
		return false
	}
	like := likenessOf(our, their)
	if len(rivals) == 0 {
		return certain || like != likeness{}
	}
	best := slices.MaxFunc(rivals, func(a, b likeness) int { return slices.Compare(a[:], b[:]) })
	order := slices.Compare(like[:], best[:])
	// Values that nothing tells apart keep their order.
	twins := (certain || like != likeness{}) && slices.Equal(our.line, their.line) && like[2] == min(len(our.before), len(their.before))
	return order > 0 || order == 0 && twins
}

var (
	wordRun   = regexp.MustCompile(`[A-Za-z0-9]+`)
	uuidRun   = regexp.MustCompile(`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)
	bcryptRun = regexp.MustCompile(`\$2[a-z]\$\d\d\$[./A-Za-z0-9]{53}`)
)

// finds collects the stretches of an earlier text that the new one lacks, and that do not overlap.
type finds struct {
	old, text    string
	taken, spans []span
}

func (f *finds) add(start, end int) {
	overlaps := slices.ContainsFunc(slices.Concat(f.taken, f.spans), func(s span) bool { return s.start < end && start < s.end })
	if !overlaps && !strings.Contains(f.text, f.old[start:end]) {
		f.spans = append(f.spans, span{start, end})
	}
}

func (f *finds) addMatches(pattern *regexp.Regexp, wanted func(match string) bool) {
	for _, at := range pattern.FindAllStringIndex(f.old, -1) {
		if wanted(f.old[at[0]:at[1]]) {
			f.add(at[0], at[1])
		}
	}
}

// addTexts takes no notice of case, which charts change.
func (f *finds) addTexts(texts []string) {
	folded := fold(f.old)
	for _, text := range texts {
		for _, start := range occurrences(folded, fold(text)) {
			end := start + len(text)
			if len(text) >= chanceLength || len(wordsOf(f.old[max(0, start-1):start]+f.old[end:min(len(f.old), end+1)])) == 0 {
				f.add(start, end)
			}
		}
	}
}

func (f *finds) sorted() []span {
	return slices.SortedFunc(slices.Values(f.spans), func(a, b span) int { return cmp.Compare(a.start, b.start) })
}

func asLongAsOne(mentions []mention, text string) bool {
	return slices.ContainsFunc(mentions, func(m mention) bool { return len(m.text) == len(text) })
}

// knownIn returns where an earlier text has what is surely a generated value.
func (l landing) knownIn(old string, known []string, ours []mention) []span {
	f := finds{old: old, text: l.text}
	for _, pattern := range []*regexp.Regexp{pemBlock, bcryptRun} {
		f.addMatches(pattern, func(string) bool { return true })
	}
	if len(ours) < len(l.holes) {
		f.addMatches(wordRun, func(word string) bool {
			return asLongAsOne(ours, word) && slices.ContainsFunc(known, func(k string) bool { return 3*len(k) >= len(word) && strings.Contains(fold(word), fold(k)) })
		})
	}
	f.addTexts(known)
	return f.sorted()
}

// guessesIn returns where else it has a password from the values, or a word that looks like one of ours.
func (l landing) guessesIn(old string, chosen []string, ours []mention, known []span) []span {
	f := finds{old: old, text: l.text, taken: known}
	f.addTexts(chosen)
	for _, pattern := range []*regexp.Regexp{uuidRun, base64Run, wordRun} {
		f.addMatches(pattern, func(word string) bool { return asLongAsOne(ours, word) })
	}
	return f.sorted()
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

package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Probe is a render whose values are only looked for.
type Probe struct {
	Objects []map[string]any
	Values  []Value
}

// part is a value, or one half of a certificate and its key.
type part struct {
	Call
	key bool
}

// hole is where a part stands in a text.
type hole struct {
	part
	start, end int
	escape     escape
	// exact is set unless the chart has changed the case of its letters.
	exact bool
}

// landing is a field, or what base64 hides in it, that holds generated values.
type landing struct {
	pair  int
	place string
	path  []string
	depth int
	text  string
	holes []hole
}

// Landings says where the values of a chart land.
type Landings struct {
	// Pairs are the objects that hold any.
	Pairs []Pair

	values   []Value
	landings []landing
}

// Find compares a render with one whose values are shifted.
func Find(probe, shifted Probe) *Landings {
	l := &Landings{Pairs: Pairs(probe.Objects, shifted.Objects), values: probe.Values}
	sought := soughtIn(probe.Values, shifted.Values)
	for i, pair := range l.Pairs {
		fields, twins := pair.fieldsOf(pair.Object), pair.fieldsOf(pair.Twin)
		for _, place := range slices.Sorted(maps.Keys(fields)) {
			if fields[place].text == twins[place].text {
				continue
			}
			twinLayers := layersOf(twins[place].text)
			for depth, text := range layersOf(fields[place].text) {
				if holes := holesIn(text, twinLayers[depth], sought); len(holes) > 0 {
					l.landings = append(l.landings, landing{i, place, fields[place].path, depth, text, holes})
				}
			}
		}
	}
	return l
}

// needle is one way in which a part can be written, in both renders.
type needle struct {
	part
	escape     escape
	text, twin string
	folded     string
}

// soughtIn returns the longest needles first, since a value that was cut short is also the start of the whole one.
func soughtIn(values, shifted []Value) []needle {
	twins := map[Call]Value{}
	for _, v := range shifted {
		twins[v.Call] = v
	}
	var needles []needle
	add := func(p part, text, twin string) {
		if strings.HasPrefix(text, "-----BEGIN ") {
			text, twin = strings.TrimSpace(text), strings.TrimSpace(twin)
		}
		for _, e := range escapes() {
			n := needle{p, e, e.apply(text), e.apply(twin), fold(e.apply(text))}
			if text != twin && text != "" && twin != "" && (e == verbatim || n.text != text || n.twin != twin) {
				needles = append(needles, n)
			}
		}
	}
	for _, v := range values {
		add(part{v.Call, false}, v.Text, twins[v.Call].Text)
		add(part{v.Call, true}, v.Key, twins[v.Call].Key)
	}
	slices.SortStableFunc(needles, func(a, b needle) int { return cmp.Compare(len(b.text), len(a.text)) })
	return needles
}

// chanceLength is the length below which a value may be in a text by chance.
const chanceLength = 8

func holesIn(text, twin string, needles []needle) []hole {
	folded, foldedTwin := fold(text), fold(twin)
	var holes []hole
	for _, n := range needles {
		for _, start := range occurrences(folded, n.folded) {
			h := hole{n.part, start, start + len(n.text), n.escape, strings.HasPrefix(text[start:], n.text)}
			confirmed := strings.HasPrefix(foldedTwin[min(start, len(twin)):], fold(n.twin)) ||
				(len(n.text) >= chanceLength || len(text) != len(twin)) && strings.Contains(foldedTwin, fold(n.twin))
			if confirmed && !slices.ContainsFunc(holes, func(other hole) bool { return other.start < h.end && h.start < other.end }) {
				holes = append(holes, h)
			}
		}
	}
	slices.SortFunc(holes, func(a, b hole) int { return a.start - b.start })
	return holes
}

func occurrences(text, part string) []int {
	var starts []int
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return starts
		}
		starts = append(starts, from+i)
		from += i + 1
	}
}

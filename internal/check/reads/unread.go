package reads

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/eks-slipway/slipway/internal/suggest"
)

// Unread is a key that has no effect on a chart.
type Unread struct {
	// Path leads to the key as it was written. A list's items are numbered.
	Path []string
	// Nearest is the dotted path of the real key that was most likely meant, or empty.
	Nearest string
}

// Unread returns the outermost keys of values that the chart neither reads nor declares, sorted.
// A key may end in "+".
func (k *Keys) Unread(values map[string]any) []Unread { return slices.Collect(k.EachUnread(values)) }

// EachUnread is Unread for a caller that may stop early, since each key costs a search of the whole chart.
func (k *Keys) EachUnread(values map[string]any) iter.Seq[Unread] {
	return func(yield func(Unread) bool) {
		if k.root != nil {
			(&search{root: k.root, yield: yield}).visit(value{k.root}, values, nil, false)
		}
	}
}

type search struct {
	root    *cell
	yield   func(Unread) bool
	stopped bool
}

// visit compares one value with the places that it may be read as. Under a chart that prints all its
// values, or looks a top-level key up by a computed name, any key might count: loose is set there,
// and only a key that is a slip away from a real one is reported.
func (s *search) visit(places value, v any, path []string, loose bool) {
	for _, c := range places {
		if c.whole && !c.top {
			return
		}
		loose = loose || c.whole
	}
	if !places.hasFields() && len(path) > 0 {
		return
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			key := strconv.Itoa(i)
			s.visit(slices.Concat(places.known(key), places.known(anyKey)), item, append(path, key), loose)
		}
	case map[string]any:
		for _, written := range slices.Sorted(maps.Keys(v)) {
			s.visitKey(places, v[written], append(path, written), loose)
		}
	}
}

func (s *search) visitKey(places value, v any, path []string, loose bool) {
	if s.stopped {
		return
	}
	key := path[len(path)-1]
	if len(places.known(key)) == 0 {
		key = strings.TrimSuffix(key, "+")
	}
	named, unnamed := places.known(key), places.known(anyKey)
	top := slices.ContainsFunc(places, func(c *cell) bool { return c.top })
	if len(named) > 0 || len(unnamed) > 0 && !top {
		s.visit(slices.Concat(named, unnamed), v, path, loose)
		return
	}
	nearest := suggest.Nearest(key, places.names())
	if (loose || len(unnamed) > 0) && !slip(key, nearest) {
		return
	}
	found := Unread{Path: slices.Clone(path)}
	if nearest != "" {
		found.Nearest = strings.Join(append(slices.Clone(path[:len(path)-1]), nearest), ".")
	}
	if elsewhere := s.elsewhere(path); elsewhere != "" && !slip(key, nearest) {
		found.Nearest = elsewhere
	}
	s.stopped = !s.yield(found)
}

// slip reports whether a key differs from a real one by no more than a typing mistake.
func slip(key, known string) bool {
	const digits = "0123456789"
	if known == "" || strings.TrimRight(key, digits) == strings.TrimRight(known, digits) {
		return false
	}
	return levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(known)) <= min(2, len(key)/5)
}

// elsewhere finds the same key at another place: the one that shares most of the path, then the shallowest.
func (s *search) elsewhere(path []string) string {
	key := strings.TrimSuffix(path[len(path)-1], "+")
	var best []string
	bestScore := 0
	var walk func(c *cell, at []string)
	walk = func(c *cell, at []string) {
		for _, name := range (value{c}).names() {
			here := append(slices.Clip(at), name)
			if name == key {
				score := 100 - len(here)
				for _, step := range at {
					if slices.Contains(path, step) {
						score += 100
					}
				}
				if len(at) > 0 && at[0] == "global" {
					score++
				}
				if score > bestScore {
					best, bestScore = here, score
				}
			}
			if !strings.HasPrefix(name, "_") {
				walk(c.fields[name], here)
			}
		}
	}
	walk(s.root, nil)
	return strings.Join(best, ".")
}

func (v value) known(key string) value {
	var out value
	for _, c := range v {
		if child := c.fields[key]; child != nil {
			out = append(out, child)
		}
	}
	return out
}

func (v value) hasFields() bool {
	return slices.ContainsFunc(v, func(c *cell) bool { return len(c.fields) > 0 })
}

func (v value) names() []string {
	var names []string
	for _, c := range v {
		names = slices.AppendSeq(names, maps.Keys(c.fields))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == anyKey })
}

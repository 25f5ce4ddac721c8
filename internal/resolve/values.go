package resolve

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
)

// Layer is one source of values.
type Layer struct {
	Values map[string]any
	// Source names a layer of ours, such as "catalog" or "placement".
	Source string
	// At gives the place of a key in a user's layer, and is nil for ours.
	At func(path ...string) diag.Position
	// Inline is set for a user's layer that stands in a blueprint, and not in a values file.
	Inline bool
	// Wired is set when the variables and flags in the layer's lists survive a later list.
	Wired bool
}

func (l Layer) origin(path []string) string {
	if l.At == nil {
		return l.Source
	}
	if at := l.At(path...); at.File != "" {
		return at.String()
	}
	return "blueprint"
}

// Values is what is handed to Helm or EKS. The chart's own defaults are not in it.
type Values struct {
	Map map[string]any

	sources map[string][]string
}

// Origin says where one value comes from. A list that several layers added to has several sources.
type Origin struct {
	Path    []string
	Value   any
	Sources []string
}

// Origins returns the origin of each scalar, list and empty map, sorted by path.
func (v *Values) Origins() []Origin {
	var origins []Origin
	var walk func(m map[string]any, parent []string)
	walk = func(m map[string]any, parent []string) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			path := append(slices.Clip(parent), key)
			if sub, ok := m[key].(map[string]any); ok && len(sub) > 0 {
				walk(sub, path)
				continue
			}
			origins = append(origins, Origin{path, m[key], v.sources[pathKey(path)]})
		}
	}
	walk(v.Map, nil)
	return origins
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// Nest returns values that hold only value, at a dotted path.
func Nest(path string, value any) map[string]any {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		return map[string]any{key: Nest(rest, value)}
	}
	return map[string]any{key: value}
}

// Merge lays layers over each other, lowest first. defaults are the chart's: they are read to
// append to their lists and to tell whether a null has something to remove. They are nil if there is no chart.
func Merge(defaults map[string]any, layers []Layer) (*Values, diag.Findings) {
	m := merger{sources: map[string][]string{}, wired: map[string]wiredItems{}, forChart: defaults != nil}
	out := map[string]any{}
	for _, m.layer = range layers {
		m.merge(out, m.layer.Values, defaults, nil)
	}
	return &Values{Map: out, sources: m.sources}, m.findings
}

type merger struct {
	layer    Layer
	sources  map[string][]string
	wired    map[string]wiredItems
	findings diag.Findings
	forChart bool
}

func (m *merger) merge(out, over, defaults map[string]any, parent []string) {
	// Sorting puts "a" before "a+", so that one layer can hold both.
	for _, key := range slices.Sorted(maps.Keys(over)) {
		path := append(slices.Clip(parent), key)
		if appends(key, out, defaults) {
			m.appendList(out, defaults, strings.TrimSuffix(key, "+"), over[key], path)
			continue
		}
		m.sources[pathKey(path)] = []string{m.layer.origin(path)}
		switch value := over[key].(type) {
		case nil:
			m.forgetWired(path)
			// A null with nothing to remove is a value, as in Helm. Any other is passed on only for Helm to remove a default.
			_, declared := defaults[key]
			isValue := m.forChart && m.layer.At != nil && out[key] == nil && !declared
			out[key] = nil
			if defaults[key] == nil && !isValue {
				delete(out, key)
			}
		case map[string]any:
			sub, isMap := out[key].(map[string]any)
			if !isMap {
				sub = m.wiredAsMap(path)
				out[key] = sub
			}
			subDefaults, _ := defaults[key].(map[string]any)
			m.merge(sub, value, subDefaults, path)
			m.noteWired(path, flagsOf(key, value))
		case []any:
			out[key] = m.keepWired(path, value)
			m.noteWired(path, value)
		default:
			out[key] = value
		}
	}
}

var appendingKey = regexp.MustCompile(`[\pL\pN_]\+$`)

// Appends reports whether a key has the form of a name and a plus. Keys such as "c++" and "sensors/+" do not.
func Appends(key string) bool { return appendingKey.MatchString(key) }

// appends is Appends where the values below are known: a key that the chart itself has is only a key, and any list can be added to.
func appends(key string, out, defaults map[string]any) bool {
	name, hasPlus := strings.CutSuffix(key, "+")
	if _, declared := defaults[key]; declared || !hasPlus {
		return false
	}
	_, onSet := out[name].([]any)
	_, onDefault := defaults[name].([]any)
	return onSet || onDefault || Appends(key)
}

func (m *merger) appendList(out, defaults map[string]any, name string, value any, written []string) {
	path := append(slices.Clone(written[:len(written)-1]), name)
	below, set := out[name]
	sources := m.sources[pathKey(path)]
	if !set {
		below, sources = defaults[name], []string{"chart"}
	}
	more, isList := value.([]any)
	list, onList := below.([]any)
	// Charts often write {} or "" for "no items yet".
	if empty, isMap := below.(map[string]any); below == nil || below == "" || isMap && len(empty) == 0 {
		onList = true
	}
	switch {
	case !isList:
		m.fail(written, "ends in +, so its value must be a list", "write the items as a list, or drop the +")
		return
	case !onList && m.layer.At != nil:
		m.fail(written, "appends to a value that is not a list", "drop the +; maps merge without it")
		return
	}
	if len(list) == 0 {
		sources = nil
	}
	// Kubernetes refuses a variable that is set twice, and a wired flag gives way to the user's.
	list = slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		id := itemID(name, item)
		_, isFlag := item.(string)
		return hasItem(name, more, id) && (!isFlag || m.layer.At != nil && hasItem(name, m.wired[pathKey(path)].items, id))
	})
	out[name] = append(append([]any{}, list...), more...)
	m.sources[pathKey(path)] = withSource(sources, m.layer.origin(written))
	m.noteWired(path, more)
}

func withSource(sources []string, source string) []string {
	if slices.Contains(sources, source) {
		return sources
	}
	return append(slices.Clip(sources), source)
}

func (m *merger) fail(path []string, problem, fix string) {
	var at diag.Position
	if m.layer.At != nil {
		at = m.layer.At(path...)
	}
	m.findings = append(m.findings, diag.Errorf(diag.InvalidValue, at, "%s %s", strings.Join(path, "."), problem).WithFix("%s", fix))
}

// ReadsDefaults reports whether the layer's effect depends on the chart's defaults: it appends to a list, or holds a null.
func (l Layer) ReadsDefaults() bool {
	for key, value := range l.Values {
		sub, _ := value.(map[string]any)
		if value == nil || strings.HasSuffix(key, "+") || (Layer{Values: sub}).ReadsDefaults() {
			return true
		}
	}
	return false
}

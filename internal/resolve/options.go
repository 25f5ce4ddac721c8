package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/suggest"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// options returns a value, or nil, for each option that an entry declares.
func (r *resolver) options(name string, entry *catalog.Entry, given map[string]any) map[string]any {
	var declared map[string]catalog.Option
	if entry != nil {
		declared = entry.Options
	}
	misspelt := map[string]bool{}
	for key := range given {
		if _, ok := declared[key]; !ok {
			misspelt[suggest.Nearest(key, slices.Collect(maps.Keys(declared)))] = true
			fix := suggest.Fix(key, slices.Collect(maps.Keys(declared)))
			if len(declared) == 0 {
				fix = "it has no options; settings of the chart go under values"
			}
			r.fail(at(name, "options", key), fix, "there is no option %q", key)
		}
	}
	values := map[string]any{}
	for key, option := range declared {
		values[key] = option.Default
		if given[key] == nil {
			user := r.b.Addons[name]
			if !option.Required || Unwired(user) && user.Identity == nil {
				continue
			}
			values[key] = exampleOption(entry, key)
			if !misspelt[key] {
				r.fail(at(name, "options"), fmt.Sprintf("set options.%s: %s", key, option.Description), "the option %q is required", key)
			}
			continue
		}
		value, want := typed(option, given[key])
		if want != "" {
			r.fail(at(name, "options", key), "write "+want, "the option %q cannot have this value", key)
			if option.Required {
				values[key] = exampleOption(entry, key)
			}
			continue
		}
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			if text, isText := item.(string); isText && !option.Accepts(text) {
				r.fail(at(name, "options", key), "write text that matches "+option.Pattern, "the option %q cannot be %q", key, text)
			}
		}
		values[key] = value
	}
	return values
}

// exampleOption stands in for a required option that has been refused. The add-on's other
// faults are then still found, and none that only follows from the empty option.
func exampleOption(entry *catalog.Entry, key string) any {
	return kube.Field(entry.Example, "options", key)
}

// typed converts an option as it was typed. If it cannot, want says what would do.
func typed(option catalog.Option, given any) (value any, want string) {
	text, isText := given.(string)
	allText := func(items []any) bool {
		return !slices.ContainsFunc(items, func(item any) bool { _, ok := item.(string); return !ok })
	}
	switch option.Type {
	case "bool":
		if b, ok := given.(bool); ok {
			return b, ""
		}
		if b, ok := yamldoc.Bool(text); ok {
			return b, ""
		}
		return nil, "true or false"
	case "int":
		if n, err := strconv.Atoi(fmt.Sprint(given)); err == nil {
			return float64(n), ""
		}
		return nil, "a whole number"
	case "list":
		if isText {
			return []any{text}, ""
		}
		if list, ok := given.([]any); ok && allText(list) {
			return list, ""
		}
		return nil, "a list of strings"
	case "map":
		if m, ok := given.(map[string]any); ok && allText(slices.Collect(maps.Values(m))) {
			return m, ""
		}
		return nil, "a map of strings"
	}
	switch {
	case len(option.Enum) > 0 && !slices.Contains(option.Enum, text):
		return nil, "one of: " + strings.Join(option.Enum, ", ")
	case !isText:
		return nil, "a string"
	}
	return text, ""
}

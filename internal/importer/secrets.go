package importer

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/secret"
)

// LikelySecret reports whether a value, held under a key, looks like a credential.
func LikelySecret(key, value string) bool {
	if IsHole(value) {
		return false
	}
	if HasHole(value) {
		// The key may speak of the part that is unknown, so only the shape of the rest counts.
		return secret.Likely(settingOnly(key), mark.ReplaceAllLiteralString(value, "${}"))
	}
	return secret.Likely(key, value)
}

func settingOnly(key string) string {
	if secret.NamesSetting(key) {
		return key
	}
	return ""
}

// Know tells the draft of values that its source treats as secret, whatever they look like.
func (d *Draft) Know(secrets ...string) { d.known = append(d.known, secrets...) }

// quoted matches a string or a heredoc. Strings nest inside ${ } and %{ }, so one with those takes all the rest.
var quoted = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*[$%]\{.*|"(?:[^"\\]|\\.)*"|<<.*`)

// Redact empties the strings in an expression's text.
func Redact(expression string) string { return quoted.ReplaceAllString(expression, `"…"`) }

// Hide returns the mark of a secret that stands at a path in an add-on's values.
func (d *Draft) Hide(addon string, path []string, value string) string {
	h := Hole{Name: addon + "_" + strings.Join(path, "_"), Origin: strings.Join(path, ".") + " in the values of " + addon, Secret: true}
	if !HasHole(value) {
		h.Value = value
	}
	for _, part := range d.Holes(value) {
		h.Origin += ", from " + Redact(part.Origin)
	}
	return d.Ask(h)
}

// Rewrite returns a copy of values with each scalar passed through change.
func Rewrite(values map[string]any, change func(path []string, value any) any) map[string]any {
	var walk func(path []string, value any) any
	walk = func(path []string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			out := make(map[string]any, len(value))
			for _, key := range slices.Sorted(maps.Keys(value)) {
				out[key] = walk(append(slices.Clip(path), key), value[key])
			}
			return out
		case []any:
			out := make([]any, len(value))
			for i, item := range value {
				out[i] = walk(append(slices.Clip(path), strconv.Itoa(i)), item)
			}
			return out
		}
		return change(path, value)
	}
	return walk(nil, values).(map[string]any)
}

func (d *Draft) hideSecrets(addon string, values map[string]any) map[string]any {
	return Rewrite(values, func(path []string, value any) any {
		if slices.ContainsFunc(path, resolve.Appends) {
			d.Note("%s: a key in %s ends in +, which in a blueprint appends to a list.", addon, strings.Join(path, "."))
		}
		if !d.isSecret(placeOf(values, path), value) {
			return value
		}
		text := expr.Of(value).Text
		// A file or a variable that holds one line loses the break at its end.
		line, broken := strings.CutSuffix(text, "\n")
		if broken && line != "" && !strings.Contains(line, "\n") {
			return d.Hide(addon, path, line) + "\n"
		}
		return d.Hide(addon, path, text)
	})
}

func (d *Draft) isSecret(at place, value any) bool {
	text, isText := value.(string)
	switch {
	case !isText:
		return at.holdsNumber(value)
	case text == "":
		return false
	case d.needsAnswer(text) && (at.inSecret || secret.NamesCredential(at.key)):
		// As a var, an unknown password would be typed into the blueprint, under a comment that quotes its expression.
		return true
	case slices.Contains(d.known, text) && !at.plain() && !secret.IsSwitch(text):
		return true
	}
	return !IsHole(text) && at.holds(text)
}

// needsAnswer reports whether a text has a hole that the user must fill in as a var.
func (d *Draft) needsAnswer(text string) bool {
	return slices.ContainsFunc(d.Holes(text), func(h Hole) bool { return !h.Secret && h.Value == "" && h.fact == "" })
}

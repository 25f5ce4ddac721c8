package generated

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// onlyPassword matches a text with none of the signs that make a URL, a pair or a file of a password.
var onlyPassword = regexp.MustCompile(`^[\w!#$%^&*.+-]{6,}$`)

// Reworded returns the earlier passwords that a render has not given back as they were, each by what it has in their place.
// A chart may change a password's case, or add to it so that it passes some rule.
func (l *Landings) Reworded(past Past, rendered []map[string]any) map[string]string {
	earlier := map[string]string{}
	for _, at := range l.landings {
		pair := l.Pairs[at.pair]
		ref := kube.RefOf(pair.Object)
		i := slices.IndexFunc(rendered, func(object map[string]any) bool { return kube.RefOf(object) == ref })
		if i < 0 || !ref.Is("", "Secret") || at.path[0] != "data" || at.depth != 1 || !random(at.holes[0].Function) {
			continue
		}
		now, was := decoded(pair.fieldsOf(rendered[i])[at.place].text), decoded(pair.fieldsOf(past.Objects[at.pair])[at.place].text)
		password := slices.Contains(past.Chosen, was) || slices.ContainsFunc(past.Known, func(v Value) bool { return v.Text == was })
		// A value that was merged with another one has not been reworded.
		ownPlace := slices.Contains(past.Chosen, was) || strings.Contains(fold(now), fold(was))
		if now != was && was != "" && onlyPassword.MatchString(now) && (password && ownPlace || fold(now) == fold(was)) {
			earlier[now] = was
		}
	}
	return earlier
}

// Replace changes texts in all of an object's fields, and reports whether it changed any.
func Replace(object map[string]any, replacements map[string]string) bool {
	secret := kube.RefOf(object).Is("", "Secret")
	changed := false
	for _, l := range leavesOf(object, nil) {
		text, _ := l.value.(string)
		encoded := secret && l.path[0] == "data"
		if encoded {
			text = decoded(text)
		}
		next := text
		for from, to := range replacements {
			next = strings.ReplaceAll(next, from, to)
		}
		if next == text {
			continue
		}
		if encoded {
			next = base64.StdEncoding.EncodeToString([]byte(next))
		}
		l.set(next)
		changed = true
	}
	return changed
}

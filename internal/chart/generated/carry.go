package generated

import (
	"regexp"
	"slices"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Fields chooses among the fields of a Pair.
type Fields int

// The fields that Carry can be asked for.
const (
	AllFields Fields = iota
	// PodFields do nothing but start pods anew, and LastingFields are the others.
	PodFields
	LastingFields
)

// Carry changes an object to have its predecessor's text in those fields that differ within a pair, wherever the
// predecessor differs in the same way. It reports whether it changed any.
func (p Pair) Carry(object, old map[string]any, which Fields) bool {
	nameless := p.nameless()
	ours, twins, olds := byName(leavesOf(p.Object, nameless)), byName(leavesOf(p.Twin, nameless)), byName(leavesOf(old, nameless))
	secret := kube.RefOf(object).Is("", "Secret")
	changed := false
	for _, l := range leavesOf(object, nameless) {
		our, twin, was := ours[l.name()], twins[l.name()], olds[l.name()]
		if our.value == nil || twin.value == nil || was.value == nil || our.text() == twin.text() || l.text() == was.text() {
			continue
		}
		if which != AllFields && p.restarts(l.path[:l.shared]) != (which == PodFields) {
			continue
		}
		texts := []string{our.text(), twin.text(), was.text()}
		if secret && l.path[0] == "data" {
			texts = []string{decoded(texts[0]), decoded(texts[1]), decoded(texts[2])}
		}
		if alike(texts[0], texts[1], texts[2]) {
			l.set(was.value)
			changed = true
		}
	}
	return changed
}

func byName(leaves []leaf) map[string]leaf {
	named := map[string]leaf{}
	for _, l := range leaves {
		named[l.name()] = l
	}
	return named
}

var token = regexp.MustCompile(`(?s)[A-Za-z0-9]+|.`)

// shortText has room for a time or a hash, and for little else that could change unseen.
const shortText = 100

// alike reports whether a third text has all that two others have in common.
func alike(text, twin, other string) bool {
	a, b, c := token.FindAllString(text, -1), token.FindAllString(twin, -1), token.FindAllString(other, -1)
	if len(a) == len(b) && len(a) == len(c) && slices.Equal(masked(a, a, b), masked(c, a, b)) {
		return true
	}
	start, end := commonStart(a, b), commonEnd(a, b)
	if start+end >= min(len(a), len(b)) || len(text) > shortText {
		return false
	}
	return start+end < len(c) && commonStart(a, c) >= start && commonEnd(a, c) >= end
}

// masked returns some tokens without those at which two other lists differ.
func masked(tokens, a, b []string) []string {
	tokens = slices.Clone(tokens)
	for i := range tokens {
		if a[i] != b[i] {
			tokens[i] = ""
		}
	}
	return tokens
}

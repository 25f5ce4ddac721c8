package generated

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Pair is one object in two renders.
type Pair struct{ Object, Twin map[string]any }

// Pairs returns the objects that differ between two renders of the same templates.
func Pairs(objects, twins []map[string]any) []Pair {
	twins = slices.Clone(twins)
	var pairs []Pair
	var renamed []map[string]any
	for _, object := range objects {
		id := kube.RefOf(object).ID()
		i := slices.IndexFunc(twins, func(twin map[string]any) bool { return kube.RefOf(twin).ID() == id })
		if i < 0 {
			renamed = append(renamed, object)
			continue
		}
		if !reflect.DeepEqual(object, twins[i]) {
			pairs = append(pairs, Pair{object, twins[i]})
		}
		twins = slices.Delete(twins, i, i+1)
	}
	for _, object := range renamed {
		i := slices.IndexFunc(twins, func(twin map[string]any) bool { return twin["kind"] == object["kind"] })
		if i >= 0 {
			pairs = append(pairs, Pair{object, twins[i]})
			twins = slices.Delete(twins, i, i+1)
		}
	}
	return pairs
}

// Renamed reports whether the object's name differs between the renders.
func (p Pair) Renamed() bool { return kube.RefOf(p.Object).Name != kube.RefOf(p.Twin).Name }

// Matches reports whether another render could have given the object a name.
func (p Pair) Matches(other kube.Ref) bool {
	ref := kube.RefOf(p.Object)
	return other.Is(ref.Group(), ref.Kind) && other.Namespace == ref.Namespace && alike(ref.Name, kube.RefOf(p.Twin).Name, other.Name)
}

// DataDiffers reports whether more than the object's metadata differs between the renders.
func (p Pair) DataDiffers() bool {
	return slices.ContainsFunc([]string{"data", "stringData", "binaryData"}, func(key string) bool { return !reflect.DeepEqual(p.Object[key], p.Twin[key]) })
}

// LosesText reports whether the twin has a number or a truth value where the object has text.
func (p Pair) LosesText() bool {
	nameless := p.nameless()
	twins := byName(leavesOf(p.Twin, nameless))
	return slices.ContainsFunc(leavesOf(p.Object, nameless), func(l leaf) bool {
		_, isText := l.value.(string)
		_, staysText := twins[l.name()].value.(string)
		return isText && !staysText && twins[l.name()].value != nil
	})
}

// runsOnce reports whether the object is a Job or a hook's Pod, which a new name runs again.
func (p Pair) runsOnce() bool {
	ref := kube.RefOf(p.Object)
	return ref.Is("batch", "Job") || ref.Is("", "Pod") && p.isHook()
}

func (p Pair) isHook() bool {
	return kube.Text(p.Object, "metadata", "annotations", "helm.sh/hook") != ""
}

// restarts reports whether a change of a field does nothing but start pods anew.
func (p Pair) restarts(path []string) bool {
	if p.runsOnce() && (p.Renamed() || !p.isHook()) {
		// The pods of a Job that keeps its name cannot be changed.
		return p.Renamed()
	}
	joined := "." + strings.Join(path[:max(0, len(path)-1)], ".")
	endings := []string{".podAnnotations", ".podLabels", ".podMetadata.annotations", ".podMetadata.labels"}
	if kube.PodTemplate(p.Object) != nil || kube.Field(p.Object, "spec", "template", "spec", "containers") != nil {
		endings = []string{".template.metadata.annotations", ".template.metadata.labels"}
	}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(joined, ending) })
}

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

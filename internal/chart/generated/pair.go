package generated

import (
	"reflect"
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

package chart

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/kube"
)

// selector returns what tells the objects of a patch. It differs from Kustomize's in one way:
// an object that names no namespace is in the release's, and not in "default".
func (p Patch) selector(namespace string) func(*subject) bool {
	if p.Target == nil {
		named := p.Named()
		is := func(o *Object) bool {
			return o.Kind == named.Kind && o.Name == named.Name && cmp.Or(named.APIVersion, o.APIVersion) == o.APIVersion &&
				(o.Namespace == "" || o.Namespace == cmp.Or(named.Namespace, namespace))
		}
		return func(s *subject) bool { return is(s.now) || is(s.first) }
	}
	patterns, err := types.NewSelectorRegex(selectorOf(*p.Target))
	if err != nil {
		// A blueprint with such a target is refused.
		return func(*subject) bool { return false }
	}
	inNamespace := func(o *Object) bool {
		return patterns.MatchNamespace(cmp.Or(o.Namespace, resid.TotallyNotANamespace))
	}
	return func(s *subject) bool {
		o := s.now
		// Helm gives no post-renderer a crds/ folder, so a patch for all objects does not mean those.
		if s.inFolder && p.Target.Kind == "" {
			return false
		}
		return patterns.MatchGvk(resid.Gvk{Group: o.Group(), Version: o.GVK().Version, Kind: o.Kind}) &&
			(patterns.MatchName(o.Name) || patterns.MatchName(s.first.Name)) && (inNamespace(o) || inNamespace(s.first)) &&
			hasMarks(o, "labels", p.Target.LabelSelector) && hasMarks(o, "annotations", p.Target.AnnotationSelector)
	}
}

// hasMarks reports whether an object's labels or annotations meet a selector.
func hasMarks(o *Object, field, selector string) bool {
	marks := labels.Set{}
	for key, value := range kube.Map(o.Data, "metadata", field) {
		marks[key] = fmt.Sprint(cmp.Or[any](value, ""))
	}
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(marks)
}

// NamesNoNamespace reports whether an object goes to the release's namespace because it names none.
func (o *Object) NamesNoNamespace() bool {
	return o.Namespace != "" && kube.Text(o.Data, "metadata", "namespace") == ""
}

// Exactly returns the target by which Kustomize finds one object.
func Exactly(o *Object) *blueprint.PatchTarget {
	target := &blueprint.PatchTarget{Group: o.Group(), Version: o.GVK().Version, Kind: o.Kind, Name: regexp.QuoteMeta(o.Name), Namespace: o.Namespace}
	if o.NamesNoNamespace() {
		target.Namespace = resid.DefaultNamespace
	}
	return target
}

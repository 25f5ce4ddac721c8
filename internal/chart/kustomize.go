package chart

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Step is an item of a kustomization's patches.
type Step struct {
	Patch  string                `json:"patch"`
	Target blueprint.PatchTarget `json:"target"`

	isJSON bool
}

// Steps returns what makes Kustomize carry out a patch that has a target.
// There it takes a label or annotation that is null for the text "null", so a further step removes each of those.
func (p Patch) Steps() []Step {
	body, isMerge := p.Body.(map[string]any)
	steps := []Step{{Patch: p.text(), Target: *p.Target, isJSON: !isMerge}}
	for _, field := range []string{"labels", "annotations"} {
		marks := kube.Map(body, "metadata", field)
		for _, key := range slices.Sorted(maps.Keys(marks)) {
			if marks[key] != nil {
				continue
			}
			target := *p.Target
			target.LabelSelector, target.AnnotationSelector = key+"=null", ""
			if field == "annotations" {
				target.LabelSelector, target.AnnotationSelector = "", key+"=null"
			}
			removal := Patch{Body: []any{map[string]any{"op": "remove", "path": "/metadata/" + field + "/" + strings.ReplaceAll(key, "/", "~1")}}}
			steps = append(steps, Step{Patch: removal.text(), Target: target, isJSON: true})
		}
	}
	return steps
}

// anyName is a name for where Kustomize demands one and has no use for it.
const anyName = "any"

func (p Patch) text() string {
	body := p.Body
	if fields, isMerge := body.(map[string]any); isMerge {
		body = completed(fields)
	}
	// A patch has been through JSON before.
	data, _ := json.Marshal(body)
	return yamldoc.FromJSON(data)
}

// completed returns a strategic merge patch with the fields that Kustomize demands even beside a target.
func completed(fields map[string]any) map[string]any {
	metadata := map[string]any{"name": anyName}
	maps.Copy(metadata, kube.Map(fields, "metadata"))
	for _, field := range []string{"labels", "annotations"} {
		// It would pass over a null here.
		if marks, set := metadata[field]; set && marks == nil {
			metadata[field] = map[string]any{"$patch": "delete"}
		}
	}
	whole := map[string]any{"apiVersion": "v1", "kind": "Any"}
	maps.Copy(whole, fields)
	whole["metadata"] = metadata
	return whole
}

// Kustomize returns the JSON of the objects that Kustomize makes of some YAML documents, in their order.
// Each patch must have a target.
func Kustomize(documents []string, patches ...Patch) (objects [][]byte, err error) {
	if len(documents) == 0 {
		return nil, nil
	}
	// The library panics on some objects of the wrong shape.
	defer func() {
		if cause := recover(); cause != nil {
			objects, err = nil, fmt.Errorf("the result is not a Kubernetes object: %v", cause)
		}
	}()
	// The library reads its schema without a lock, so no call may begin while another is loading that.
	openapi.Schema()
	factory := resource.NewFactory(&hasher.Hasher{})
	all, err := resmap.NewFactory(factory).NewResMapFromBytes([]byte(strings.Join(documents, "---\n")))
	if err != nil {
		return nil, withoutContents(err)
	}
	for _, p := range patches {
		for _, step := range p.Steps() {
			if err := step.apply(factory, all); err != nil {
				return nil, withoutContents(err)
			}
		}
	}
	for _, r := range all.Resources() {
		r.RemoveBuildAnnotations()
		_, invalid := r.GetValidatedMetadata()
		data, err := r.MarshalJSON()
		if err := cmp.Or(invalid, err); err != nil {
			return nil, withoutContents(err)
		}
		objects = append(objects, data)
	}
	return objects, nil
}

func (s Step) apply(factory *resource.Factory, all resmap.ResMap) error {
	selected, err := all.Select(*selectorOf(s.Target))
	if err != nil {
		return err
	}
	if !s.isJSON {
		patch, err := factory.FromBytes([]byte(s.Patch))
		if err != nil {
			return err
		}
		return all.ApplySmPatch(resource.MakeIdSet(selected), patch)
	}
	for _, r := range selected {
		// This is kept in annotations, which is also why a JSON patch can always add one.
		r.StorePreviousId()
		if err := r.ApplyFilter(patchjson6902.Filter{Patch: s.Patch}); err != nil {
			return err
		}
	}
	return nil
}

func selectorOf(t blueprint.PatchTarget) *types.Selector {
	return &types.Selector{
		ResId:         resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace},
		LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector,
	}
}

// withoutContents cuts an error of Kustomize's off where it begins to quote an object or a patch, which may hold secrets.
func withoutContents(err error) error {
	message := err.Error()
	for _, start := range []string{"\n", ": node contents", " in object ", ": %!w"} {
		message, _, _ = strings.Cut(message, start)
	}
	words := strings.NewReplacer("wrong node kind: ", "", "SequenceNode", "a list", "MappingNode", "a map", "ScalarNode", "a single value", ": missing value", "")
	return errors.New(words.Replace(message))
}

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

package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Patch changes some of a chart's objects.
type Patch struct {
	// Body is the map of a strategic merge patch, or the list of a JSON patch.
	Body any
	// Target is nil for a strategic merge patch that names its object.
	Target *blueprint.PatchTarget
	// Place is where the patch was written.
	Place string
	// Required fails the render if the patch does not apply. Otherwise its PatchResult says so, and all can be reported at once.
	Required bool
}

// Patching is what the patches did in one render.
type Patching struct {
	// Before and After are the templates' objects, hooks included, without and with the patches.
	Before, After []*Object
	// Results has an item for each patch.
	Results []PatchResult
}

// Result returns what a patch did, which is nothing in a render that did not get as far as the patches.
func (p *Patching) Result(patch int) PatchResult {
	if p == nil {
		return PatchResult{}
	}
	return p.Results[patch]
}

// PatchResult is what one patch did.
type PatchResult struct {
	// Objects are those that it reached, as they were before it. CRDs are those of them that come from a crds/ folder.
	Objects, CRDs []*Object
	// Referrers are the objects whose references follow one that it renames.
	Referrers []*Object
	Changed   bool
	// Failed is the object that the patch does not apply to, and Err says why.
	Failed *Object
	Err    error
}

// Required returns patches that fail a render if they do not apply.
func Required(patches []Patch) []Patch {
	patches = slices.Clone(patches)
	for i := range patches {
		patches[i].Required = true
	}
	return patches
}

// Named returns the object that a patch with no target is for. Its API version and namespace may be empty.
func (p Patch) Named() kube.Ref {
	fields, _ := p.Body.(map[string]any)
	return kube.RefOf(fields)
}

// subject is an object on its way through the patches.
type subject struct {
	// now is nil once a patch has deleted it. As in Kustomize, it still answers to the name that it had first.
	now, first *Object
	// inFolder is set for an object of a crds/ folder.
	inFolder bool
}

// patcher applies the patches of one render.
type patcher struct {
	subjects  []*subject
	namespace string
	kinds     kube.Kinds
}

// applyPatches returns the templates' objects with the patches applied, and patches the rendering's CRDs.
func applyPatches(out *Rendering, objects []*Object, in Input) ([]*Object, error) {
	if len(in.Patches) == 0 {
		return objects, nil
	}
	all := slices.Concat(out.CRDs, objects)
	p := patcher{namespace: in.Namespace, kinds: in.Kinds.With(Defined(all)...)}
	Settle(all, p.namespace, p.kinds)
	for i, o := range all {
		p.subjects = append(p.subjects, &subject{now: o, first: o, inFolder: i < len(out.CRDs)})
	}
	out.Patching = &Patching{Before: objects}
	for _, patch := range in.Patches {
		result := p.apply(patch)
		if result.Err != nil && patch.Required {
			return nil, fmt.Errorf("the patch at %s does not apply to %s: %w", patch.Place, result.Failed.Ref, result.Err)
		}
		out.Patching.Results = append(out.Patching.Results, result)
		p.subjects = slices.DeleteFunc(p.subjects, func(s *subject) bool { return s.now == nil })
	}
	out.CRDs = nil
	for _, s := range p.subjects {
		if s.inFolder {
			out.CRDs = append(out.CRDs, s.now)
		} else {
			out.Patching.After = append(out.Patching.After, s.now)
		}
	}
	return out.Patching.After, nil
}

// apply hands Kustomize one object at a time. The others then keep their text and cost nothing, and a chart may render one twice.
func (p patcher) apply(patch Patch) PatchResult {
	var result PatchResult
	selects := patch.selector(p.namespace)
	for _, s := range p.subjects {
		was := s.now
		if !selects(s) {
			continue
		}
		result.Objects = append(result.Objects, was)
		if s.inFolder {
			result.CRDs = append(result.CRDs, was)
		}
		now, err := p.patched(was, patch)
		if err == nil && now != nil && now.Ref != was.Ref {
			var referrers []*Object
			referrers, err = p.followRename(rename{was.Ref, now.Ref})
			result.Referrers = append(result.Referrers, referrers...)
		}
		if err != nil {
			result.Failed, result.Err = was, err
			break
		}
		s.now, result.Changed = now, result.Changed || now != was
	}
	return result
}

// maxPatched bounds what the copy operations of a JSON patch could make of an object, since each may double it.
const maxPatched = 256 << 20

// patched returns an object after a patch: itself if nothing changes, and nil if it is deleted.
func (p patcher) patched(o *Object, patch Patch) (*Object, error) {
	patch.Target = &blueprint.PatchTarget{}
	if copies := patch.copies(); copies > 0 && len(o.JSON)+len(patch.text()) > maxPatched>>copies {
		return nil, errors.New("it has too many copy operations for one patch")
	}
	built, err := Kustomize([]string{documentOf(o)}, patch)
	if err != nil || len(built) == 0 {
		return nil, err
	}
	return p.successor(o, built[0])
}

func (p Patch) copies() int {
	count := 0
	operations, _ := p.Body.([]any)
	for _, operation := range operations {
		if fields, _ := operation.(map[string]any); fields["op"] == "copy" {
			count++
		}
	}
	return count
}

// followRename changes the references to an object that has a new name or namespace. It returns the objects that held one.
func (p patcher) followRename(r rename) ([]*Object, error) {
	var referrers []*Object
	for _, s := range p.subjects {
		o := s.now
		if o == nil || o.IsCRD() || o.IsCustom() || o.Ref == r.from {
			continue
		}
		object := o.asWritten()
		if !r.follow(object, "", o.Namespace) {
			continue
		}
		data, _ := json.Marshal(object)
		now, err := p.successor(o, data)
		if err != nil {
			return nil, err
		}
		s.now = now
		if now != o {
			referrers = append(referrers, o)
		}
	}
	return referrers, nil
}

// documentOf returns an object as Helm read it. Kustomize would read the chart's own text by other rules,
// and give a new value the quotes of the one that it replaces.
func documentOf(o *Object) string {
	if o.Name != "" {
		return yamldoc.FromJSON(o.JSON)
	}
	named := o.asWritten()
	kube.Ensure(named, "metadata")["name"] = anyName
	data, _ := json.Marshal(named)
	return yamldoc.FromJSON(data)
}

// successor returns the object that Kustomize has made of another, or that one if they are the same.
func (p patcher) successor(o *Object, data []byte) (*Object, error) {
	if o.Name == "" {
		data = withoutAnyName(data)
	}
	if bytes.Equal(data, o.JSON) {
		return o, nil
	}
	parsed, err := Parser{}.Parse(o.File, yamldoc.FromJSON(data))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(parsed) != 1 {
		return nil, errors.New("the result is not one Kubernetes object")
	}
	// A list's item is no hook, whatever its own annotation says.
	if o.Hook == nil && parsed[0].Annotation(helmrelease.HookAnnotation) == o.Annotation(helmrelease.HookAnnotation) {
		parsed[0].Hook = nil
	}
	Settle(parsed, p.namespace, p.kinds)
	return parsed[0], nil
}

func withoutAnyName(data []byte) []byte {
	var object map[string]any
	if json.Unmarshal(data, &object) != nil || kube.RefOf(object).Name != anyName {
		return data
	}
	delete(kube.Map(object, "metadata"), "name")
	data, _ = json.Marshal(object)
	return data
}

// patchContents returns what a digest covers of some patches. One that reaches only an upgrade's objects shows in no first install.
func patchContents(patches []Patch) []any {
	var contents []any
	for _, p := range patches {
		contents = append(contents, p.Body, p.Target)
	}
	return contents
}

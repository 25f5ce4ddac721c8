package gitops

import (
	"bytes"
	"encoding/json"
	"slices"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// carriedPatch is a patch that the engine has to apply, with what it did in Slipway's own render.
type carriedPatch struct {
	chart.Patch
	chart.PatchResult
	at diag.Position
}

// patchesOf returns the patches that the engine has to apply to a unit. The generated chart of plain objects holds them already.
func (d *Delivery) patchesOf(u *render.Unit) []carriedPatch {
	if u == nil || u.Chart == nil {
		return nil
	}
	var patches []carriedPatch
	for i, p := range u.Input.Patches {
		if d.result.MeantFor(u, i) {
			patches = append(patches, carriedPatch{p, u.Patching.Result(i), u.Patches[i].Position()})
		}
	}
	return patches
}

// forKustomize returns the patch with a target by which Kustomize finds the same objects.
// It takes an object that names no namespace to be in "default".
func (p carriedPatch) forKustomize() chart.Patch {
	out := p.Patch
	switch named := p.Named(); {
	case p.Target == nil && len(p.Objects) > 0:
		out.Target = chart.Exactly(p.Objects[0])
	case p.Target == nil:
		out.Target = chart.Exactly(&chart.Object{Ref: named})
	case p.Target.Namespace != "" && slices.ContainsFunc(p.Objects, (*chart.Object).NamesNoNamespace):
		out.Target = new(*p.Target)
		out.Target.Namespace += "|default"
	}
	return out
}

// hook returns a hook that the patch changes, or nil. A test counts for nothing, since no engine is told to run one.
func (p carriedPatch) hook() *chart.Object {
	if i := slices.IndexFunc(p.Objects, isHook); i >= 0 && p.Changed {
		return p.Objects[i]
	}
	return nil
}

func isHook(o *chart.Object) bool { return o.Hook != nil && !isTest(o) }

func isTest(o *chart.Object) bool {
	return o.Hook != nil && !slices.ContainsFunc(o.Hook.Events, func(e helmrelease.HookEvent) bool { return e != helmrelease.HookTest })
}

// postRenderers puts the user's patches before Slipway's own, which select by what the objects have become.
func (d *Delivery) postRenderers(item *Item) []Object {
	var renderers []Object
	var patches []chart.Step
	for _, carried := range d.patchesOf(item.Unit) {
		patches = append(patches, carried.forKustomize().Steps()...)
	}
	if len(patches) > 0 {
		renderers = append(renderers, Object{"kustomize": Object{"patches": patches}})
	}
	return append(renderers, Object{"kustomize": Object{"patches": item.keepPatches()}})
}

// postRenderStrategy has Flux patch hooks too, if a patch is for one. It is empty otherwise, and for a Flux that cannot.
func (d *Delivery) postRenderStrategy(u *render.Unit) string {
	if d.Installer == nil || !slices.ContainsFunc(d.patchesOf(u), func(p carriedPatch) bool { return p.hook() != nil }) {
		return ""
	}
	for _, o := range d.Installer.All() {
		if o.IsCRD() && o.Name == helmReleases && bytes.Contains(o.JSON, []byte(`"postRenderStrategy":`)) {
			// Together, a hook and an object with one name would be an error to Kustomize.
			return "separate"
		}
	}
	return ""
}

// checkAddon refuses the patches that would not give Flux the objects of direct mode.
func (fluxCD) checkAddon(d *Delivery, item *Item) diag.Findings {
	u := item.Unit
	patches := d.patchesOf(u)
	if len(patches) == 0 {
		return nil
	}
	withHooks := d.postRenderStrategy(u) != ""
	var findings diag.Findings
	for _, p := range patches {
		switch hook := p.hook(); {
		case len(p.CRDs) > 0:
			findings = append(findings, unsupported(u, p.at, "narrow the target", "Flux cannot patch %s, which is in the chart's crds/ folder", p.CRDs[0].Ref))
		case len(p.Referrers) > 0:
			findings = append(findings, unsupported(u, p.at, "change that reference in an earlier patch",
				"the patch renames an object that %s refers to, and Flux follows only some such references", p.Referrers[0].Ref))
		case hook != nil && !withHooks:
			findings = append(findings, unsupported(u, p.at, `add annotationSelector: "!helm.sh/hook" to the target, have the blueprint install Flux 2.9 or later`,
				"the patch changes the hook %s, and Flux before 2.9 patches no hook", hook.Ref))
		}
	}
	if len(findings) > 0 || u.Patching == nil {
		return findings
	}
	if why := fluxDifference(u.Patching, patches, withHooks); why != "" {
		return diag.Findings{unsupported(u, patches[0].at, "name each object in its target, use a JSON patch where a value changes its type", "under Flux the patches of %s %s", u.Key, why)}
	}
	return nil
}

// fluxDifference runs Kustomize on the chart's own text, as Flux will, and says how that differs from Slipway's result.
func fluxDifference(patching *chart.Patching, carried []carriedPatch, withHooks bool) string {
	var patches []chart.Patch
	for _, p := range carried {
		patches = append(patches, p.forKustomize())
	}
	var got, want [][]byte
	for _, hooks := range []bool{false, true} {
		before, after := groupOf(patching, hooks)
		if hooks && !withHooks {
			patches = nil
		}
		// Kustomize changes some objects by only reading them, and refuses others. That is not the patches' doing.
		plain, err := chart.Kustomize(after)
		if err != nil {
			continue
		}
		patched, err := chart.Kustomize(before, patches...)
		if err != nil {
			return "would not apply: " + err.Error()
		}
		got, want = append(got, patched...), append(want, plain...)
	}
	for _, data := range slices.Concat(got, want) {
		same := func(other []byte) bool { return bytes.Equal(data, other) }
		if !slices.ContainsFunc(got, same) || !slices.ContainsFunc(want, same) {
			var object Object
			_ = json.Unmarshal(data, &object)
			return "would give another " + kube.RefOf(object).String()
		}
	}
	return ""
}

// groupOf returns the text of the hooks, or of the other objects, before and after the patches.
// It leaves out the CRDs that no patch changes, which are large.
func groupOf(patching *chart.Patching, hooks bool) (before, after []string) {
	inGroup := func(o *chart.Object) bool { return isHook(o) == hooks && !isTest(o) }
	for _, o := range patching.Before {
		if inGroup(o) && (!o.IsCRD() || !slices.Contains(patching.After, o)) {
			before = append(before, o.Text)
		}
	}
	for _, o := range patching.After {
		if inGroup(o) && (!o.IsCRD() || !slices.Contains(patching.Before, o)) {
			after = append(after, o.Text)
		}
	}
	return before, after
}

package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/internal/suggest"
)

func helmPatches(patches []resolve.Patch) []chart.Patch {
	var out []chart.Patch
	for _, p := range patches {
		out = append(out, chart.Patch{Body: p.Patch.Patch, Target: p.Target, Place: p.Position().String()})
	}
	return out
}

// checkPatches reports the patches that do not apply, match nothing or change nothing.
func (r *Renderer) checkPatches(ctx context.Context, result *Result) {
	patched := slices.DeleteFunc(slices.Clone(result.Units), func(u *Unit) bool { return u.Patching == nil })
	lacking := slices.DeleteFunc(slices.Clone(patched), func(u *Unit) bool { return u.Chart == nil || !result.lacksMatch(u) })
	each(lacking, func(u *Unit) { r.tryUpgrade(ctx, u) })
	for _, u := range patched {
		u.refuseFailedPatches()
	}
	for _, u := range patched {
		for i := range u.Patches {
			reach := result.reachOf(u, i)
			if reach[0] == u && !slices.ContainsFunc(reach, func(other *Unit) bool { return other.Patching == nil }) {
				u.findings = append(u.findings, result.idlePatch(reach, i)...)
			}
		}
	}
}

// lacksMatch reports whether a unit has a patch that matches nothing anywhere.
func (r *Result) lacksMatch(u *Unit) bool {
	for i, result := range u.Patching.Results {
		if unmatchedPatch(result) && r.MeantFor(u, i) {
			return true
		}
	}
	return false
}

// tryUpgrade gives the patches that match nothing in a first install the objects that only an upgrade has.
func (r *Renderer) tryUpgrade(ctx context.Context, u *Unit) {
	upgrade, err := r.Parser.Render(ctx, u.Input, &chart.Live{Upgrade: true, Revision: 2})
	if err != nil {
		return
	}
	for i, result := range u.Patching.Results {
		if unmatchedPatch(result) {
			u.Patching.Results[i] = upgrade.Patching.Results[i]
		}
	}
}

func unmatchedPatch(result chart.PatchResult) bool { return len(result.Objects) == 0 }

func (u *Unit) refuseFailedPatches() {
	for i, result := range u.Patching.Results {
		if result.Err == nil {
			continue
		}
		fix := "give its fields the shape that they have in the object"
		if _, isJSON := u.Patches[i].Patch.Patch.([]any); isJSON {
			fix = "correct the path or narrow the target; a strategic merge patch can add a field whose parent is missing"
		}
		f := diag.Errorf(diag.InvalidPatch, u.Patches[i].Position(), "the patch does not apply to %s: %s", result.Failed.Ref, secret.MaskWords(result.Err.Error(), u.Secrets)).
			For(u.Addon).WithFix("%s", fix)
		f.ChartFile, f.Object = cmp.Or(u.sources[kube.RefOf(result.Failed.Data)], result.Failed.File), result.Failed.String()
		u.fail(f)
	}
	if u.Broken {
		u.Rendering, u.Printable = &chart.Rendering{}, nil
	}
}

// reachOf returns the units that have one of a unit's patches.
func (r *Result) reachOf(u *Unit, patch int) []*Unit {
	if !u.Patches[patch].Shared {
		return []*Unit{u}
	}
	return slices.DeleteFunc(slices.Clone(r.Units), func(other *Unit) bool { return other.Addon != u.Addon || other.EKS != nil })
}

// MeantFor reports whether one of a unit's patches is for it, and not only for other components of its add-on.
func (r *Result) MeantFor(u *Unit, patch int) bool {
	matches := func(u *Unit) bool { return !unmatchedPatch(u.Patching.Result(patch)) }
	return matches(u) || !slices.ContainsFunc(r.reachOf(u, patch), matches)
}

// idlePatch reports a patch that does nothing in any of the units that have it.
func (r *Result) idlePatch(units []*Unit, patch int) diag.Findings {
	var matched, all []*chart.Object
	for _, u := range units {
		result := u.Patching.Results[patch]
		if result.Changed {
			return nil
		}
		matched, all = append(matched, result.Objects...), append(all, u.All()...)
	}
	u := units[0]
	at := u.Patches[patch].Position()
	if len(matched) > 0 {
		return diag.Findings{diag.Warningf(diag.InvalidPatch, at, "the patch changes nothing in %s", listed(namesOf(matched))).For(u.Addon).
			WithFix("give each item of a list the key that it is merged by, such as a container's name, or remove the patch")}
	}
	wanted, kind := sought(u.Input.Patches[patch])
	message := "the patch matches no object: none has " + wanted
	if u.Patches[patch].Shared && slices.ContainsFunc(r.Units, func(other *Unit) bool { return other.Addon == u.Addon && other.EKS != nil }) {
		message += ", and no patch can reach the objects of the EKS managed add-on"
	}
	return diag.Findings{diag.Errorf(diag.InvalidPatch, at, "%s", message).For(u.Addon).WithFix("%s", choices(kind, all))}
}

// sought words what a patch selects by, and returns its kind.
func sought(p chart.Patch) (words, kind string) {
	named := p.Named()
	fields := [][2]string{{"apiVersion", named.APIVersion}, {"kind", named.Kind}, {"name", named.Name}, {"namespace", named.Namespace}}
	kind = named.Kind
	if t := p.Target; t != nil {
		fields = [][2]string{
			{"group", t.Group}, {"version", t.Version}, {"kind", t.Kind}, {"name", t.Name}, {"namespace", t.Namespace},
			{"labels", t.LabelSelector}, {"annotations", t.AnnotationSelector},
		}
		kind = t.Kind
	}
	var said []string
	for _, field := range fields {
		if field[1] != "" {
			said = append(said, fmt.Sprintf("%s %q", field[0], field[1]))
		}
	}
	return cmp.Or(strings.Join(said, ", "), "been rendered"), kind
}

// choices words what a patch for a kind could have meant.
func choices(kind string, objects []*chart.Object) string {
	var kinds, alike []string
	for _, o := range objects {
		kinds = append(kinds, o.Kind)
		if kind == "" || o.Kind == kind {
			alike = append(alike, fmt.Sprintf("%s (%s)", o.Ref, o.APIVersion))
		}
	}
	switch {
	case len(objects) == 0:
		return "remove the patch, or set the values that make the chart render its object"
	case len(alike) == 0:
		return "correct the kind or remove the patch: " + suggest.Fix(kind, slices.Compact(slices.Sorted(slices.Values(kinds))))
	}
	return "correct or remove the patch; there is " + listed(alike)
}

func namesOf(objects []*chart.Object) []string {
	var names []string
	for _, o := range objects {
		names = append(names, o.String())
	}
	return names
}

func listed(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

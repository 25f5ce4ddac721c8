package resolve

import (
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
)

// Patch is one of a component's patches.
type Patch struct {
	blueprint.Patch
	// Shared is set for a patch of the whole add-on. Those come first, and so have the same index in all its components.
	Shared bool
}

// patchesOf returns the add-on's patches and then the component's own. An EKS managed add-on has none.
func patchesOf(a addon, p part) []Patch {
	if p.isManaged() {
		return nil
	}
	var patches []Patch
	for _, patch := range a.user.Patches {
		patches = append(patches, Patch{patch, true})
	}
	for _, patch := range a.user.Components[p.name].Patches {
		patches = append(patches, Patch{patch, false})
	}
	return patches
}

// refuseManagedPatches refuses the patches that could reach only objects that EKS makes.
func (r *resolver) refuseManagedPatches(a addon, parts []part) {
	onlyManaged := !slices.ContainsFunc(parts, func(p part) bool { return !p.isManaged() })
	for _, p := range parts {
		patches := a.user.Components[p.name].Patches
		if onlyManaged {
			patches = slices.Concat(a.user.Patches, patches)
		}
		if p.isManaged() && len(patches) > 0 {
			f := diag.Errorf(diag.InvalidBlueprint, patches[0].Position(), "%s is an EKS managed add-on, whose objects EKS makes, so no patch can reach them", a.key(p.name))
			r.findings = append(r.findings, f.For(a.name).WithFix("use its values, or give it chart, repository and version to install it as a chart"))
		}
	}
}

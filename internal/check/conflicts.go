package check

import (
	"bytes"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/render"
)

// conflicts finds objects that are rendered twice.
func (r *run) conflicts() diag.Findings {
	type owner struct {
		unit   *render.Unit
		object *chart.Object
	}
	owners := map[string]owner{}
	var findings diag.Findings
	for _, u := range r.Result.Units {
		findings = append(findings, overwritten(u)...)
		for _, o := range u.All() {
			first, taken := owners[o.ID()]
			if !taken || o.Name == "" {
				owners[o.ID()] = owner{u, o}
				continue
			}
			// What comes from crds/ belongs to no release.
			loose := slices.Contains(u.CRDs, o) || slices.Contains(first.unit.CRDs, first.object)
			same := bytes.Equal(o.JSON, first.object.JSON)
			switch {
			case loose && (same || u.Addon == first.unit.Addon):
			case u != first.unit:
				findings = append(findings, about(u, o, diag.Conflict, " is also in the add-on %s (%s), and only one can own it", first.unit.Key, first.object.File).
					WithFix("switch it off in one of the two, or give it another name or namespace"))
			}
			if !slices.Contains(u.CRDs, o) && slices.Contains(first.unit.CRDs, first.object) {
				owners[o.ID()] = owner{u, o}
			}
		}
	}
	return findings
}

// overwritten warns of the objects that one add-on renders twice.
func overwritten(u *render.Unit) diag.Findings {
	var findings diag.Findings
	for _, o := range u.Objects {
		if o.Overwrites == "" {
			continue
		}
		earlier := o.Overwrites
		if u.Chart == nil {
			earlier = "an earlier manifest"
		}
		findings = append(findings, warningIf(true, about(u, o, diag.Conflict, " is also in %s with other content, and only the last copy is applied", earlier).
			WithFix("keep only one, or give it another name")))
	}
	return findings
}

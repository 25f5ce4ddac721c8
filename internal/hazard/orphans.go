package hazard

import (
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
)

// abandoned returns the CRDs that a loss leaves with no controller.
func abandoned(l Loss, units []Unit) []kube.Ref {
	onlyCRDs := len(l.Objects) > 0 && len(crdsAmong(l.Objects)) == len(l.Objects)
	if l.Pruned || l.Preserved || onlyCRDs {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.CRDs), func(crd kube.Ref) bool {
		_, group, _ := strings.Cut(crd.Name, ".")
		return slices.ContainsFunc(units, func(u Unit) bool {
			return u.Key == l.Key || slices.Contains(u.Groups, group) || crd.In(chart.Refs(u.Objects))
		})
	})
}

func abandonedCRDs(run Run) []kube.Ref {
	var crds []kube.Ref
	for _, l := range run.Losses {
		crds = kube.Union(crds, abandoned(l, run.Units))
	}
	return crds
}

// orphans warns of the custom objects that outlive their controller. reported are the keys of the losses that are hazards already.
func (d *decider) orphans(reported []string) diag.Findings {
	var findings diag.Findings
	for _, l := range d.Losses {
		var names []string
		for _, crd := range abandoned(l, d.Units) {
			names = append(names, d.remaining(crd)...)
		}
		if len(names) == 0 || slices.Contains(reported, l.Key) {
			continue
		}
		f := diag.Warningf(diag.OrphanedObjects, d.Position, "%s is removed, and nothing will look after %s", l.Addon, few(sorted(names)))
		findings = append(findings, f.For(l.Addon).WithFix("delete them first, or leave %s running with unmanaged: true", l.Addon))
	}
	return findings
}

// remaining names a CRD's objects that stay. One that has an owner was made for that, and is not worth a word of its own.
func (d *decider) remaining(crd kube.Ref) []string {
	var names []string
	for _, live := range d.Custom[crd.Name] {
		ref := kube.RefOf(live)
		// What Slipway gave to a GitOps engine goes with that.
		given := gitops.Annotation(live, gitops.StepAnnotation) != ""
		if !given && !d.goes(ref) && !kube.Terminating(live) && len(kube.Items(live, "metadata", "ownerReferences")) == 0 {
			names = append(names, ref.String())
		}
	}
	return names
}

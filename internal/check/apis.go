package check

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/render"
)

func (r *run) newerKubernetes() diag.Findings {
	if r.Minor <= apis.Newest {
		return nil
	}
	return diag.Findings{diag.Warningf(diag.VersionMismatch, r.Blueprint.Position("cluster", "version"),
		"Kubernetes 1.%d is newer than this Slipway knows, so objects are checked by the rules of 1.%d", r.Minor, apis.Newest).
		WithFix("use a newer Slipway, if there is one")}
}

// sameFileAndKind groups objects, so that a file of forty CRDs gives one finding.
func sameFileAndKind(objects []*chart.Object) [][]*chart.Object {
	type key struct{ file, apiVersion, kind string }
	var groups [][]*chart.Object
	index := map[key]int{}
	for _, o := range objects {
		k := key{o.File, o.APIVersion, o.Kind}
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], o)
	}
	return groups
}

// uses words what a group of objects does, to follow the name of the first.
func uses(group []*chart.Object) string {
	if len(group) == 1 {
		return " uses " + group[0].APIVersion
	}
	return fmt.Sprintf(" and %d more use %s", len(group)-1, group[0].APIVersion)
}

// unservedAPIs finds objects whose API is gone, going, or not there.
func (r *run) unservedAPIs(u *render.Unit) diag.Findings {
	var findings diag.Findings
	for _, group := range sameFileAndKind(u.All()) {
		o := group[0]
		history, builtIn := apis.Lookup(o.GVK())
		_, served := r.Result.Target.Kinds[o.GVK()]
		switch {
		case !builtIn:
			findings = append(findings, r.missingCRD(u, group)...)
		case served && history.DeprecatedIn(r.Minor):
			end := ""
			if history.Removed != 0 {
				end = fmt.Sprintf(" and removes in 1.%d", history.Removed)
			}
			f := about(u, o, diag.DeprecatedAPI, "%s, which Kubernetes deprecated in 1.%d%s", uses(group), history.Deprecated, end)
			findings = append(findings, warningIf(true, f.WithFix("%s", replace(u, o.GVK(), r.Minor))))
		case served:
		case history.RemovedIn(r.Minor):
			f := about(u, o, diag.RemovedAPI, "%s, %s", uses(group), removal(history, r.Minor)).WithFix("%s", replace(u, o.GVK(), r.Minor))
			// A removal after the newest known release is only a plan.
			findings = append(findings, warningIf(history.Removed > apis.Newest && r.Live == nil, f))
		case history.Introduced > r.Minor:
			findings = append(findings, about(u, o, diag.MissingCRD, "%s, which has %s only from Kubernetes 1.%d on, and the cluster has 1.%d",
				uses(group), o.Kind, history.Introduced, r.Minor).WithFix("use a newer Kubernetes, or an older API or chart"))
		default:
			f := about(u, o, diag.MissingCRD, "%s, which an API server serves only if it is switched on", uses(group)).
				WithFix("use a stable version of %s, or switch the feature off in the values", o.Kind)
			findings = append(findings, warningIf(r.Live == nil && r.Blueprint.Cluster.KubeContext != "", f))
		}
	}
	return findings
}

func removal(history apis.Lifecycle, minor int) string {
	text := fmt.Sprintf("which Kubernetes removed in 1.%d", history.Removed)
	if next, ok := apis.Successor(history.GVK, minor); ok {
		return text + " in favour of " + nameOf(next.GVK, history.GVK)
	}
	return text + " with no replacement"
}

// nameOf leaves out a kind that is the same as the one it replaces.
func nameOf(gvk, replaced schema.GroupVersionKind) string {
	if gvk.Kind == replaced.Kind {
		return gvk.GroupVersion().String()
	}
	return gvk.GroupVersion().String() + " " + gvk.Kind
}

func replace(u *render.Unit, gvk schema.GroupVersionKind, minor int) string {
	next, ok := apis.Successor(gvk, minor)
	switch {
	case ok && u.Chart != nil:
		return "use a version of the chart that has " + nameOf(next.GVK, gvk)
	case ok:
		return "rewrite it as " + nameOf(next.GVK, gvk)
	case gvk.Kind == "PodSecurityPolicy":
		return "leave it out, through the values or a newer chart, and use Pod Security Admission"
	}
	return "leave it out, through the values or a newer chart"
}

// Stored checks the manifest in a release's record against a version that the cluster is about to have.
// Helm can neither upgrade nor uninstall a release whose record names an API that is gone.
// The findings have no add-on and no position.
func Stored(release, manifest string, minor int) diag.Findings {
	objects, err := chart.Parser{}.Parse("", manifest)
	if err != nil {
		return diag.Findings{diag.Warningf(diag.RemovedAPI, diag.Position{}, "the installed release %s cannot be checked for Kubernetes 1.%d: %v", release, minor, err).
			WithFix(`read it with "helm get manifest"`)}
	}
	var findings diag.Findings
	for _, group := range sameFileAndKind(objects) {
		o := group[0]
		if history, _ := apis.Lookup(o.GVK()); history.RemovedIn(minor) {
			f := diag.Errorf(diag.RemovedAPI, diag.Position{}, "in the installed release %s, %s%s, %s", release, o.Ref, uses(group), removal(history, minor)).
				WithFix("upgrade the release to a chart without it first, and raise the cluster's version afterwards")
			f.ChartFile, f.Object = o.File, o.String()
			findings = append(findings, warningIf(history.Removed > apis.Newest, f))
		}
	}
	return findings
}

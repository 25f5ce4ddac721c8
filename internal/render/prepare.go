package render

import (
	"context"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// prepare works out a unit's values.
func (r *Renderer) prepare(ctx context.Context, u *Unit, target Target) {
	var defaults map[string]any
	if chart := u.Input.Chart; chart != nil {
		defaults = chart.Defaults()
		u.Input.Release, u.Input.Namespace, u.Input.KubeVersion, u.Input.Kinds = u.Release, u.Namespace, target.Version, target.Kinds
		if u.Chart != nil && !u.Wired {
			r.findPlacement(ctx, u)
		}
		// After the search, since a patch could hide the marks that it looks for.
		u.Input.Patches = helmPatches(u.Patches)
		// A constraint without "-0" would refuse every EKS version for its suffix.
		have, err := version.ParseGeneric(target.Version)
		if want := chart.Metadata.KubeVersion; want != "" && err == nil && !chartutil.IsCompatibleRange(want, have.String()) {
			f := u.Errorf(diag.VersionMismatch, "the chart needs Kubernetes %s, and the cluster has %s", want, have).
				WithFix("use a version of the chart that supports this Kubernetes")
			f.ChartFile = chart.Name() + "/Chart.yaml"
			u.findings = append(u.findings, f)
		}
	}
	values, findings := u.Component.Values(defaults)
	u.Values, u.Input.Values = values, values.Map
	u.findings = append(u.findings, findings...)
}

// Values works out one component's values without rendering it, so that they can be seen when it does not render.
func (r *Renderer) Values(ctx context.Context, c *resolve.Component, target Target) (*resolve.Values, diag.Findings) {
	u := &Unit{Component: c}
	r.load(ctx, u)
	if u.Broken && c.Wired && c.Chart != nil && c.Chart.Path == "" && !slices.ContainsFunc(c.Users, resolve.Layer.ReadsDefaults) {
		// Without its chart, only what is appended to the chart's own lists is incomplete.
		u.Broken, u.findings[0].Severity = false, diag.Warning
		u.findings[0].Message += "; lists that extend the chart's defaults are shown without them"
	}
	if !u.Broken {
		r.prepare(ctx, u, target)
	}
	return u.Values, slices.DeleteFunc(u.findings, func(f diag.Finding) bool { return f.Code == diag.VersionMismatch && !u.Broken })
}

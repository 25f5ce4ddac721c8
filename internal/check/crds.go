package check

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// missingCRD reports objects of a kind that is not built in, if nothing provides it.
func (r *run) missingCRD(u *render.Unit, group []*chart.Object) diag.Findings {
	o, gvk := group[0], group[0].GVK()
	versions, kinds := r.servedIn(gvk)
	_, aggregated := r.Result.Kinds[gvk.GroupVersion().WithKind("")]
	if slices.Contains(versions, o.APIVersion) || aggregated || r.Live == nil && r.fromEKS(gvk.Group) {
		return nil
	}
	f := about(u, o, diag.MissingCRD, "%s, and nothing provides the kind %s there", uses(group), o.Kind)
	unsure := r.Live == nil && (!r.ours() || r.Minor > apis.Newest && apis.BuiltIn(gvk.Group)) || r.unseen()
	if r.Live == nil && !r.ours() && r.definitions[gvk.GroupKind()] == nil {
		f.Message += ", unless the cluster already has it"
	}
	if len(versions) > 0 {
		// The blueprint's own CRD replaces the cluster's, so its versions are certain.
		return diag.Findings{warningIf(unsure && r.definitions[gvk.GroupKind()] == nil, f.WithFix("use %s", strings.Join(versions, " or ")))}
	}
	providers := r.Catalog.Providers(gvk.Group)
	present := slices.IndexFunc(r.Result.Units, func(other *render.Unit) bool { return slices.Contains(other.Part.Provides, gvk.Group) })
	switch nearest, elsewhere := suggest.Nearest(o.Kind, kinds), r.builtInVersion(o.Kind); {
	case present >= 0 && r.Result.Units[present].Broken:
		return nil
	case nearest != "":
		f = f.WithFix("did you mean %q?", nearest)
	case present >= 0:
		provider := r.Result.Units[present]
		f = f.WithFix("check that this version of %s has the kind, and that its values leave the CRDs on", provider.Key)
		unsure = unsure || provider.EKS != nil || len(provider.Part.RuntimeKinds) > 0
	case len(providers) > 0:
		f = f.WithFix("enable the add-on %s, which provides %s", strings.Join(providers, " or "), gvk.Group)
	case elsewhere != "" && (apis.BuiltIn(gvk.Group) || !strings.Contains(gvk.Group, ".")):
		f = f.WithFix("use %s", elsewhere)
	default:
		f = f.WithFix("add the chart or manifest with its CRD; if a controller makes the CRD, name that under needs and waive %s", diag.MissingCRD)
	}
	return diag.Findings{warningIf(unsure, f)}
}

// servedIn returns the API versions that a kind will have, and the other kinds of its group.
func (r *run) servedIn(gvk schema.GroupVersionKind) (versions, kinds []string) {
	crd := r.definitions[gvk.GroupKind()]
	for served := range r.Result.Kinds {
		switch {
		case served.Group != gvk.Group || served.Kind == "":
		case served.Kind != gvk.Kind:
			kinds = append(kinds, served.Kind)
		case crd == nil || slices.ContainsFunc(crd.Definition.Kinds(), func(k apis.Kind) bool { return k.GVK == served }):
			versions = append(versions, served.GroupVersion().String())
		}
	}
	slices.Sort(versions)
	return versions, kinds
}

func (r *run) builtInVersion(kind string) string {
	for _, served := range apis.Served(r.Minor) {
		if served.GVK.Kind == kind {
			return served.GVK.GroupVersion().String()
		}
	}
	return ""
}

// fromEKS reports whether EKS itself installs the CRDs of a group.
func (r *run) fromEKS(group string) bool {
	cluster := r.Blueprint.Cluster
	switch group {
	case "vpcresources.k8s.aws", "networking.k8s.aws":
		return cluster.KubeContext == ""
	case "karpenter.sh", "eks.amazonaws.com":
		return cluster.AutoMode
	}
	return false
}

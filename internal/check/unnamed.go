package check

import (
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// unnamed finds objects of a release that leave their name to the server. An apply needs the name, and so does the next upgrade.
func (r *run) unnamed(u *render.Unit) diag.Findings {
	var findings diag.Findings
	for _, o := range u.Objects {
		prefix := kube.Text(o.Data, "metadata", "generateName")
		argoHook := r.Blueprint.GitOps.Engine == blueprint.ArgoCD && o.Annotation("argocd.argoproj.io/hook") != ""
		if o.Name == "" && prefix != "" && !argoHook {
			f := about(u, o, diag.InvalidObject, ": it has the generateName %q and no name, which only a hook may", prefix)
			findings = append(findings, f.WithFix("give it a metadata.name, or make it a hook with the annotation helm.sh/hook"))
		}
	}
	return findings
}

package check

import (
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// identities finds IAM roles that no pod would get.
func (r *run) identities() diag.Findings {
	accounts := map[kube.Ref]*chart.Object{}
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			if o.Is("", "ServiceAccount") {
				accounts[o.Ref] = o
			}
		}
	}
	var findings diag.Findings
	for _, u := range r.Result.Units {
		if u.Identity == nil || u.Input.Chart == nil || u.Broken || u.Identity.ServiceAccount == "default" {
			continue
		}
		name := u.Identity.ServiceAccount
		switch account := accounts[kube.Core("ServiceAccount", u.Identity.Namespace, name)]; {
		case account == nil:
			findings = append(findings, r.unbound(u))
		case u.Identity.IRSA && account.Annotation(resolve.RoleAnnotation) == "":
			findings = append(findings, about(u, account, diag.UnboundIdentity, " lacks the annotation %s, so its pods do not get the IAM role", resolve.RoleAnnotation).
				WithFix("set the annotation through the chart's values, or use Pod Identity"))
		}
	}
	return findings
}

func (r *run) unbound(u *render.Unit) diag.Finding {
	name := u.Identity.ServiceAccount
	f := u.Errorf(diag.UnboundIdentity, "the IAM role is bound to the service account %s/%s, which the add-on does not render", u.Identity.Namespace, name).
		WithFix("make the chart create it, or set identity.serviceAccount to the one that its pods use")
	if u.Identity.Position.File != "" {
		f.Position = u.Identity.Position
	}
	var rendered []string
	used := false
	for _, o := range u.All() {
		if o.Is("", "ServiceAccount") && o.Hook == nil && o.Namespace == u.Identity.Namespace {
			rendered = append(rendered, o.Name)
		}
		used = used || o.Namespace == u.Identity.Namespace && kube.Text(kube.PodTemplate(o.Data), "spec", "serviceAccountName") == name
	}
	if used {
		// The pods do use it, so it may well have been made in another way.
		return warningIf(!r.ours() || r.Live != nil, f.WithFix("make the chart create it, unless it exists already"))
	}
	if len(rendered) > 0 {
		slices.Sort(rendered)
		f = f.WithFix("set identity.serviceAccount to one that it renders: %s", strings.Join(rendered, ", "))
	}
	return f
}

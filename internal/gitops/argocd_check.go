package gitops

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// healthKey is the key of argocd-cm without which a wave does not wait for the Applications before it.
const healthKey = "resource.customizations.health.argoproj.io_Application"

func (argoCD) CheckSettings(d *Delivery, get func(kube.Ref) Object) diag.Findings {
	return append(d.checkWaves(get(kube.Core("ConfigMap", d.Namespace, "argocd-cm"))), d.checkTrust(get(kube.Core("ConfigMap", d.Namespace, "argocd-tls-certs-cm")))...)
}

func (argoCD) checkECR(at diag.Position, fix string) diag.Finding {
	return diag.Errorf(diag.GitOpsUnsupported, at, "the chart is in a private ECR registry, and a token for Argo CD would expire after 12 hours").WithFix("%s", fix)
}

func (argoCD) checkAddon(d *Delivery, item *Item) diag.Findings {
	u, findings := item.Unit, d.checkWait(item)
	if patches := d.patchesOf(u); len(patches) > 0 {
		findings = append(findings, unsupported(u, patches[0].at, "make the change with the chart's values", "Argo CD cannot apply patches to the chart of %s", u.Key))
	}
	if u.Looked && u.Part.Lookup == "" {
		f := u.Warningf(diag.GitOpsDiffers, "the chart reads the cluster with lookup, which finds nothing under Argo CD").
			WithFix("%s", orDirect(u, "set what it looks for under values"))
		f.ChartFile = lookupFile(u)
		findings = append(findings, f)
	}
	return findings
}

var lookupCall = regexp.MustCompile(`\{\{[^}]*\blookup[\s(]`)

func lookupFile(u *render.Unit) string {
	for _, t := range u.Input.Chart.Templates {
		if lookupCall.Match(t.Data) {
			return u.Input.Chart.Name() + "/" + t.Name
		}
	}
	return ""
}

// checkWait refuses "wait: false" where Argo CD would wait all the same.
func (d *Delivery) checkWait(item *Item) diag.Findings {
	u := item.Unit
	if !u.Wait.Off {
		return nil
	}
	if hook := laterHook(u); hook != nil {
		f := unsupported(u, u.Wait.Position, "remove wait", "wait is false, but Argo CD runs the hook %s only once all else of %s is healthy", hook.Ref, u.Key)
		f.ChartFile, f.Object = hook.File, hook.String()
		return diag.Findings{f}
	}
	follower := d.follower(item)
	if d.Root == nil || follower == nil || !item.skipsWait() {
		return nil
	}
	return diag.Findings{unsupported(u, u.Wait.Position, "remove wait", "wait is false, but Argo CD takes %s from the repository only once %s is healthy", follower.Name, u.Key)}
}

// checkTrust refuses a private authority that Argo CD lacks. It takes those from one ConfigMap, which is its own chart's.
func (d *Delivery) checkTrust(certificates Object) diag.Findings {
	var findings diag.Findings
	for _, item := range d.Items {
		repository := d.published(item)
		address, err := url.Parse(repository)
		if certificates == nil || err != nil || len(d.authorities(repository)) == 0 || kube.Text(certificates, "data", address.Hostname()) != "" {
			continue
		}
		findings = append(findings, diag.Errorf(diag.GitOpsUnsupported, item.Position, "Argo CD does not read caFile, and has no certificate of its own for %s", address.Hostname()).
			For(item.Addon()).WithFix("put the certificate under that host name in the argo-cd add-on's value configs.tls.certificates"))
	}
	return findings
}

// checkWaves warns if Argo CD would start all of the root's Applications at once.
func (d *Delivery) checkWaves(settings Object) diag.Findings {
	if settings == nil || d.Root == nil || kube.Text(settings, "data", healthKey) != "" || !slices.ContainsFunc(d.Items, func(i *Item) bool { return i.wave > 0 }) {
		return nil
	}
	return diag.Findings{diag.Warningf(diag.GitOpsDiffers, d.Root.Position, "Argo CD has no health check for Applications, so no add-on waits for those that it needs").
		WithFix(`set %s in argocd-cm; "slipway values argo-cd" shows it for the catalog's argo-cd`, healthKey)}
}

// checkProjects refuses a team whose project would take the place of the add-ons' own.
func (d *Delivery) checkProjects() diag.Findings {
	for name, team := range d.b.Teams {
		if team.Project != nil && d.hasProject() && d.name(name) == d.projectName() {
			return diag.Findings{diag.Errorf(diag.Conflict, d.b.Position("teams", name), "the project of the team %s and that of the add-ons would both be called %s", name, d.projectName()).
				WithFix("rename the team")}
		}
	}
	return nil
}

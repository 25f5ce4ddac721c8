package gitops

import (
	"cmp"
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Argo CD's own names.
const (
	argoAPI         = "argoproj.io/v1alpha1"
	argoSecretType  = "argocd.argoproj.io/secret-type"
	argoSyncOptions = "argocd.argoproj.io/sync-options"
	argoCompare     = "argocd.argoproj.io/compare-options"
	inCluster       = "https://kubernetes.default.svc"
)

type argoCD struct{}

func (argoCD) String() string { return "Argo CD" }

func (argoCD) Traits() Traits {
	return Traits{
		Name: blueprint.ArgoCD, Addon: "argo-cd", Namespace: "argocd", CRD: "applications.argoproj.io", FieldManager: ArgoManager,
		Kinds: []kube.Ref{{APIVersion: argoAPI, Kind: "Application"}, {APIVersion: argoAPI, Kind: "AppProject"}},
	}
}

func (argoCD) prepare(ctx context.Context, d *Delivery, item *Item) diag.Findings {
	if item.Unit.Chart != nil {
		item.values, item.allNulls = forHelm3(ctx, item.Unit)
	}
	return d.ignoreGenerated(ctx, item)
}

func (argoCD) build(d *Delivery) diag.Findings {
	g := d.b.GitOps
	if d.hasProject() {
		d.Setup = append(d.Setup, d.project())
	}
	d.Setup = append(d.Setup, d.teamProjects()...)
	if d.Root != nil {
		d.argoLogin(d.Root, g.Repository, false)
		d.Root.seal(d.application(d.Root, d.projectName(), d.inRepository(applicationsFolder), Object{"server": inCluster, "namespace": d.Namespace}))
	}
	for _, item := range d.Items {
		var application Object
		if item.Unit != nil {
			application = d.addonApplication(item)
		} else {
			application = d.workloadApplication(item)
		}
		if d.Root != nil {
			annotate(application, "argocd.argoproj.io/sync-wave", strconv.Itoa(item.wave))
			// A commit alone removes nothing. The Application stays until up has dealt with its objects.
			annotate(application, argoSyncOptions, "Prune=false")
			annotate(application, argoCompare, "ServerSideDiff=true,IgnoreExtraneous")
		}
		item.sealApplication(application)
	}
	return d.checkProjects()
}

// hasProject reports whether Argo CD gets a root or an add-on. Workloads name projects of their own.
func (d *Delivery) hasProject() bool {
	return d.Root != nil || len(d.Items) > 0 && d.Items[0].Unit != nil
}

func (d *Delivery) projectName() string { return d.ownName("addons") }

// project lets add-ons do anything in this cluster, as they may in direct mode, and nothing in another.
func (d *Delivery) project() Object {
	destinations := []Object{d.destination("*")}
	if resolve.HasHub(d.b.GitOps) && d.Root != nil {
		destinations = append(destinations, Object{"server": inCluster, "namespace": d.Namespace})
	}
	return d.object(SetupStep(), argoAPI, "AppProject", d.projectName(), Object{"spec": Object{
		"description":              "The add-ons of " + d.b.Name,
		"sourceRepos":              []string{"*"},
		"destinations":             destinations,
		"clusterResourceWhitelist": []Object{{"group": "*", "kind": "*"}},
	}})
}

// destination names a spoke and not its address, which is unknown until the cluster exists.
func (d *Delivery) destination(namespace string) Object {
	if resolve.HasHub(d.b.GitOps) {
		return Object{"name": d.b.Name, "namespace": namespace}
	}
	return Object{"server": inCluster, "namespace": namespace}
}

func (d *Delivery) inRepository(folder string) Object {
	r := d.b.GitOps.Repository
	return Object{"repoURL": r.URL, "path": path.Join(r.Path, folder), "targetRevision": cmp.Or(r.Revision, "HEAD")}
}

// chartSource drops oci://, with which Argo CD would take the chart for an archive of plain objects.
func chartSource(repository, chart, version string) Object {
	return Object{"repoURL": chartURL(repository), "chart": chart, "targetRevision": version}
}

func chartURL(repository string) string {
	return strings.TrimSuffix(strings.TrimPrefix(repository, "oci://"), "/")
}

func (d *Delivery) addonApplication(item *Item) Object {
	u := item.Unit
	source := d.inRepository(item.chartFolder())
	if item.chart == nil {
		source = chartSource(u.Chart.Repository, u.Chart.Name, u.Input.Chart.Metadata.Version)
		d.argoLogin(item, d.chartRepository(u.Chart.Repository), true)
	}
	// As a string, since a null in valuesObject is lost on the way.
	source["helm"] = present(Object{"releaseName": u.Release, "values": valuesText(item.values)})
	return d.application(item, d.projectName(), source, d.destination(u.Namespace))
}

func (d *Delivery) workloadApplication(item *Item) Object {
	a := d.workload(item)
	d.argoLogin(item, a.Repository, a.Chart != "")
	source := Object{"repoURL": a.URL, "path": a.Path, "targetRevision": cmp.Or(a.Revision, "HEAD")}
	if a.Chart != "" {
		source = chartSource(a.URL, a.Chart, a.Revision)
	}
	switch a.Type {
	case "helm":
		source["helm"] = present(Object{"releaseName": a.Release, "valueFiles": a.ValuesFiles, "values": valuesText(a.Values)})
	case "plain":
		source["directory"] = Object{"recurse": true}
	}
	destination := d.destination(a.Namespace)
	if a.Server != "" {
		destination = Object{"server": a.Server, "namespace": a.Namespace}
	}
	return d.application(item, d.projectOf(a.Project), source, destination)
}

// application has no finalizer. Slipway removes its objects itself, so that data is kept and no controller is waited for.
func (d *Delivery) application(item *Item, project string, source, destination Object) Object {
	options := []string{"CreateNamespace=true", "ServerSideApply=true", "SkipDryRunOnMissingResource=true"}
	if len(item.ignored) > 0 {
		options = append(options, "RespectIgnoreDifferences=true")
	}
	policy := Object{
		"syncOptions": options,
		"retry":       Object{"limit": 10, "backoff": Object{"duration": "5s", "factor": 2, "maxDuration": "3m"}},
	}
	if !item.Manual {
		policy["automated"] = Object{"prune": true, "selfHeal": true}
	}
	return d.object(item.Step, argoAPI, "Application", item.Name, Object{
		// Without it, an object that is too large for client-side apply is never in sync.
		"metadata": Object{"annotations": Object{argoCompare: "ServerSideDiff=true"}},
		"spec": present(Object{
			"project": project, "source": source, "destination": destination, "syncPolicy": policy, "ignoreDifferences": item.ignored,
		}),
	})
}

func (d *Delivery) argoLogin(item *Item, r blueprint.Repository, charts bool) {
	data := map[string]string{"type": "git", "url": r.URL}
	switch {
	case r.SSHKey != "":
		data["sshPrivateKey"] = keyText(r.SSHKey)
	case r.Token != "":
		data["username"], data["password"] = cmp.Or(r.Username, "git"), string(r.Token)
	default:
		return
	}
	if charts {
		data["type"], data["name"], data["url"] = "helm", item.Name, chartURL(r.URL)
		data["enableOCI"] = strconv.FormatBool(strings.HasPrefix(r.URL, "oci://"))
	}
	d.Setup = append(d.Setup, d.secret(loginName(item), Object{argoSecretType: "repository"}, data))
}

func loginName(item *Item) string { return objectName(item.Name + "-repository") }

// keyText gives a key the line breaks that OpenSSH demands: none of Windows's, and the last one, which a shell's $(…) drops.
func keyText(key blueprint.Credential) string {
	return strings.TrimSpace(strings.ReplaceAll(string(key), "\r\n", "\n")) + "\n"
}

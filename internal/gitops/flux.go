package gitops

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Flux's own names.
const (
	fluxSourceAPI    = "source.toolkit.fluxcd.io/v1"
	fluxHelmAPI      = "helm.toolkit.fluxcd.io/v2"
	fluxKustomizeAPI = "kustomize.toolkit.fluxcd.io/v1"

	helmReleases = "helmreleases.helm.toolkit.fluxcd.io"

	fluxPrune    = "kustomize.toolkit.fluxcd.io/prune"
	fluxInterval = "10m"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

type fluxCD struct{}

func (fluxCD) String() string { return "Flux" }

func (fluxCD) Traits() Traits {
	return Traits{
		Name: blueprint.Flux, Addon: "flux2", Namespace: "flux-system", CRD: helmReleases, FieldManager: "kustomize-controller", UsesHelm: true,
		Kinds: []kube.Ref{
			{APIVersion: fluxHelmAPI, Kind: "HelmRelease"}, {APIVersion: fluxKustomizeAPI, Kind: "Kustomization"},
			{APIVersion: fluxSourceAPI, Kind: "HelmRepository"}, {APIVersion: fluxSourceAPI, Kind: "GitRepository"},
		},
	}
}

func (fluxCD) prepare(context.Context, *Delivery, *Item) diag.Findings      { return nil }
func (fluxCD) CheckSettings(*Delivery, func(kube.Ref) Object) diag.Findings { return nil }

func (fluxCD) checkECR(at diag.Position, _ string) diag.Finding {
	return diag.Warningf(diag.GitOpsDiffers, at, "Flux pulls this chart from ECR with the IAM role of its source controller").
		WithFix("give the service account source-controller an identity with AmazonEC2ContainerRegistryReadOnly")
}

func (fluxCD) build(d *Delivery) diag.Findings {
	if r := d.b.GitOps.Repository; d.Root != nil {
		d.Root.seal(d.gitRepository(d.Root, r), d.kustomization(d.Root, path.Join(r.Path, applicationsFolder), Object{}))
	}
	for _, item := range d.Items {
		var objects []Object
		if item.Unit != nil {
			objects = d.addonRelease(item)
		} else {
			objects = d.fluxWorkload(item)
		}
		if d.Root != nil {
			for _, object := range objects {
				// A pruned HelmRelease would be uninstalled, CRDs and claims included. It stays until up has dealt with it.
				annotate(object, fluxPrune, "disabled")
			}
		}
		item.seal(objects...)
	}
	return nil
}

func (d *Delivery) addonRelease(item *Item) []Object {
	u := item.Unit
	spec := Object{"releaseName": u.Release, "timeout": u.Timeout.String()}
	if item.chart != nil {
		return d.helmRelease(item, u.Namespace, gitChart(d.ownName("root"), path.Join(d.b.GitOps.Repository.Path, item.chartFolder())), item.values, spec)
	}
	source := d.helmRepository(item, d.chartRepository(u.Chart.Repository))
	chart := publishedChart(item.Name, u.Chart.Name, u.Input.Chart.Metadata.Version)
	return append([]Object{source}, d.helmRelease(item, u.Namespace, chart, item.values, spec)...)
}

func (d *Delivery) fluxWorkload(item *Item) []Object {
	a := d.workload(item)
	spec := Object{"suspend": a.Manual}
	if a.Type != "helm" {
		spec["targetNamespace"], spec["patches"] = a.Namespace, dataPatches(Object{fluxPrune: "disabled"})
		return []Object{d.gitRepository(item, a.Repository), d.kustomization(item, a.Path, spec)}
	}
	var source, chart Object
	base := "."
	if a.Chart != "" {
		source, chart = d.helmRepository(item, a.Repository), publishedChart(item.Name, a.Chart, a.Revision)
	} else {
		source, chart, base = d.gitRepository(item, a.Repository), gitChart(item.Name, a.Path), a.Path
	}
	if len(a.ValuesFiles) > 0 {
		// Flux's list replaces the chart's own file, and starts from the source's top.
		files := []string{path.Join(base, "values.yaml")}
		for _, file := range a.ValuesFiles {
			files = append(files, path.Join(base, file))
		}
		chart["valuesFiles"] = slices.Compact(files)
	}
	spec["releaseName"] = a.Release
	return append([]Object{source}, d.helmRelease(item, a.Namespace, chart, a.Values, spec)...)
}

func publishedChart(source, name, version string) Object {
	return Object{"chart": name, "version": version, "sourceRef": Object{"kind": "HelmRepository", "name": source}}
}

// gitChart follows commits, since a chart in Git changes without a new version.
func gitChart(source, folder string) Object {
	return Object{"chart": folder, "reconcileStrategy": "Revision", "sourceRef": Object{"kind": "GitRepository", "name": source}}
}

func (d *Delivery) helmRelease(item *Item, namespace string, chart Object, values map[string]any, spec Object) []Object {
	// The default remedies are an uninstall and a rollback, and both can lose data.
	retry := Object{"name": "RetryOnFailure", "retryInterval": "1m"}
	var needs []Object
	for _, other := range item.after {
		needs = append(needs, Object{"name": other.Name})
	}
	maps.Copy(spec, Object{
		"interval": fluxInterval, "chart": Object{"spec": chart}, "dependsOn": needs,
		// With the record where Helm keeps it, a release passes between Slipway and Flux as it is.
		"targetNamespace": namespace, "storageNamespace": namespace,
		"install":        present(Object{"createNamespace": true, "crds": "CreateReplace", "strategy": retry, "disableWait": item.skipsWait()}),
		"upgrade":        present(Object{"crds": "CreateReplace", "strategy": retry, "disableWait": item.skipsWait()}),
		"driftDetection": present(Object{"mode": "enabled", "ignore": item.driftRules()}),
		"values":         values,
		"postRenderers":  d.postRenderers(item), "postRenderStrategy": d.postRenderStrategy(item.Unit),
	})
	var objects []Object
	if hasNull(values) {
		// Kustomize and patches take a null for a deletion. A new name for new values starts an upgrade at once.
		text := valuesText(values)
		name := item.Name + "-values-" + shortHash(text, 8)
		objects = append(objects, d.object(item.Step, "v1", "ConfigMap", name, Object{"data": Object{"values.yaml": text}}))
		spec["values"], spec["valuesFrom"] = nil, []Object{{"kind": "ConfigMap", "name": name}}
	}
	return append(objects, d.object(item.Step, fluxHelmAPI, "HelmRelease", item.Name, Object{"spec": present(spec)}))
}

func hasNull(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), hasNull)
	case []any:
		return slices.ContainsFunc(v, hasNull)
	}
	return value == nil
}

func (i *Item) driftRules() []Object {
	var rules []Object
	for _, r := range i.ignored {
		for _, o := range i.Unit.Objects {
			if pointers := r.pointersOf(o.Data); r.matches(o.Ref) && len(pointers) > 0 {
				target := Object{"group": o.Group(), "kind": o.Kind, "namespace": o.Namespace, "name": o.Name}
				rules = append(rules, Object{"paths": pointers, "target": present(target)})
			}
		}
	}
	return rules
}

func (d *Delivery) kustomization(item *Item, folder string, spec Object) Object {
	maps.Copy(spec, Object{
		"interval": fluxInterval, "retryInterval": "1m", "path": folder, "prune": true, "wait": item != d.Root,
		"deletionPolicy": "Orphan", "sourceRef": Object{"kind": "GitRepository", "name": item.Name},
	})
	return d.object(item.Step, fluxKustomizeAPI, "Kustomization", item.Name, Object{"spec": present(spec)})
}

func (d *Delivery) gitRepository(item *Item, r blueprint.Repository) Object {
	address := r.URL
	if !strings.Contains(address, "://") {
		host, folder, _ := strings.Cut(address, ":")
		address = "ssh://" + host + "/" + strings.TrimPrefix(folder, "/")
	}
	return d.object(item.Step, fluxSourceAPI, "GitRepository", item.Name, Object{"spec": present(Object{
		"interval": "1m", "url": address, "ref": gitRef(r.Revision), "secretRef": d.fluxLogin(item, r),
	})})
}

// gitRef says which kind of reference a revision is, which Flux does not find out by itself.
func gitRef(revision string) Object {
	_, notVersion := semver.StrictNewVersion(strings.TrimPrefix(revision, "v"))
	switch {
	case commitID.MatchString(revision):
		return Object{"commit": revision}
	case strings.HasPrefix(revision, "refs/"):
		return Object{"name": revision}
	case notVersion == nil:
		return Object{"tag": revision}
	}
	return Object{"branch": cmp.Or(revision, "main")}
}

func (d *Delivery) helmRepository(item *Item, r blueprint.Repository) Object {
	spec := Object{"interval": "1h", "url": r.URL, "secretRef": d.fluxLogin(item, r)}
	if certificates := d.authorities(r.URL); len(certificates) > 0 {
		secret := d.secret(objectName(item.Name+"-authority"), Object{}, map[string]string{"ca.crt": string(certificates)})
		d.Setup, spec["certSecretRef"] = append(d.Setup, secret), Object{"name": kube.RefOf(secret).Name}
	}
	if strings.HasPrefix(r.URL, "oci://") {
		spec["type"] = "oci"
		if privateECR(r.URL) {
			spec["provider"] = "aws"
		}
	}
	return d.object(item.Step, fluxSourceAPI, "HelmRepository", item.Name, Object{"spec": present(spec)})
}

// fluxLogin adds a repository's credentials to the setup, and returns the reference to them.
func (d *Delivery) fluxLogin(item *Item, r blueprint.Repository) Object {
	data := map[string]string{"username": cmp.Or(r.Username, "git"), "password": string(r.Token)}
	switch {
	case r.SSHKey != "":
		data = map[string]string{"identity": keyText(r.SSHKey), "known_hosts": r.KnownHosts}
	case r.Token == "":
		return nil
	}
	secret := d.secret(loginName(item), Object{}, data)
	d.Setup = append(d.Setup, secret)
	return Object{"name": kube.RefOf(secret).Name}
}

// FluxHelmManager is the field manager with which Flux installs a chart's objects.
const FluxHelmManager = "helm-controller"

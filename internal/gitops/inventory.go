package gitops

import (
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Inventory returns the objects that an Application or Kustomization says it has applied, hooks included.
func Inventory(live Object) []kube.Ref {
	var refs []kube.Ref
	add := func(ref kube.Ref) {
		if !ref.In(refs) {
			refs = append(refs, ref)
		}
	}
	for _, r := range kube.Items(live, "status", "resources") {
		add(resourceRef(r))
	}
	for _, r := range kube.Items(live, "status", "operationState", "syncResult", "resources") {
		if r["hookType"] != nil {
			add(resourceRef(r))
		}
	}
	for _, entry := range kube.Items(live, "status", "inventory", "entries") {
		// The id is namespace_name_group_kind, with two underscores for a colon in the name.
		if id := strings.Split(kube.Text(entry, "id"), "_"); len(id) >= 4 {
			name := strings.ReplaceAll(strings.Join(id[1:len(id)-2], "_"), "__", ":")
			add(resourceRef(Object{"namespace": id[0], "name": name, "group": id[len(id)-2], "kind": id[len(id)-1], "version": entry["v"]}))
		}
	}
	return refs
}

func resourceRef(r Object) kube.Ref {
	return kube.Ref{
		APIVersion: strings.TrimPrefix(kube.Text(r, "group")+"/"+kube.Text(r, "version"), "/"),
		Kind:       kube.Text(r, "kind"), Namespace: kube.Text(r, "namespace"), Name: kube.Text(r, "name"),
	}
}

// Tracked reports whether a live object has the mark of any Application or Kustomization.
func Tracked(live Object) bool {
	return Annotation(live, argoTracking) != "" || kube.AppliedBy(live, ArgoManager) || kube.LabelsOf(live).Has(fluxTracking)
}

// Elsewhere reports whether an Application's objects are in another cluster than the blueprint's.
func Elsewhere(live Object, inHub bool) bool {
	server := kube.Text(live, "spec", "destination", "server")
	return server != "" && (inHub || server != inCluster)
}

// Companions returns what an engine made for an object, and leaves behind if that is deleted while frozen.
func Companions(live Object) []kube.Ref {
	namespace, name, made := strings.Cut(kube.Text(live, "status", "helmChart"), "/")
	if !made {
		return nil
	}
	return []kube.Ref{{APIVersion: fluxSourceAPI, Kind: "HelmChart", Namespace: namespace, Name: name}}
}

// ReleaseOf returns the namespace/name of the Helm release that an Application or HelmRelease stands for, or "".
func ReleaseOf(object Object) string {
	spec := kube.Map(object, "spec")
	if name := kube.Text(spec, "source", "helm", "releaseName"); name != "" {
		return kube.Text(spec, "destination", "namespace") + "/" + name
	}
	if name := kube.Text(spec, "releaseName"); name != "" {
		return kube.Text(spec, "storageNamespace") + "/" + name
	}
	return ""
}

package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/suggest"
)

const (
	ebsAddon       = "aws-ebs-csi-driver"
	ebsProvisioner = "ebs.csi.aws.com"
	ebsInTree      = "kubernetes.io/aws-ebs"
	// eksDefaultClass is the class that the EBS add-on makes when its values ask for one.
	eksDefaultClass = "ebs-csi-default-sc"
	// noDefaultSince is the release from which EKS no longer makes gp2 the default class.
	noDefaultSince = 30
)

// volumes is what can give a claim its volume.
type volumes struct {
	// provisioners holds each class's provisioner, which is empty for volumes that are made by hand.
	provisioners map[string]string
	defaultClass string
	ebsDriver    bool
}

func (v *volumes) addClass(class map[string]any) {
	name := kube.Text(class, "metadata", "name")
	v.provisioners[name] = kube.Text(class, "provisioner")
	if hasDefaultMark(class) {
		v.defaultClass = name
	}
}

func hasDefaultMark(class map[string]any) bool {
	annotations := kube.Map(class, "metadata", "annotations")
	return annotations["storageclass.kubernetes.io/is-default-class"] == "true" || annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}

func isEBSAddon(u *render.Unit) bool { return u.EKS != nil && u.EKS.Name == ebsAddon }

// bringsEKSClass reports whether a unit asks EKS for its own default class, which no render shows.
func bringsEKSClass(u *render.Unit) bool {
	return isEBSAddon(u) && kube.Field(u.Values.Map, "defaultStorageClass", "enabled") == true
}

func (r *run) volumes() volumes {
	v := volumes{provisioners: map[string]string{}}
	if r.Live != nil {
		for _, class := range r.Live.StorageClasses {
			v.addClass(class)
		}
	} else if cluster := r.Blueprint.Cluster; cluster.KubeContext == "" {
		if v.provisioners["gp2"] = ebsInTree; r.Minor < noDefaultSince {
			v.defaultClass = "gp2"
		}
	}
	for _, u := range r.Result.Units {
		if isEBSAddon(u) {
			v.ebsDriver = true
		}
		if bringsEKSClass(u) {
			v.defaultClass = eksDefaultClass
			v.provisioners[eksDefaultClass] = ebsProvisioner
		}
		for _, o := range u.All() {
			switch {
			case o.Is("storage.k8s.io", "StorageClass"):
				v.addClass(o.Data)
			case o.Is("storage.k8s.io", "CSIDriver") && o.Name == ebsProvisioner:
				v.ebsDriver = true
			case o.Is("", "PersistentVolume"):
				v.provisioners[kube.Text(o.Data, "spec", "storageClassName")] = ""
			}
		}
	}
	return v
}

// claimsOf returns the claims that an object is or makes.
func claimsOf(o *chart.Object) []map[string]any {
	if o.Is("", "PersistentVolumeClaim") {
		return []map[string]any{o.Data}
	}
	var claims []map[string]any
	if o.Is("apps", "StatefulSet") {
		claims = kube.Items(o.Data, "spec", "volumeClaimTemplates")
	}
	for _, volume := range kube.Items(kube.PodTemplate(o.Data), "spec", "volumes") {
		if claim := kube.Map(volume, "ephemeral", "volumeClaimTemplate"); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// storage finds claims that would stay Pending.
func (r *run) storage() diag.Findings {
	v := r.volumes()
	// Someone else's cluster may have classes that were not seen, or volumes made by hand.
	unsure := !r.ours() || r.unseen() || r.Live != nil && r.Live.StorageClasses == nil
	var findings diag.Findings
	first, others := map[string]int{}, map[string]int{}
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			for _, claim := range claimsOf(o) {
				f, pending := r.claim(v, u, o, claim)
				class := classOf(claim)
				_, told := first[class]
				switch {
				case !pending:
				// Each error stays, since it is waived for one add-on at a time.
				case told && unsure:
					others[class]++
				default:
					first[class] = len(findings)
					findings = append(findings, warningIf(unsure, f))
				}
			}
		}
	}
	for class, count := range others {
		findings[first[class]].Message += fmt.Sprintf(" (the first of %d such claims)", count+1)
	}
	return findings
}

// classOf returns the storage class that a claim names, or "".
func classOf(claim map[string]any) string {
	return cmp.Or(kube.Text(claim, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class"), kube.Text(claim, "spec", "storageClassName"))
}

func (r *run) claim(v volumes, u *render.Unit, o *chart.Object, claim map[string]any) (f diag.Finding, pending bool) {
	named := classOf(claim)
	// These ask for a volume that exists.
	if kube.Text(claim, "spec", "volumeName") != "" || named == "" && kube.Field(claim, "spec", "storageClassName") != nil {
		return f, false
	}
	class, holder := cmp.Or(named, v.defaultClass), "the cluster"
	if r.Live == nil && !r.ours() {
		holder = "the blueprint"
	}
	add := "enable the add-on " + ebsAddon + ", which brings the default class gp3"
	if cluster := r.Blueprint.Cluster; cluster.KubeContext != "" || cluster.AutoMode || v.ebsDriver {
		add = "add a StorageClass under manifests, or name one that the cluster has"
	}
	switch provisioner, exists := v.provisioners[class]; {
	case !exists && class == "":
		return about(u, o, diag.NoStorageClass, " claims a volume without naming a storage class, and %s has no default one", holder).WithFix("%s", add), true
	case !exists:
		f = about(u, o, diag.NoStorageClass, " claims a volume of the storage class %s, which %s does not have", class, holder).WithFix("%s", add)
		if nearest := suggest.Nearest(class, slices.Collect(maps.Keys(v.provisioners))); nearest != "" && nearest != "gp2" {
			f = f.WithFix("did you mean %q?", nearest)
		}
		if class == efsClass && r.efsDriver() != nil {
			f = f.WithFix("%s", efsFix)
		}
		return f, true
	case (provisioner == ebsProvisioner || provisioner == ebsInTree) && !v.ebsDriver && r.ours():
		f = about(u, o, diag.NoStorageClass, " claims a volume of the storage class %s, whose driver is not in the blueprint", class)
		return warningIf(r.Live != nil, f.WithFix("enable the add-on %s", ebsAddon)), true
	}
	return f, false
}

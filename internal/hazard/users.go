package hazard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/kube"
)

const computeTypeLabel = "eks.amazonaws.com/compute-type"

// usersOf names all that stays and relies on a duty.
func (d *decider) usersOf(duty catalog.Duty) []string {
	switch duty.Kind() {
	case catalog.Network:
		return d.workloads(func(p pod) bool { return d.onOwnNode(p) && !onHostNetwork(p) })
	case catalog.Proxy:
		return d.workloads(d.onOwnNode)
	case catalog.DNS:
		return d.workloads(d.usesDNS)
	case catalog.Credentials:
		return d.identityUsers()
	case catalog.Volumes:
		return d.volumeUsers(duty.Name())
	}
	return d.balancerUsers(duty)
}

// onOwnNode reports whether a pod's node gets its agents from DaemonSets. Fargate and Auto Mode bring their own.
func (d *decider) onOwnNode(p pod) bool {
	return !slices.Contains([]string{"fargate", "auto"}, kube.LabelsOf(d.nodeOf(p))[computeTypeLabel])
}

func onHostNetwork(p pod) bool { return kube.Field(p.live, "spec", "hostNetwork") == true }

func (d *decider) usesDNS(p pod) bool {
	policy := cmp.Or(kube.Text(p.live, "spec", "dnsPolicy"), "ClusterFirst")
	asks := policy == "ClusterFirstWithHostNet" || policy == "ClusterFirst" && !onHostNetwork(p)
	return asks && kube.LabelsOf(d.nodeOf(p))[computeTypeLabel] != "auto"
}

func mounts(p pod, is func(volume map[string]any) bool) bool {
	return slices.ContainsFunc(kube.Items(p.live, "spec", "volumes"), is)
}

// identityUsers leaves out the pods whose association goes, since the agent would have nothing to give them.
func (d *decider) identityUsers() []string {
	users := d.workloads(func(p pod) bool {
		account := kube.RefOf(p.live).Namespace + "/" + kube.Text(p.live, "spec", "serviceAccountName")
		associated := d.Associations == nil || slices.Contains(d.Associations, account)
		return associated && d.onOwnNode(p) && mounts(p, func(volume map[string]any) bool { return volume["name"] == "eks-pod-identity-token" })
	})
	if d.AutoMode {
		return users
	}
	for _, account := range d.Associations {
		users = append(users, "ServiceAccount "+account)
	}
	return sorted(users)
}

func driverOf(volume map[string]any) string {
	// Kubernetes hands the volumes of its former built-in driver to this one.
	if kube.Map(volume, "spec", "awsElasticBlockStore") != nil {
		return "ebs.csi.aws.com"
	}
	return kube.Text(volume, "spec", "csi", "driver")
}

// volumeUsers names the bound claims of a driver, and the workloads that mount its volumes.
func (d *decider) volumeUsers(driver string) []string {
	users := d.workloads(func(p pod) bool {
		return mounts(p, func(volume map[string]any) bool { return kube.Text(volume, "csi", "driver") == driver })
	})
	mountedBy := map[string][]pod{}
	for _, p := range d.pods {
		for _, claim := range claimsOf(p) {
			mountedBy[claim.ID()] = append(mountedBy[claim.ID()], p)
		}
	}
	for _, volume := range d.liveOf("", "PersistentVolume") {
		bound := kube.Map(volume, "spec", "claimRef")
		claim := kube.Core("PersistentVolumeClaim", kube.Text(bound, "namespace"), kube.Text(bound, "name"))
		if driverOf(volume) != driver || kube.Text(volume, "status", "phase") != "Bound" || d.retired(claim, mountedBy[claim.ID()]) {
			continue
		}
		users = append(users, claim.String())
		for _, p := range mountedBy[claim.ID()] {
			if !p.removed {
				users = append(users, p.workload.String())
			}
		}
	}
	return sorted(users)
}

// retired reports whether a claim is only the data of a workload that goes in this run, or went in an earlier one.
func (d *decider) retired(claim kube.Ref, mountedBy []pod) bool {
	if len(mountedBy) > 0 {
		return !slices.ContainsFunc(mountedBy, func(p pod) bool { return !p.removed })
	}
	live := d.live[claim.ID()]
	// A scratch volume is named after its pod, which does not list it as a claim.
	ofRemovedPod := kube.Ephemeral(live) && slices.ContainsFunc(d.pods, func(p pod) bool {
		return p.removed && kube.RefOf(p.live).Namespace == claim.Namespace && strings.HasPrefix(claim.Name, kube.RefOf(p.live).Name+"-")
	})
	leftBehind := d.kept[claim.ID()] || kube.OwnerOf(live) != ""
	return ofRemovedPod || kube.Terminating(live) || leftBehind && d.rendered[claim.ID()] == nil
}

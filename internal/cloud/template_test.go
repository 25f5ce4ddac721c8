package cloud

import (
	"testing"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-slipway/slipway/blueprint"
)

// describeGroup returns the digests of a group's launch template in a cluster that exists.
func describeGroup(g blueprint.NodeGroup, c blueprint.Cluster) string {
	c.Region, c.Version = "eu-west-1", "1.36"
	c.NodeGroups = map[string]blueprint.NodeGroup{"main": g}
	s := &State{b: &blueprint.Blueprint{Name: "pinned", Owner: "pinned", Cluster: c}, current: &ekstypes.Cluster{
		Endpoint:                new("https://pinned.eks.invalid"),
		CertificateAuthority:    &ekstypes.Certificate{Data: new("Y2VydGlmaWNhdGU=")},
		ResourcesVpcConfig:      &ekstypes.VpcConfigResponse{ClusterSecurityGroupId: new("sg-cluster")},
		KubernetesNetworkConfig: &ekstypes.KubernetesNetworkConfigResponse{ServiceIpv4Cidr: new("172.20.0.0/16")},
	}}
	return s.planner(Spec{}).describeTemplate(groupsOf(c)[0])
}

func TestTemplateDigestsNeverChange(t *testing.T) {
	t.Parallel()
	const rocket, windows = "BOTTLEROCKET_ARM_64_NVIDIA", "WINDOWS_CORE_2022_x86_64"
	labels := map[string]string{"b": "2", "a": "1"}
	taints := []blueprint.Taint{{Key: "k", Value: "v", Effect: "NoSchedule"}, {Key: "k", Effect: "NoExecute"}, {Key: "a", Effect: "NoExecute"}}
	busy := blueprint.Cluster{Tags: map[string]string{"team": "a", "Name": "b"}, Network: blueprint.Network{PrefixDelegation: true}}
	full := blueprint.NodeGroup{
		InstanceTypes: []string{"m5.large", "m5.8xlarge"}, Min: new(1), Desired: new(2), Max: new(3), CapacityType: "SPOT",
		AMIType: "AL2023_x86_64_NVIDIA", ReleaseVersion: "1.36.0-20261201", AMI: "ami-1", UserData: "#!/bin/sh\necho '<&>'",
		Disk:    blueprint.Disk{Size: 100, Type: "gp3", IOPS: 4000, Throughput: 250, KMSKey: "arn:aws:kms:eu-west-1:111122223333:key/k"},
		Subnets: []string{public}, SecurityGroups: []string{"sg-z", "sg-a"}, Labels: labels, Taints: taints, NodeRepair: true,
		Update: blueprint.NodeUpdate{MaxUnavailable: 2, MaxUnavailablePercentage: 10, Force: true}, SelfManaged: true,
	}
	for name, tt := range map[string]struct {
		group   blueprint.NodeGroup
		cluster blueprint.Cluster
		want    string
	}{
		"managed": {
			want: "disk=1bed5711 image=6e340b9c userData=e3b0c442 securityGroups=e3b0c442 tags=44136fa3",
		},
		"managed, with a script": {
			group: blueprint.NodeGroup{UserData: "#!/bin/sh", Disk: blueprint.Disk{Size: 50}, SecurityGroups: []string{"sg-a"}, Labels: labels}, cluster: busy,
			want: "disk=1228e28b image=6e340b9c userData=d8b54eed securityGroups=bb29f98d tags=ac1adfa5",
		},
		"managed, with its own image": {
			group: blueprint.NodeGroup{AMI: "ami-1", Labels: labels, Taints: taints},
			want:  "disk=1bed5711 image=80c8c888 userData=317e8a84 securityGroups=e3b0c442 tags=44136fa3",
		},
		"self-managed": {
			group: blueprint.NodeGroup{SelfManaged: true},
			want:  "disk=1bed5711 image=280f176f userData=0a1f5905 securityGroups=472b4c39 tags=44136fa3",
		},
		"Bottlerocket": {
			group: blueprint.NodeGroup{AMIType: rocket, UserData: "[settings]"},
			want:  "disk=7b4d1645 image=6e340b9c userData=63b51df5 securityGroups=e3b0c442 tags=44136fa3",
		},
		"self-managed Bottlerocket": {
			group: blueprint.NodeGroup{AMIType: rocket, SelfManaged: true, UserData: "[settings]", Labels: labels, Taints: taints}, cluster: busy,
			want: "disk=7b4d1645 image=04229fde userData=d5d19512 securityGroups=472b4c39 tags=ac1adfa5",
		},
		"Windows": {
			group: blueprint.NodeGroup{AMIType: windows, UserData: "Write-Host"},
			want:  "disk=42e4f874 image=6e340b9c userData=a7b00f77 securityGroups=e3b0c442 tags=44136fa3",
		},
		"every field": {
			group: full, cluster: busy,
			want: "disk=3f1bee37 image=80c8c888 userData=4a9c48ef securityGroups=2d43691d tags=ac1adfa5",
		},
	} {
		if got := describeGroup(tt.group, tt.cluster); got != tt.want {
			t.Errorf("%s: this would replace every such node that users have. Change the code, not the digests.\n got %s\nwant %s", name, got, tt.want)
		}
	}
}

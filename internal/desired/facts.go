package desired

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/partition"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Facts are what a blueprint's text does not say about its cluster.
type Facts struct {
	// Minor is the version of Kubernetes.
	Minor                int
	account, vpc, server string
	ipFamily             string
	autoMode             bool
}

// Placeholders returns well-formed facts for a cluster of which nothing is known.
func Placeholders(b *blueprint.Blueprint) Facts {
	f := Facts{server: cloud.PlaceholderServer, Minor: apis.Newest}
	if b.Cluster.KubeContext == "" {
		f.account, f.vpc = cloud.PlaceholderAccount, cloud.PlaceholderVPC
	}
	return f
}

func (f Facts) with(known cloud.Facts) Facts {
	f.account, f.vpc, f.server = cmp.Or(known.Account, f.account), cmp.Or(known.VPCID, f.vpc), cmp.Or(known.Server, f.server)
	f.ipFamily, f.autoMode = known.IPFamily, known.AutoMode
	return f
}

// MinorText returns a minor version as people write it.
func MinorText(minor int) string { return fmt.Sprintf("1.%d", minor) }

func (f Facts) forBlueprint(secrets map[string]string) blueprint.Facts {
	return blueprint.Facts{Account: f.account, Version: MinorText(f.Minor), VPCID: f.vpc, Server: f.server, Secrets: secrets}
}

// ForCatalog returns all that a catalog entry can read as ${{ cluster.NAME }}.
func (f Facts) ForCatalog(b *blueprint.Blueprint) resolve.Facts {
	c := b.Cluster
	account, where := cmp.Or(c.Account, f.account), partition.Of(c.Region)
	kind, karpenter := "managed", cloud.Karpenter(b, account)
	switch {
	case c.KubeContext != "":
		kind, karpenter = "kubeContext", cloud.KarpenterNames{}
	case c.Existing:
		kind = "existing"
	}
	text := strconv.FormatBool
	return resolve.Facts{
		"name": b.Name, "region": c.Region, "account": account, "partition": where.ID, "dnsSuffix": where.DNSSuffix,
		"version": MinorText(f.Minor), "server": f.server, "vpcId": cmp.Or(c.Network.VPC, f.vpc), "kind": kind,
		"ipFamily": cmp.Or(c.Network.IPFamily, f.ipFamily, "ipv4"), "isolated": text(c.Network.Isolated),
		"prefixDelegation": text(c.Network.PrefixDelegation), "windows": text(cloud.HasWindows(c)), "fargateOnly": text(cloud.FargateOnly(c)),
		"autoMode": text(c.AutoMode || c.Existing && f.autoMode), "nodeGroups": text(len(c.NodeGroups) > 0),
		"fargate":        text(len(c.FargateProfiles) > 0),
		"karpenterQueue": karpenter.Queue, "karpenterNodeRole": karpenter.NodeRole,
	}
}

package cloud

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Outputs are what other tools need to know of a cluster. A text is empty if the cluster has no such thing.
type Outputs struct {
	Texts map[string]string
	Lists map[string][]string
	// Notes say what the caller may not read.
	Notes []string
}

// Outputs returns the ids, ARNs and addresses of a cluster that exists.
func (s *State) Outputs(ctx context.Context) (Outputs, error) {
	f, c := s.Facts(), s.cluster.v
	o := Outputs{
		Texts: map[string]string{
			"account": f.Account, "region": f.Region, "status": f.Status, "arn": f.ARN, "version": f.Version,
			"endpoint": f.Server, "certificateAuthorityData": base64.StdEncoding.EncodeToString(f.CA),
			"oidcIssuer": f.OIDCIssuer, "oidcProviderArn": "",
			"vpcId": f.VPCID, "clusterSecurityGroupId": f.SecurityGroup, "serviceCidr": f.ServiceCIDR, "ipFamily": f.IPFamily,
			"clusterRoleArn": deref(c.RoleArn), "nodeRoleArn": f.Resources[nodeRole], "kmsKeyArn": secretsKey(c),
		},
		Lists: map[string][]string{"subnetIds": f.SubnetIDs, "securityGroupIds": deref(c.ResourcesVpcConfig).SecurityGroupIds},
	}
	maps.Copy(o.Texts, f.Resources)
	// Another tool may have made the provider.
	if s.provider != nil {
		o.Texts["oidcProviderArn"] = s.provider.id
	}
	for _, add := range []func(context.Context, Facts, *Outputs) error{s.addSubnets, s.addNATAddresses} {
		err := add(ctx, f, &o)
		if denied(err) {
			o.Notes = append(o.Notes, fmt.Sprintf(`Some outputs are left out until the caller has the policy from "slipway iam-policy": %v`, err))
		} else if err != nil {
			return o, err
		}
	}
	return o, nil
}

func secretsKey(c ekstypes.Cluster) string {
	if len(c.EncryptionConfig) == 0 {
		return ""
	}
	return deref(deref(c.EncryptionConfig[0].Provider).KeyArn)
}

// addSubnets lists the subnets by tier: ours by their keys, and the cluster's in an existing VPC by their routes.
func (s *State) addSubnets(ctx context.Context, f Facts, o *Outputs) error {
	tiers := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(f.Resources)) {
		if slot, isSubnet := strings.CutPrefix(key, "subnet/"); isSubnet {
			tier, _, _ := strings.Cut(slot, "-")
			tiers[tier] = append(tiers[tier], f.Resources[key])
		}
	}
	if len(tiers) == 0 {
		tables, err := s.listRouteTables(ctx, filter("vpc-id", f.VPCID))
		if err != nil {
			return fmt.Errorf("read the route tables of %s: %w", f.VPCID, err)
		}
		for _, id := range f.SubnetIDs {
			tier := tierOf(id, tables)
			tiers[tier] = append(tiers[tier], id)
		}
	}
	o.Lists["privateSubnetIds"], o.Lists["publicSubnetIds"], o.Lists["podSubnetIds"] = tiers[private], tiers[public], tiers[pods]
	return nil
}

// addNATAddresses lists the public addresses of the VPC's NAT gateways, whoever made them.
func (s *State) addNATAddresses(ctx context.Context, f Facts, o *Outputs) error {
	nats, err := s.listNATs(ctx, filter("vpc-id", f.VPCID))
	if err != nil {
		return fmt.Errorf("read the NAT gateways of %s: %w", f.VPCID, err)
	}
	var addresses []string
	for _, nat := range slices.DeleteFunc(nats, natGone) {
		for _, address := range nat.NatGatewayAddresses {
			if address.PublicIp != nil {
				addresses = append(addresses, *address.PublicIp)
			}
		}
	}
	o.Lists["natPublicIps"] = sortedSet(addresses)
	return nil
}

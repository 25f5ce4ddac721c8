package cloud

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-slipway/slipway/internal/graph"
)

const (
	gatewayKey       = "internet-gateway"
	egressGatewayKey = "egress-gateway"
)

func (s *State) findGateways(ctx context.Context, key string) ([]*live[ec2types.InternetGateway], error) {
	gateways, err := pages(ctx, ec2.NewDescribeInternetGatewaysPaginator(s.ec2, &ec2.DescribeInternetGatewaysInput{Filters: s.filters(key)}),
		func(o *ec2.DescribeInternetGatewaysOutput) []ec2types.InternetGateway { return o.InternetGateways })
	found := oursOf(s, gateways, func(v ec2types.InternetGateway) object {
		detach := forEach(v.Attachments, func(a ec2types.InternetGatewayAttachment) task {
			input := ec2.DetachInternetGatewayInput{InternetGatewayId: v.InternetGatewayId, VpcId: a.VpcId}
			return s.deleteWhenFree("vpc-id", a.VpcId, request(s.ec2.DetachInternetGateway, input, "Gateway.NotAttached"))
		})
		remove := request(s.ec2.DeleteInternetGateway, ec2.DeleteInternetGatewayInput{InternetGatewayId: v.InternetGatewayId})
		return s.ec2Object(typeGateway, v.InternetGatewayId, v.Tags, inTurn(detach, unlessGone(remove)))
	})
	return usedFirst(found, func(v ec2types.InternetGateway) bool { return len(v.Attachments) > 0 }), err
}

func (s *State) findEgressGateways(ctx context.Context, key string) ([]*live[ec2types.EgressOnlyInternetGateway], error) {
	gateways, err := pages(ctx, ec2.NewDescribeEgressOnlyInternetGatewaysPaginator(s.ec2, &ec2.DescribeEgressOnlyInternetGatewaysInput{Filters: s.filters(key)}),
		func(o *ec2.DescribeEgressOnlyInternetGatewaysOutput) []ec2types.EgressOnlyInternetGateway {
			return o.EgressOnlyInternetGateways
		})
	return oursOf(s, gateways, func(v ec2types.EgressOnlyInternetGateway) object {
		remove := request(s.ec2.DeleteEgressOnlyInternetGateway, ec2.DeleteEgressOnlyInternetGatewayInput{EgressOnlyInternetGatewayId: v.EgressOnlyInternetGatewayId})
		return s.ec2Object(typeGateway, v.EgressOnlyInternetGatewayId, v.Tags, deleteNow(remove))
	}), err
}

func (p *planner) planGateways() {
	decide(p, resource[ec2types.InternetGateway]{
		key: gatewayKey, what: "the internet gateway", tags: p.nameTag(gatewayKey), fields: added("vpc", p.id(vpcKey)),
		observed: byKey(p.network.gateways, gatewayKey), find: withKey(p.findGateways, gatewayKey),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.ec2.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: tagSpec(ec2types.ResourceTypeInternetGateway, t)}, onceEC2))
		},
		compare: func(l *live[ec2types.InternetGateway]) ([]edit, error) {
			if len(l.v.Attachments) > 0 {
				return nil, nil
			}
			input := ec2.AttachInternetGatewayInput{InternetGatewayId: &l.id, VpcId: new(p.id(vpcKey))}
			return editIf(nil, added("vpc", *input.VpcId), request(p.ec2.AttachInternetGateway, input, "Resource.AlreadyAssociated")), nil
		},
	}).Need(graph.AWS.ID(vpcKey), "it is attached to the VPC")
	if p.b.Cluster.Network.IPFamily != "ipv6" {
		return
	}
	decide(p, resource[ec2types.EgressOnlyInternetGateway]{
		key: egressGatewayKey, what: "the IPv6 egress gateway", tags: p.nameTag(egressGatewayKey), fields: added("vpc", p.id(vpcKey)),
		observed: byKey(p.network.egressGateways, egressGatewayKey), find: withKey(p.findEgressGateways, egressGatewayKey),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.ec2.CreateEgressOnlyInternetGateway(ctx, &ec2.CreateEgressOnlyInternetGatewayInput{
				VpcId: new(p.id(vpcKey)), TagSpecifications: tagSpec(ec2types.ResourceTypeEgressOnlyInternetGateway, t),
			}, onceEC2))
		},
	}).Need(graph.AWS.ID(vpcKey), "it is attached to the VPC")
}

func (s *State) findAddresses(ctx context.Context, key string) ([]*live[ec2types.Address], error) {
	out, err := s.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: s.filters(key)})
	if err != nil {
		return nil, err
	}
	found := oursOf(s, out.Addresses, func(v ec2types.Address) object {
		remove := request(s.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: v.AllocationId})
		return s.ec2Object(typeAddress, v.AllocationId, v.Tags, deleteNow(remove))
	})
	return usedFirst(found, func(v ec2types.Address) bool { return v.AssociationId != nil }), nil
}

func (s *State) listNATs(ctx context.Context, filters []ec2types.Filter) ([]ec2types.NatGateway, error) {
	return pages(ctx, ec2.NewDescribeNatGatewaysPaginator(s.ec2, &ec2.DescribeNatGatewaysInput{Filter: filters}),
		func(o *ec2.DescribeNatGatewaysOutput) []ec2types.NatGateway { return o.NatGateways })
}

// natGone reports whether a gateway is only still listed. EC2 removes deleted and failed ones within an hour.
func natGone(v ec2types.NatGateway) bool {
	return v.State == ec2types.NatGatewayStateDeleted || v.State == ec2types.NatGatewayStateFailed
}

func (s *State) findNATs(ctx context.Context, key string) ([]*live[ec2types.NatGateway], error) {
	nats, err := s.listNATs(ctx, s.filters(key))
	return oursOf(s, slices.DeleteFunc(nats, natGone), func(v ec2types.NatGateway) object {
		remove := request(s.ec2.DeleteNatGateway, ec2.DeleteNatGatewayInput{NatGatewayId: v.NatGatewayId})
		o := s.ec2Object(typeNAT, v.NatGatewayId, v.Tags, deleteAndWait(remove, withID(s.findNATs, v.NatGatewayId)))
		o.deleting = v.State == ec2types.NatGatewayStateDeleting
		return o
	}), err
}

func (p *planner) planNAT(slot int) {
	address, key, subnet := slotKey("address/nat", slot), slotKey("nat/zone", slot), slotKey("subnet/"+public, slot)
	decide(p, resource[ec2types.Address]{
		key: address, what: "the NAT gateway's address", tags: p.nameTag(address),
		observed: byKey(p.network.addresses, address), find: withKey(p.findAddresses, address),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.ec2.AllocateAddress(ctx, &ec2.AllocateAddressInput{
				Domain: ec2types.DomainTypeVpc, TagSpecifications: tagSpec(ec2types.ResourceTypeElasticIp, t),
			}, onceEC2))
		},
	})
	var made *string
	step := decide(p, resource[ec2types.NatGateway]{
		key: key, what: "the NAT gateway", tags: p.nameTag(key), observed: byKey(p.network.nats, key),
		fields: slices.Concat(added("subnet", p.id(subnet)), added("address", p.id(address))),
		find: func(ctx context.Context) (*live[ec2types.NatGateway], error) {
			l, err := withKey(p.findNATs, key)(ctx)
			if l != nil || err != nil || made == nil {
				return l, err
			}
			nats, err := p.listNATs(ctx, filter("nat-gateway-id", *made))
			if len(nats) == 1 && natGone(nats[0]) {
				err = fmt.Errorf("NAT gateway %s is %s: %s", *made, nats[0].State, deref(nats[0].FailureMessage))
			}
			return nil, err
		},
		create: func(ctx context.Context, t tags) error {
			out, err := p.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
				SubnetId: new(p.id(subnet)), AllocationId: new(p.id(address)),
				TagSpecifications: tagSpec(ec2types.ResourceTypeNatgateway, t),
			})
			if err == nil {
				made = out.NatGateway.NatGatewayId
			}
			return err
		},
		notReady: func(v ec2types.NatGateway) (string, error) {
			return waitIf(v.State != ec2types.NatGatewayStateAvailable, "the NAT gateway is starting"), nil
		},
	})
	step.Need(graph.AWS.ID(address), "it uses the address")
	step.Need(graph.AWS.ID(subnet), "it is in the subnet")
	step.Need(graph.AWS.ID(gatewayKey), "it sends through the internet gateway")
}

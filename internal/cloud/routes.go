package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

const (
	anyIPv4 = "0.0.0.0/0"
	anyIPv6 = "::/0"
)

func (s *State) findRouteTables(ctx context.Context, key string) ([]*live[ec2types.RouteTable], error) {
	tables, err := s.listRouteTables(ctx, s.filters(key))
	return oursOf(s, tables, func(v ec2types.RouteTable) object {
		return s.ec2Object(typeRouteTable, v.RouteTableId, v.Tags, deleteNow(func(ctx context.Context, _ report) error {
			// Our subnets have gone by now, though their associations may linger. Someone else's subnet keeps its routes.
			for _, a := range v.Associations {
				if byID(s.network.subnets, deref(a.SubnetId)) == nil {
					continue
				}
				if _, err := s.ec2.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: a.RouteTableAssociationId}); ignoreMissing(err) != nil {
					return err
				}
			}
			return errOf(s.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: v.RouteTableId}))
		}))
	}), err
}

func associated(table ec2types.RouteTable, subnet string) bool {
	return slices.ContainsFunc(table.Associations, func(a ec2types.RouteTableAssociation) bool { return deref(a.SubnetId) == subnet })
}

func isMain(table ec2types.RouteTable) bool {
	return slices.ContainsFunc(table.Associations, func(a ec2types.RouteTableAssociation) bool { return deref(a.Main) })
}

// tierOf calls a subnet public if its route table, or else the VPC's main one, leads to an internet gateway.
func tierOf(subnet string, tables []ec2types.RouteTable) string {
	i := slices.IndexFunc(tables, func(t ec2types.RouteTable) bool { return associated(t, subnet) })
	if i < 0 {
		i = slices.IndexFunc(tables, isMain)
	}
	if i >= 0 && strings.HasPrefix(routeTarget(tables[i], anyIPv4), "igw-") {
		return public
	}
	return private
}

func routeTarget(table ec2types.RouteTable, destination string) string {
	for _, r := range table.Routes {
		if deref(cmp.Or(r.DestinationCidrBlock, r.DestinationIpv6CidrBlock)) == destination {
			return orElse(cmp.Or(r.NatGatewayId, r.EgressOnlyInternetGatewayId, r.GatewayId, r.TransitGatewayId, r.NetworkInterfaceId), "another target")
		}
	}
	return ""
}

func (p *planner) planPublicRoutes() {
	routes := map[string]string{anyIPv4: gatewayKey}
	if p.b.Cluster.Network.IPFamily == "ipv6" {
		routes[anyIPv6] = gatewayKey
	}
	p.planRouteTable("routes/public", routes, p.subnets.keys[public])
}

func (p *planner) planPrivateRoutes(slot int) {
	n := p.b.Cluster.Network
	routes := map[string]string{anyIPv4: ""}
	if nat := natOf(n, slot); nat >= 0 {
		routes[anyIPv4] = slotKey("nat/zone", nat)
	}
	if n.IPFamily == "ipv6" && !n.Isolated {
		routes[anyIPv6] = egressGatewayKey
	}
	subnets := []string{p.subnets.keys[private][slot]}
	if n.PodCIDR != "" {
		subnets = append(subnets, p.subnets.keys[pods][slot])
	}
	p.planRouteTable(slotKey("routes/private", slot), routes, subnets)
}

// planRouteTable takes the key of each destination's gateway, or "" for no route through NAT.
// Routes to other destinations, such as a peering's, are left alone.
func (p *planner) planRouteTable(key string, routes map[string]string, subnets []string) {
	destinations := slices.Sorted(maps.Keys(routes))
	fields := added("subnets", mapSlice(subnets, p.id))
	for _, destination := range destinations {
		if routes[destination] != "" {
			fields = append(fields, added("route "+destination, p.id(routes[destination]))...)
		}
	}
	step := decide(p, resource[ec2types.RouteTable]{
		key: key, what: "the route table", tags: p.nameTag(key), fields: fields,
		observed: byKey(p.network.routeTables, key), find: withKey(p.findRouteTables, key),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{
				VpcId: new(p.id(vpcKey)), TagSpecifications: tagSpec(ec2types.ResourceTypeRouteTable, t),
			}, onceEC2))
		},
		compare: func(l *live[ec2types.RouteTable]) (edits []edit, _ error) {
			for _, destination := range destinations {
				from, to := routeTarget(l.v, destination), ""
				if routes[destination] != "" {
					to = p.id(routes[destination])
				}
				if from != to && (to != "" || strings.HasPrefix(from, "nat-")) {
					edits = editIf(edits, changed("route "+destination, from, to), p.setRoute(l.id, destination, from, to))
				}
			}
			for _, subnet := range subnets {
				if id := p.id(subnet); !associated(l.v, id) {
					edits = editIf(edits, changed("subnets", "", id), func(ctx context.Context, _ report) error { return p.associate(ctx, l.id, id) })
				}
			}
			return edits, nil
		},
	})
	if step.Action == plan.Update && p.Facts().Active {
		step.Effects = routeEffects(key, step.Changes)
	}
	needAll(step, mapSlice(subnets, p.step), "it serves the subnet")
	for _, destination := range destinations {
		if routes[destination] != "" {
			step.Need(graph.AWS.ID(routes[destination]), "it routes to the gateway")
		}
	}
}

func (s *State) setRoute(table, destination, from, to string) task {
	var v4, v6, gateway, nat, egress *string
	if destination == anyIPv6 {
		v6 = &destination
	} else {
		v4 = &destination
	}
	switch prefix, _, _ := strings.Cut(to, "-"); prefix {
	case "":
		return unlessGone(request(s.ec2.DeleteRoute, ec2.DeleteRouteInput{RouteTableId: &table, DestinationCidrBlock: v4, DestinationIpv6CidrBlock: v6}))
	case "nat":
		nat = &to
	case "eigw":
		egress = &to
	default:
		gateway = &to
	}
	if from != "" {
		return request(s.ec2.ReplaceRoute, ec2.ReplaceRouteInput{
			RouteTableId: &table, DestinationCidrBlock: v4, DestinationIpv6CidrBlock: v6,
			GatewayId: gateway, NatGatewayId: nat, EgressOnlyInternetGatewayId: egress,
		})
	}
	return request(s.ec2.CreateRoute, ec2.CreateRouteInput{
		RouteTableId: &table, DestinationCidrBlock: v4, DestinationIpv6CidrBlock: v6,
		GatewayId: gateway, NatGatewayId: nat, EgressOnlyInternetGatewayId: egress,
	}, "RouteAlreadyExists")
}

// associate also takes a subnet back from another table.
func (s *State) associate(ctx context.Context, table, subnet string) error {
	err := errOf(s.ec2.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: &table, SubnetId: &subnet}))
	if !hasCode(err, "Resource.AlreadyAssociated") {
		return err
	}
	tables, err := s.listRouteTables(ctx, filter("association.subnet-id", subnet))
	for _, t := range tables {
		for _, a := range t.Associations {
			if deref(a.SubnetId) == subnet && deref(t.RouteTableId) != table {
				return errOf(s.ec2.ReplaceRouteTableAssociation(ctx, &ec2.ReplaceRouteTableAssociationInput{
					AssociationId: a.RouteTableAssociationId, RouteTableId: &table,
				}))
			}
		}
	}
	return err
}

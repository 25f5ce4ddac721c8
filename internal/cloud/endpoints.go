package cloud

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
)

const endpointGroupKey = "security-group/endpoints"

// endpointServices returns the services that the VPC gets endpoints for.
func endpointServices(n blueprint.Network, spec Spec) []string {
	services := n.Endpoints
	if n.Isolated {
		// Nodes need these to start, pull images and get credentials.
		services = slices.Concat(services, spec.Endpoints, []string{"ec2", "ecr.api", "ecr.dkr", "s3", "sts", "eks-auth"})
	}
	return sortedSet(services)
}

// Endpoint states come in either case.
func endpointIs(v ec2types.VpcEndpoint, state ec2types.State) bool {
	return strings.EqualFold(string(v.State), string(state))
}

func (s *State) listEndpoints(ctx context.Context, filters []ec2types.Filter) ([]ec2types.VpcEndpoint, error) {
	endpoints, err := pages(ctx, ec2.NewDescribeVpcEndpointsPaginator(s.ec2, &ec2.DescribeVpcEndpointsInput{Filters: filters}),
		func(o *ec2.DescribeVpcEndpointsOutput) []ec2types.VpcEndpoint { return o.VpcEndpoints })
	return slices.DeleteFunc(endpoints, func(v ec2types.VpcEndpoint) bool { return endpointIs(v, ec2types.StateDeleted) }), err
}

func (s *State) findEndpoints(ctx context.Context, key string) ([]*live[ec2types.VpcEndpoint], error) {
	endpoints, err := s.listEndpoints(ctx, s.filters(key))
	return oursOf(s, endpoints, func(v ec2types.VpcEndpoint) object {
		o := s.ec2Object(typeEndpoint, v.VpcEndpointId, v.Tags, deleteAndWait(func(ctx context.Context, _ report) error {
			out, err := s.ec2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{*v.VpcEndpointId}})
			if err == nil && len(out.Unsuccessful) > 0 && out.Unsuccessful[0].Error != nil {
				err = fmt.Errorf("EC2 refused: %s", deref(out.Unsuccessful[0].Error.Message))
			}
			return err
		}, withID(s.findEndpoints, v.VpcEndpointId)))
		o.deleting = endpointIs(v, ec2types.StateDeleting)
		return o
	}), err
}

// offeredServices asks EC2 for each service's zones and full name, whose prefix differs by partition, and in China by service.
func (p *planner) offeredServices(ctx context.Context) []ec2types.ServiceDetail {
	var all []ec2types.ServiceDetail
	for input := (&ec2.DescribeVpcEndpointServicesInput{}); ; {
		out, err := p.ec2.DescribeVpcEndpointServices(ctx, input)
		if !p.ok(err) {
			return nil
		}
		all = append(all, out.ServiceDetails...)
		input.NextToken = out.NextToken
		if deref(out.NextToken) == "" {
			return all
		}
	}
}

func (p *planner) planEndpoints(ctx context.Context, zones []string) {
	n := p.b.Cluster.Network
	services := endpointServices(n, p.spec)
	if slices.ContainsFunc(services, func(service string) bool { return !gatewayService(service) }) {
		p.planSecurityGroup(endpointGroupKey, "Interface endpoints")
		for _, cidr := range []string{cmp.Or(n.CIDR, defaultCIDR), n.PodCIDR} {
			if cidr != "" {
				p.planRule(ctx, rule{purpose: "endpoints", group: func() string { return p.id(endpointGroupKey) }, port: 443, cidr: cidr}).
					Need(graph.AWS.ID(endpointGroupKey), "it is in the group")
			}
		}
	}
	var offered []ec2types.ServiceDetail
	for _, service := range services {
		key := "endpoint/" + service
		if observed := byKey(p.network.endpoints, key); observed != nil && !observed.deleting {
			p.planEndpoint(service, deref(observed.v.ServiceName), attachments(service, zones, nil))
			continue
		}
		if offered == nil {
			offered = p.offeredServices(ctx)
		}
		i := slices.IndexFunc(offered, func(d ec2types.ServiceDetail) bool {
			name := deref(d.ServiceName)
			return strings.HasSuffix(name, ".amazonaws."+p.b.Cluster.Region+"."+service) || name == "com.amazonaws."+service
		})
		if i >= 0 {
			if attached := attachments(service, zones, offered[i].AvailabilityZones); len(attached) > 0 {
				p.planEndpoint(service, deref(offered[i].ServiceName), attached)
				continue
			}
		}
		say := p.warn
		if slices.Contains(n.Endpoints, service) {
			say = p.fail
		}
		say(diag.InvalidBlueprint, in("network", "endpoints"), "check the name, or reach the service another way",
			"there is no VPC endpoint for %s in %s", service, show(zones))
	}
}

// gatewayService reports whether a service is reached by a route, which costs nothing, and not by an interface.
func gatewayService(service string) bool { return service == "s3" || service == "dynamodb" }

// attachments returns the keys of an endpoint's route tables or subnets. EC2 refuses a subnet
// in a zone that the service does not serve. An empty list of those stands for all.
func attachments(service string, zones, served []string) (keys []string) {
	for slot, zone := range zones {
		if gatewayService(service) {
			keys = append(keys, slotKey("routes/private", slot))
		} else if len(served) == 0 || slices.Contains(served, zone) {
			keys = append(keys, slotKey("subnet/"+private, slot))
		}
	}
	return keys
}

func (p *planner) planEndpoint(service, fullName string, attached []string) {
	key, gateway := "endpoint/"+service, gatewayService(service)
	fields := added("routeTables", mapSlice(attached, p.id))
	if !gateway {
		fields = slices.Concat(added("subnets", mapSlice(attached, p.id)), added("securityGroups", p.id(endpointGroupKey)), added("privateDns", true))
	}
	step := decide(p, resource[ec2types.VpcEndpoint]{
		key: key, what: "the endpoint for " + fullName, tags: p.nameTag(key), fields: fields,
		observed: byKey(p.network.endpoints, key), find: withKey(p.findEndpoints, key),
		create: func(ctx context.Context, t tags) error {
			input := &ec2.CreateVpcEndpointInput{
				VpcId: new(p.id(vpcKey)), ServiceName: &fullName, TagSpecifications: tagSpec(ec2types.ResourceTypeVpcEndpoint, t),
			}
			ids := mapSlice(attached, p.id)
			if gateway {
				input.VpcEndpointType, input.RouteTableIds = ec2types.VpcEndpointTypeGateway, ids
			} else {
				input.VpcEndpointType, input.PrivateDnsEnabled = ec2types.VpcEndpointTypeInterface, new(true)
				input.SecurityGroupIds, input.SubnetIds = []string{p.id(endpointGroupKey)}, ids
			}
			return errOf(p.ec2.CreateVpcEndpoint(ctx, input, onceEC2))
		},
		// A route table that is made again has lost its route to the service.
		compare: func(l *live[ec2types.VpcEndpoint]) (edits []edit, _ error) {
			for _, table := range attached {
				if gateway && !slices.Contains(l.v.RouteTableIds, p.id(table)) {
					input := ec2.ModifyVpcEndpointInput{VpcEndpointId: l.v.VpcEndpointId, AddRouteTableIds: []string{p.id(table)}}
					edits = editIf(edits, changed("routeTables", "", p.id(table)), request(p.ec2.ModifyVpcEndpoint, input))
				}
			}
			return edits, nil
		},
		notReady: func(v ec2types.VpcEndpoint) (string, error) {
			if endpointIs(v, ec2types.StateFailed) {
				return "", fmt.Errorf("endpoint %s has failed; delete it and run up again", deref(v.VpcEndpointId))
			}
			return waitIf(!endpointIs(v, ec2types.StateAvailable), "the endpoint is starting"), nil
		},
	})
	needAll(step, mapSlice(attached, p.step), "the endpoint is attached to it")
	if !gateway {
		step.Need(graph.AWS.ID(endpointGroupKey), "the endpoint is in the group")
	}
}

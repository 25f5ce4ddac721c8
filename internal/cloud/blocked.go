package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// deleteWhenFree repeats the deletion of a VPC, subnet or security group while AWS is still clearing away
// what we deleted. Anything else in the way will not go by itself, so it fails at once, with the ids.
// by is the name of the EC2 filter that selects by the id.
func (s *State) deleteWhenFree(by string, id *string, remove task) task {
	return func(ctx context.Context, report report) error {
		lastExplained := time.Now()
		return poll(ctx, report, networkLimit, func() (string, error) {
			refusal := ignoreMissing(remove(ctx, report))
			if !inUse(refusal) {
				return "", refusal
			}
			transient, permanent, err := s.blockers(ctx, report, by, deref(id))
			switch {
			case err != nil:
				return "", err
			case len(permanent) > 0:
				return "", fmt.Errorf("it is held by what is not ours: %s; delete or move that, then run this again", strings.Join(permanent, ", "))
			case len(transient) > 0:
				lastExplained = time.Now()
				return "AWS is still removing " + strings.Join(transient, ", "), nil
			case time.Since(lastExplained) > propagation:
				return "", refusal
			}
			return "it is still in use: " + errorMessage(refusal), nil
		})
	}
}

func (s *State) blockers(ctx context.Context, report report, by, id string) (transient, permanent []string, err error) {
	interfaces, err := s.listInterfaces(ctx, filter(by, id))
	if err != nil {
		return nil, nil, err
	}
	holders, err := s.interfaceHolders(ctx, interfaces)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range interfaces {
		description := deref(v.Description)
		name := strings.TrimSuffix(fmt.Sprintf("network interface %s (%s)", deref(v.NetworkInterfaceId), description), " ()")
		switch {
		case s.leaked(v):
			if err := s.deleteInterface(v)(ctx, report); err != nil {
				return nil, nil, err
			}
		case description == "Amazon EKS "+s.b.Name, s.ofCluster(fromEC2Tags(v.TagSet)) && s.hadCluster(),
			serviceInterface(v) && !slices.ContainsFunc(holders, func(holder string) bool { return strings.Contains(description+"/", holder+"/") }):
			transient = append(transient, name)
		default:
			permanent = append(permanent, name)
		}
	}
	if len(interfaces) == 0 && by != "subnet-id" {
		permanent, err = s.foreignParts(ctx, by, id)
	}
	return transient, permanent, err
}

// serviceInterface reports whether an interface is one that outlives its load balancer, NAT gateway or endpoint for a while.
func serviceInterface(v ec2types.NetworkInterface) bool {
	description := deref(v.Description)
	return strings.HasPrefix(description, "ELB ") || strings.Contains(description, "NAT Gateway") || strings.HasPrefix(description, "VPC Endpoint")
}

// interfaceHolders names the load balancers, NAT gateways and endpoints that still exist in the interfaces' VPC.
func (s *State) interfaceHolders(ctx context.Context, interfaces []ec2types.NetworkInterface) ([]string, error) {
	if !slices.ContainsFunc(interfaces, serviceInterface) {
		return nil, nil
	}
	vpc := deref(interfaces[0].VpcId)
	balancers, err := s.findLoadBalancers(ctx, vpc)
	if err != nil {
		return nil, err
	}
	names := mapSlice(balancers, func(l *live[string]) string { return l.v })
	nats, err := s.listNATs(ctx, filter("vpc-id", vpc))
	if err != nil {
		return nil, err
	}
	for _, v := range slices.DeleteFunc(nats, natGone) {
		names = append(names, deref(v.NatGatewayId))
	}
	endpoints, err := s.listEndpoints(ctx, filter("vpc-id", vpc))
	for _, v := range endpoints {
		if !s.owns(fromEC2Tags(v.Tags)) {
			names = append(names, deref(v.VpcEndpointId))
		}
	}
	return names, err
}

// foreignParts lists what others have put in a VPC, or the groups whose rules refer to a group.
func (s *State) foreignParts(ctx context.Context, by, id string) ([]string, error) {
	var parts []string
	add := func(k resourceType, id *string, t []ec2types.Tag) {
		if !s.owns(fromEC2Tags(t)) {
			parts = append(parts, string(k)+" "+deref(id))
		}
	}
	if by == "group-id" {
		by = "ip-permission.group-id"
	}
	groups, err := s.listSecurityGroups(ctx, filter(by, id))
	for _, v := range groups {
		if deref(v.GroupId) != id && (by != "vpc-id" || deref(v.GroupName) != "default") {
			add(typeSecurityGroup, v.GroupId, v.Tags)
		}
	}
	if by != "vpc-id" || err != nil {
		return parts, err
	}
	subnets, err := s.listSubnets(ctx, filter(by, id))
	if err != nil {
		return nil, err
	}
	for _, v := range subnets {
		add(typeSubnet, v.SubnetId, v.Tags)
	}
	tables, err := s.listRouteTables(ctx, filter(by, id))
	if err != nil {
		return nil, err
	}
	for _, v := range tables {
		if !isMain(v) {
			add(typeRouteTable, v.RouteTableId, v.Tags)
		}
	}
	endpoints, err := s.listEndpoints(ctx, filter(by, id))
	for _, v := range endpoints {
		add(typeEndpoint, v.VpcEndpointId, v.Tags)
	}
	return parts, err
}

package cloud

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

func (s *State) removeSecurityGroup(id *string) task {
	return s.deleteWhenFree("group-id", id, request(s.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: id}))
}

func (s *State) findSecurityGroups(ctx context.Context, key string) ([]*live[ec2types.SecurityGroup], error) {
	groups, err := s.listSecurityGroups(ctx, s.filters(key))
	return oursOf(s, groups, func(v ec2types.SecurityGroup) object {
		return s.ec2Object(typeSecurityGroup, v.GroupId, v.Tags, s.removeSecurityGroup(v.GroupId))
	}), err
}

func (p *planner) planSecurityGroup(key, description string) {
	decide(p, resource[ec2types.SecurityGroup]{
		key: key, what: "the security group", tags: p.nameTag(key), fields: added("description", description),
		observed: byKey(p.network.securityGroups, key), find: withKey(p.findSecurityGroups, key),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
				GroupName: new(awsName(p.b, key)), Description: &description, VpcId: new(p.id(vpcKey)),
				TagSpecifications: tagSpec(ec2types.ResourceTypeSecurityGroup, t),
			}))
		},
	}).Need(graph.AWS.ID(vpcKey), "it is in the VPC")
}

func (s *State) listRules(ctx context.Context, filters []ec2types.Filter) ([]ec2types.SecurityGroupRule, error) {
	return pages(ctx, ec2.NewDescribeSecurityGroupRulesPaginator(s.ec2, &ec2.DescribeSecurityGroupRulesInput{Filters: filters}),
		func(o *ec2.DescribeSecurityGroupRulesOutput) []ec2types.SecurityGroupRule {
			return o.SecurityGroupRules
		})
}

func (s *State) revoke(v ec2types.SecurityGroupRule) task {
	ids := []string{deref(v.SecurityGroupRuleId)}
	if deref(v.IsEgress) {
		return request(s.ec2.RevokeSecurityGroupEgress, ec2.RevokeSecurityGroupEgressInput{GroupId: v.GroupId, SecurityGroupRuleIds: ids})
	}
	return request(s.ec2.RevokeSecurityGroupIngress, ec2.RevokeSecurityGroupIngressInput{GroupId: v.GroupId, SecurityGroupRuleIds: ids})
}

func (s *State) ruleObject(v ec2types.SecurityGroupRule) object {
	o := s.ec2Object(typeRule, v.SecurityGroupRuleId, v.Tags, deleteNow(s.revoke(v)))
	o.inCluster = deref(v.GroupId) == s.Facts().SecurityGroup
	return o
}

func (s *State) findRules(ctx context.Context, key string) ([]*live[ec2types.SecurityGroupRule], error) {
	rules, err := s.listRules(ctx, s.filters(key))
	found := oursOf(s, rules, s.ruleObject)
	if !s.b.Cluster.Managed() {
		found = slices.DeleteFunc(found, func(l *live[ec2types.SecurityGroupRule]) bool { return !strings.HasPrefix(l.key(), "rule/webhook/") })
	}
	return found, err
}

// rule lets TCP in on one port, from a range or from another group.
type rule struct {
	purpose string
	// group is called late, because the group may be new.
	group        func() string
	port         int
	cidr, source string
}

func (r rule) matches(v ec2types.SecurityGroupRule) bool {
	from := cmp.Or(v.CidrIpv4, v.CidrIpv6)
	if v.ReferencedGroupInfo != nil {
		from = v.ReferencedGroupInfo.GroupId
	}
	return !deref(v.IsEgress) && deref(v.IpProtocol) == "tcp" && deref(from) == r.cidr+r.source &&
		int(deref(v.FromPort)) == r.port && int(deref(v.ToPort)) == r.port
}

func (p *planner) planRule(ctx context.Context, r rule) *graph.Step {
	find := func(ctx context.Context) (*live[ec2types.SecurityGroupRule], error) {
		if !strings.HasPrefix(r.group(), "sg-") {
			return nil, nil
		}
		rules, err := p.listRules(ctx, filter("group-id", r.group()))
		if i := slices.IndexFunc(rules, r.matches); i >= 0 {
			return &live[ec2types.SecurityGroupRule]{p.ruleObject(rules[i]), rules[i]}, nil
		}
		return nil, ignoreMissing(err)
	}
	observed, err := find(ctx)
	p.ok(err)
	return decide(p, resource[ec2types.SecurityGroupRule]{
		key:  fmt.Sprintf("rule/%s/%d/%s", r.purpose, r.port, r.cidr+r.source),
		what: fmt.Sprintf("the rule for port %d from %s", r.port, r.cidr+r.source), observed: observed, find: find,
		fields: added("securityGroup", cmp.Or(r.group(), placeholderID("cluster's security group"))),
		usable: func(*live[ec2types.SecurityGroupRule]) bool { return true },
		create: func(ctx context.Context, t tags) error {
			port := int32p(r.port)
			permission := ec2types.IpPermission{IpProtocol: new("tcp"), FromPort: port, ToPort: port}
			switch {
			case r.source != "":
				permission.UserIdGroupPairs = []ec2types.UserIdGroupPair{{GroupId: &r.source}}
			case strings.Contains(r.cidr, ":"):
				permission.Ipv6Ranges = []ec2types.Ipv6Range{{CidrIpv6: &r.cidr}}
			default:
				permission.IpRanges = []ec2types.IpRange{{CidrIp: &r.cidr}}
			}
			return errOf(p.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{
				GroupId: new(r.group()), IpPermissions: []ec2types.IpPermission{permission},
				TagSpecifications: tagSpec(ec2types.ResourceTypeSecurityGroupRule, t),
			}))
		},
	})
}

// planClusterRules opens the private endpoint to the declared ranges, and an existing cluster's nodes
// to the control plane. Nodes that we make share the cluster's group, which allows all between its members.
func (p *planner) planClusterRules(ctx context.Context) {
	c := p.b.Cluster
	for _, cidr := range sortedSet(c.PrivateAccessCIDRs) {
		step := p.planRule(ctx, rule{purpose: "api", group: func() string { return p.Facts().SecurityGroup }, port: 443, cidr: cidr})
		step.Effects = effectIf(step.Action == plan.Create, "%s gains access to the API server's private endpoint", cidr)
		step.Need(ClusterStep(), "it is in the cluster's security group")
		p.graph.Step(APIStep()).Need(step.ID, "it lets callers in")
	}
	nodes := c.Network.NodeSecurityGroup
	if nodes == "" {
		return
	}
	groups, err := p.listSecurityGroups(ctx, slices.Concat(filter("group-id", nodes), filter("vpc-id", p.Facts().VPCID)))
	if p.ok(err) && len(groups) == 0 {
		p.invalid(in("network", "nodeSecurityGroup"), "check the id", "%s is not in the cluster's VPC, %s", nodes, p.Facts().VPCID)
	}
	for _, port := range sortedSet(p.spec.WebhookPorts) {
		step := p.planRule(ctx, rule{purpose: "webhook", group: func() string { return nodes }, port: port, source: p.Facts().SecurityGroup})
		p.graph.Step(NodesStep()).Need(step.ID, "the control plane must reach webhooks")
	}
}

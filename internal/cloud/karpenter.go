package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

func (s *State) observeKarpenter(ctx context.Context) error {
	rules := mapSlice(karpenterEvents(), func(e event) string { return awsName(s.b, e.key) })
	return readTogether(ctx, observeOne(s, &s.queue, s.findQueue), observeAll(s, &s.eventRules, withNames(s.findEventRule, rules)),
		observeOne(s, &s.discovery, s.findDiscovery))
}

// checkPoolSubnets refuses to let a pool default to subnets of which some are public: Karpenter would use them all.
func (p *planner) checkPoolSubnets() {
	for name, pool := range p.b.Cluster.NodePools {
		if open := p.subnets.ids[public]; len(pool.Subnets) == 0 && len(open) > 0 && len(p.subnets.ids[private]) > 0 && !p.b.Cluster.AutoMode {
			p.invalid(in("nodePools", name), "give the pool subnets: ["+show(p.subnets.ids[private])+"]",
				"the pool would launch nodes in all of cluster.network.subnets, and %s is public", open[0])
		}
	}
}

func (p *planner) planKarpenter(ctx context.Context) {
	p.checkPoolSubnets()
	if !p.spec.Karpenter {
		return
	}
	before := len(p.graph.Steps())
	p.planJoiningRole(ctx, karpenterRole)
	p.planQueue()
	for _, e := range karpenterEvents() {
		p.planEventRule(e)
	}
	p.planDiscovery()
	p.planSpotRole(ctx)
	for _, step := range p.graph.Steps()[before:] {
		step.Need(graph.AWS.ID(karpenterRole), "the rest is of no use without it")
		p.graph.Step(NodesStep()).Need(step.ID, "Karpenter needs it to start nodes")
	}
}

// planSpotRole makes the role through which EC2 starts Spot instances. It is the whole account's, so it stays.
func (p *planner) planSpotRole(ctx context.Context) {
	step := p.add(graph.AWS.ID("spot-role"), plan.None, "the account has EC2 Spot's service-linked role")
	_, err := p.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: new(spotRole)})
	if !missing(err) {
		p.ok(err)
		return
	}
	step.Action, step.Reason = plan.Create, "the account lacks EC2 Spot's service-linked role"
	step.Ops = ops(func(ctx context.Context, _ report) error {
		_, err := p.iam.CreateServiceLinkedRole(ctx, &iam.CreateServiceLinkedRoleInput{AWSServiceName: new("spot.amazonaws.com")})
		if mentions(err, "has been taken") || duplicate(err) {
			return nil
		}
		return err
	})
}

const (
	spotRole     = "AWSServiceRoleForEC2Spot"
	discoveryKey = "karpenter-discovery"
	// tagDiscoveryOwner says who put the discovery tag on a security group that EKS made.
	tagDiscoveryOwner = tagPrefix + "discovery-owner"
)

// findDiscovery returns the discovery tag of the cluster's security group. The group is EKS's, so the tag is the resource.
func (s *State) findDiscovery(ctx context.Context) (*live[nothing], error) {
	id := s.Facts().SecurityGroup
	if id == "" {
		return nil, nil
	}
	groups, err := s.listSecurityGroups(ctx, filter("group-id", id))
	if len(groups) == 0 {
		return nil, err
	}
	group := s.ec2Object(typeSecurityGroup, &id, groups[0].Tags, nil)
	if group.tags[tagDiscovery] == "" {
		return nil, nil
	}
	o := object{resourceType: typeDiscovery, id: id, inCluster: true, remove: deleteNow(group.untag([]string{tagDiscovery, tagDiscoveryOwner}))}
	o.untag = func([]string) task { return group.untag([]string{tagDiscoveryOwner}) }
	if group.tags[tagDiscoveryOwner] == s.b.Owner {
		o.tags = s.tagsFor(discoveryKey, nil)
	}
	return &live[nothing]{object: o}, nil
}

func (p *planner) planDiscovery() {
	decide(p, resource[nothing]{
		key: discoveryKey, what: "Karpenter's discovery tag on the cluster's security group", observed: p.discovery, find: p.findDiscovery,
		usable: func(*live[nothing]) bool { return true },
		create: func(ctx context.Context, _ tags) error {
			group := p.ec2Object(typeSecurityGroup, new(p.Facts().SecurityGroup), nil, nil)
			return group.tag(tags{tagDiscovery: p.b.Name, tagDiscoveryOwner: p.b.Owner})(ctx, nil)
		},
	}).Need(ClusterStep(), "EKS makes the group")
}

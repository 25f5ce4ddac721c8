package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
)

// asgInfo is the Auto Scaling group of a self-managed node group.
type asgInfo = astypes.AutoScalingGroup

func toASGTags(name string, t tags) []astypes.Tag {
	return tagList(t, func(k, v *string) astypes.Tag {
		propagate := strings.HasPrefix(*k, "kubernetes.io/")
		return astypes.Tag{Key: k, Value: v, ResourceId: &name, ResourceType: new("auto-scaling-group"), PropagateAtLaunch: &propagate}
	})
}

func (s *State) findASGs(ctx context.Context, _ string) ([]*live[asgInfo], error) {
	input := &autoscaling.DescribeAutoScalingGroupsInput{Filters: []astypes.Filter{{Name: new("tag:" + tagCluster), Values: []string{s.b.Name}}}}
	groups, err := pages(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(s.autoscaling, input),
		func(o *autoscaling.DescribeAutoScalingGroupsOutput) []asgInfo { return o.AutoScalingGroups })
	return oursOf(s, groups, func(v asgInfo) object {
		name := *v.AutoScalingGroupName
		remove := request(s.autoscaling.DeleteAutoScalingGroup, autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &name, ForceDelete: new(true)})
		o := object{
			resourceType: typeASG, id: name, deleting: v.Status != nil,
			tags: tagMap(v.Tags, func(t astypes.TagDescription) (*string, *string) { return t.Key, t.Value }),
			tag: func(t tags) task {
				return request(s.autoscaling.CreateOrUpdateTags, autoscaling.CreateOrUpdateTagsInput{Tags: toASGTags(name, t)})
			},
			remove: deleteAndWait(remove, withID(s.findASGs, &name)),
		}
		o.untag = func(keys []string) task {
			gone := tags{}
			for _, key := range keys {
				gone[key] = o.tags[key]
			}
			return request(s.autoscaling.DeleteTags, autoscaling.DeleteTagsInput{Tags: toASGTags(name, gone)})
		}
		if name != awsName(s.b, o.key()) {
			return object{}
		}
		return o
	}), err
}

func (g group) mixedPolicy(template, version string) *astypes.MixedInstancesPolicy {
	policy := &astypes.MixedInstancesPolicy{
		LaunchTemplate:        &astypes.LaunchTemplate{LaunchTemplateSpecification: &astypes.LaunchTemplateSpecification{LaunchTemplateId: &template, Version: &version}},
		InstancesDistribution: &astypes.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: int32p(100)},
	}
	if g.CapacityType == "SPOT" {
		policy.InstancesDistribution = &astypes.InstancesDistribution{
			OnDemandPercentageAboveBaseCapacity: int32p(0), SpotAllocationStrategy: new("price-capacity-optimized"),
		}
	}
	for _, name := range g.InstanceTypes {
		policy.LaunchTemplate.Overrides = append(policy.LaunchTemplate.Overrides, astypes.LaunchTemplateOverrides{InstanceType: &name})
	}
	return policy
}

func describeMix(policy *astypes.MixedInstancesPolicy) (template string, types []string, capacity string) {
	p := deref(policy)
	t := deref(p.LaunchTemplate)
	types = mapSlice(t.Overrides, func(o astypes.LaunchTemplateOverrides) string { return deref(o.InstanceType) })
	capacity = "ON_DEMAND"
	if orElse(deref(p.InstancesDistribution).OnDemandPercentageAboveBaseCapacity, 100) == 0 {
		capacity = "SPOT"
	}
	spec := deref(t.LaunchTemplateSpecification)
	return deref(spec.LaunchTemplateId) + " version " + deref(spec.Version), types, capacity
}

// staleInstances are those that a refresh has yet to replace.
func staleInstances(v asgInfo, g group, version string) (ids []string) {
	for _, i := range v.Instances {
		oldType := i.InstanceType != nil && !slices.Contains(g.InstanceTypes, *i.InstanceType)
		if (oldType || i.LaunchTemplate != nil && deref(i.LaunchTemplate.Version) != version) && !strings.HasPrefix(string(i.LifecycleState), "Terminat") {
			ids = append(ids, *i.InstanceId)
		}
	}
	return ids
}

// maxSkew is how many minor versions a kubelet may trail the API server by.
const maxSkew = 3

func (p *planner) planASG(ctx context.Context, g group) *graph.Step {
	key := "self-managed/" + g.name
	name, observed := awsName(p.b, key), byKey(p.asgs, key)
	if observed != nil && p.observedVersion() != "" && minor(p.targetVersion())-minor(p.observedVersion()) > maxSkew {
		p.fail(diag.VersionMismatch, in("version"), "upgrade in smaller steps",
			"the self-managed nodes of %s may trail the control plane by only %d minor versions", g.name, maxSkew)
	}
	needs := p.planJoiningRole(ctx, selfManagedRole)
	version, templateStep := p.planTemplate(g)
	mixedPolicy := func() *astypes.MixedInstancesPolicy { return g.mixedPolicy(p.id(templateKey(g)), version()) }
	subnets := func() *string { return new(strings.Join(p.subnetIDs(g.Subnets...), ",")) }
	step := decide(p, resource[asgInfo]{
		key: key, what: "Auto Scaling group " + name, fields: changed("instanceTypes", nil, g.InstanceTypes),
		observed: observed, find: withKey(p.findASGs, key),
		tags: tags{"kubernetes.io/cluster/" + p.b.Name: "owned", "k8s.io/cluster-autoscaler/enabled": "true", "k8s.io/cluster-autoscaler/" + p.b.Name: "owned"},
		create: func(ctx context.Context, t tags) error {
			return errOf(p.autoscaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
				AutoScalingGroupName: &name, MinSize: int32p(g.min), DesiredCapacity: int32p(g.desired), MaxSize: int32p(g.max),
				MixedInstancesPolicy: mixedPolicy(), VPCZoneIdentifier: subnets(), Tags: toASGTags(name, t),
			}))
		},
		compare: func(l *live[asgInfo]) ([]edit, error) {
			desired := p.size(g, l.v.DesiredCapacity)
			hasTemplate, hasTypes, hasCapacity := describeMix(l.v.MixedInstancesPolicy)
			wantTemplate, _, _ := describeMix(mixedPolicy())
			edits := editIf(nil, slices.Concat(
				sizeChanges(g, desired, l.v.MinSize, l.v.DesiredCapacity, l.v.MaxSize), changed("launchTemplate", hasTemplate, wantTemplate),
				changed("instanceTypes", hasTypes, g.InstanceTypes), changed("capacityType", hasCapacity, g.CapacityType),
				changed("subnets", strings.Split(deref(l.v.VPCZoneIdentifier), ","), p.subnetIDs(g.Subnets...)),
			), request(p.autoscaling.UpdateAutoScalingGroup, autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: &name, MinSize: int32p(g.min), DesiredCapacity: int32p(desired), MaxSize: int32p(g.max),
				MixedInstancesPolicy: mixedPolicy(), VPCZoneIdentifier: subnets(),
			}))
			refresh := func(ctx context.Context, report report) error { return p.refresh(ctx, report, name) }
			return editIf(edits, changed("instances to replace", staleInstances(l.v, g, version()), nil), refresh), nil
		},
		notReady: func(v asgInfo) (string, error) {
			serving, _ := split(v.Instances, func(i astypes.Instance) bool { return i.LifecycleState == astypes.LifecycleStateInService })
			return waitIf(len(serving) < int(deref(v.DesiredCapacity)),
				fmt.Sprintf("%d of %d instances are in service; the group's activity history says why", len(serving), deref(v.DesiredCapacity))), nil
		},
	})
	needAll(step, append(needs, templateStep), "nodes start and join with it")
	return step
}

// refresh starts each new instance before it ends an old one.
func (s *State) refresh(ctx context.Context, report report, name string) error {
	started, err := s.autoscaling.StartInstanceRefresh(ctx, &autoscaling.StartInstanceRefreshInput{
		AutoScalingGroupName: &name,
		Preferences:          &astypes.RefreshPreferences{MinHealthyPercentage: int32p(100), MaxHealthyPercentage: int32p(110), SkipMatching: new(true)},
	})
	if err != nil {
		return err
	}
	input := &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: &name, InstanceRefreshIds: []string{*started.InstanceRefreshId}}
	return poll(ctx, report, 3*eksLimit, func() (string, error) {
		out, err := s.autoscaling.DescribeInstanceRefreshes(ctx, input)
		if err != nil || len(out.InstanceRefreshes) == 0 {
			return "the refresh is not listed yet", err
		}
		switch r := out.InstanceRefreshes[0]; r.Status {
		case astypes.InstanceRefreshStatusSuccessful:
			return "", nil
		case astypes.InstanceRefreshStatusPending, astypes.InstanceRefreshStatusInProgress, astypes.InstanceRefreshStatusBaking:
			return fmt.Sprintf("instances are being replaced: %d%%", deref(r.PercentageComplete)), nil
		default:
			return "", fmt.Errorf("the instance refresh ended as %s: %s", r.Status, deref(r.StatusReason))
		}
	})
}

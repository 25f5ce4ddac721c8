package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
)

// scalerInfo is the Auto Scaling group of a self-managed node group.
type scalerInfo = astypes.AutoScalingGroup

func toScalerTags(name string, t tags) []astypes.Tag {
	return tagList(t, func(k, v *string) astypes.Tag {
		propagate := strings.HasPrefix(*k, "kubernetes.io/")
		return astypes.Tag{Key: k, Value: v, ResourceId: &name, ResourceType: aws.String("auto-scaling-group"), PropagateAtLaunch: &propagate}
	})
}

func (s *State) findScalers(ctx context.Context, _ string) ([]*live[scalerInfo], error) {
	input := &autoscaling.DescribeAutoScalingGroupsInput{Filters: []astypes.Filter{{Name: aws.String("tag:" + tagCluster), Values: []string{s.b.Name}}}}
	groups, err := pages(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(s.autoscaling, input),
		func(o *autoscaling.DescribeAutoScalingGroupsOutput) []scalerInfo { return o.AutoScalingGroups })
	return oursOf(s, groups, func(v scalerInfo) object {
		name := *v.AutoScalingGroupName
		remove := request(s.autoscaling.DeleteAutoScalingGroup, autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &name, ForceDelete: aws.Bool(true)})
		o := object{
			kind: kindScaler, id: name, leaving: v.Status != nil,
			tags: tagMap(v.Tags, func(t astypes.TagDescription) (*string, *string) { return t.Key, t.Value }),
			tag: func(t tags) task {
				return request(s.autoscaling.CreateOrUpdateTags, autoscaling.CreateOrUpdateTagsInput{Tags: toScalerTags(name, t)})
			},
			remove: deletion(remove, withID(s.findScalers, &name), nil),
		}
		o.untag = func(keys []string) task {
			gone := tags{}
			for _, key := range keys {
				gone[key] = o.tags[key]
			}
			return request(s.autoscaling.DeleteTags, autoscaling.DeleteTagsInput{Tags: toScalerTags(name, gone)})
		}
		if name != awsName(s.b, o.key()) {
			return object{}
		}
		return o
	}), err
}

func (g group) mix(template, version string) *astypes.MixedInstancesPolicy {
	policy := &astypes.MixedInstancesPolicy{
		LaunchTemplate:        &astypes.LaunchTemplate{LaunchTemplateSpecification: &astypes.LaunchTemplateSpecification{LaunchTemplateId: &template, Version: &version}},
		InstancesDistribution: &astypes.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: aws.Int32(100)},
	}
	if g.CapacityType == "SPOT" {
		policy.InstancesDistribution = &astypes.InstancesDistribution{
			OnDemandPercentageAboveBaseCapacity: aws.Int32(0), SpotAllocationStrategy: aws.String("price-capacity-optimized"),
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
	types = mapSlice(t.Overrides, func(o astypes.LaunchTemplateOverrides) string { return aws.ToString(o.InstanceType) })
	capacity = "ON_DEMAND"
	if orElse(deref(p.InstancesDistribution).OnDemandPercentageAboveBaseCapacity, 100) == 0 {
		capacity = "SPOT"
	}
	spec := deref(t.LaunchTemplateSpecification)
	return aws.ToString(spec.LaunchTemplateId) + " version " + aws.ToString(spec.Version), types, capacity
}

// staleInstances are those that a refresh has yet to replace.
func staleInstances(v scalerInfo, g group, version string) (ids []string) {
	for _, i := range v.Instances {
		oldType := i.InstanceType != nil && !slices.Contains(g.InstanceTypes, *i.InstanceType)
		if (oldType || i.LaunchTemplate != nil && aws.ToString(i.LaunchTemplate.Version) != version) && !strings.HasPrefix(string(i.LifecycleState), "Terminat") {
			ids = append(ids, *i.InstanceId)
		}
	}
	return ids
}

// maxSkew is how many minor versions a kubelet may trail the API server by.
const maxSkew = 3

func (p *planner) planScaler(ctx context.Context, g group) *graph.Step {
	key := "self-managed/" + g.name
	name, seen := awsName(p.b, key), byKey(p.scalers, key)
	if seen != nil && p.liveVersion() != "" && minor(p.targetVersion())-minor(p.liveVersion()) > maxSkew {
		p.fail(diag.VersionMismatch, in("version"), "upgrade in smaller steps",
			"the self-managed nodes of %s may trail the control plane by only %d minor versions", g.name, maxSkew)
	}
	needs := p.planJoiningRole(ctx, selfManagedRole)
	template, templateStep := p.planTemplate(g)
	mix := func() *astypes.MixedInstancesPolicy { return g.mix(p.id(templateKey(g)), template.version()) }
	subnets := func() *string { return aws.String(strings.Join(p.subnetIDs(g.Subnets...), ",")) }
	step := declare(p, resource[scalerInfo]{
		key: key, what: "Auto Scaling group " + name, fields: changed("instanceTypes", nil, g.InstanceTypes), seen: seen, find: one(p.findScalers, key),
		tags: tags{"kubernetes.io/cluster/" + p.b.Name: "owned", "k8s.io/cluster-autoscaler/enabled": "true", "k8s.io/cluster-autoscaler/" + p.b.Name: "owned"},
		create: func(ctx context.Context, t tags) error {
			return errOf(p.autoscaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
				AutoScalingGroupName: &name, MinSize: int32p(g.min), DesiredCapacity: int32p(g.desired), MaxSize: int32p(g.max),
				MixedInstancesPolicy: mix(), VPCZoneIdentifier: subnets(), Tags: toScalerTags(name, t),
			}))
		},
		compare: func(l *live[scalerInfo]) ([]edit, error) {
			desired := p.size(g, l.v.DesiredCapacity)
			hasTemplate, hasTypes, hasCapacity := describeMix(l.v.MixedInstancesPolicy)
			wantTemplate, _, _ := describeMix(mix())
			edits := editIf(nil, slices.Concat(
				sizeChanges(g, desired, l.v.MinSize, l.v.DesiredCapacity, l.v.MaxSize), changed("launchTemplate", hasTemplate, wantTemplate),
				changed("instanceTypes", hasTypes, g.InstanceTypes), changed("capacityType", hasCapacity, g.CapacityType),
				changed("subnets", strings.Split(aws.ToString(l.v.VPCZoneIdentifier), ","), p.subnetIDs(g.Subnets...)),
			), request(p.autoscaling.UpdateAutoScalingGroup, autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: &name, MinSize: int32p(g.min), DesiredCapacity: int32p(desired), MaxSize: int32p(g.max),
				MixedInstancesPolicy: mix(), VPCZoneIdentifier: subnets(),
			}))
			return editIf(edits, changed("instances to replace", staleInstances(l.v, g, template.version()), nil), func(ctx context.Context, report report) error {
				return p.refresh(ctx, report, name)
			}), nil
		},
		unready: func(v scalerInfo) (string, error) {
			serving := slices.DeleteFunc(slices.Clone(v.Instances), func(i astypes.Instance) bool { return i.LifecycleState != astypes.LifecycleStateInService })
			return waitIf(len(serving) < int(aws.ToInt32(v.DesiredCapacity)),
				fmt.Sprintf("%d of %d instances are in service; the group's activity history says why", len(serving), aws.ToInt32(v.DesiredCapacity))), nil
		},
	})
	for _, need := range append(needs, templateStep.ID) {
		step.Need(need, "nodes start and join with it")
	}
	return step
}

// refresh starts each new instance before it ends an old one.
func (s *State) refresh(ctx context.Context, report report, name string) error {
	started, err := s.autoscaling.StartInstanceRefresh(ctx, &autoscaling.StartInstanceRefreshInput{
		AutoScalingGroupName: &name,
		Preferences:          &astypes.RefreshPreferences{MinHealthyPercentage: aws.Int32(100), MaxHealthyPercentage: aws.Int32(110), SkipMatching: aws.Bool(true)},
	})
	if err != nil {
		return err
	}
	input := &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: &name, InstanceRefreshIds: []string{*started.InstanceRefreshId}}
	return until(ctx, report, 3*eksLimit, func() (string, error) {
		out, err := s.autoscaling.DescribeInstanceRefreshes(ctx, input)
		if err != nil || len(out.InstanceRefreshes) == 0 {
			return "the refresh is not listed yet", err
		}
		switch r := out.InstanceRefreshes[0]; r.Status {
		case astypes.InstanceRefreshStatusSuccessful:
			return "", nil
		case astypes.InstanceRefreshStatusPending, astypes.InstanceRefreshStatusInProgress, astypes.InstanceRefreshStatusBaking:
			return fmt.Sprintf("instances are being replaced: %d%%", aws.ToInt32(r.PercentageComplete)), nil
		default:
			return "", fmt.Errorf("the instance refresh ended as %s: %s", r.Status, aws.ToString(r.StatusReason))
		}
	})
}

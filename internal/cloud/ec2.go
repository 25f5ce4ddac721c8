package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func filter(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

// filters selects our resources: those with a key, or all for "".
func (s *State) filters(key string) []ec2types.Filter {
	all := slices.Concat(filter("tag:"+tagOwner, s.b.Owner), filter("tag:"+tagCluster, s.b.Name))
	if key != "" {
		all = append(all, filter("tag:"+tagResource, key)...)
	}
	return all
}

func toEC2Tags(t tags) []ec2types.Tag {
	return tagList(t, func(k, v *string) ec2types.Tag { return ec2types.Tag{Key: k, Value: v} })
}

func fromEC2Tags(list []ec2types.Tag) tags {
	return tagMap(list, func(t ec2types.Tag) (*string, *string) { return t.Key, t.Value })
}

func tagSpec(resource ec2types.ResourceType, t tags) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: resource, Tags: toEC2Tags(t)}}
}

// nameTag is what the console shows.
func (s *State) nameTag(key string) tags {
	return tags{"Name": s.b.Name + "-" + strings.ReplaceAll(key, "/", "-")}
}

func (s *State) ec2Object(k resourceType, id *string, list []ec2types.Tag, remove task) object {
	ids := []string{deref(id)}
	return object{
		resourceType: k, id: ids[0], tags: fromEC2Tags(list), remove: remove,
		tag: func(t tags) task {
			return request(s.ec2.CreateTags, ec2.CreateTagsInput{Resources: ids, Tags: toEC2Tags(t)})
		},
		untag: func(keys []string) task {
			unset := mapSlice(keys, func(key string) ec2types.Tag { return ec2types.Tag{Key: &key} })
			return request(s.ec2.DeleteTags, ec2.DeleteTagsInput{Resources: ids, Tags: unset})
		},
	}
}

// oursOf keeps the items that are ours, in a fixed order. It checks the tags itself,
// because a server that ignored a filter would otherwise have us delete what is someone else's.
func oursOf[T any](s *State, items []T, identify func(T) object) []*live[T] {
	var found []*live[T]
	for _, item := range items {
		if o := identify(item); s.owns(o.tags) {
			found = append(found, &live[T]{o, item})
		}
	}
	slices.SortFunc(found, func(a, b *live[T]) int { return strings.Compare(a.id, b.id) })
	return found
}

// usedFirst matters if a lost reply has led to two resources with one key: the first stays, and the other is deleted.
func usedFirst[T any](found []*live[T], used func(T) bool) []*live[T] {
	return slices.Concat(split(found, func(l *live[T]) bool { return used(l.v) }))
}

func (s *State) listSubnets(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Subnet, error) {
	return pages(ctx, ec2.NewDescribeSubnetsPaginator(s.ec2, &ec2.DescribeSubnetsInput{Filters: filters}),
		func(o *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return o.Subnets })
}

func (s *State) listRouteTables(ctx context.Context, filters []ec2types.Filter) ([]ec2types.RouteTable, error) {
	return pages(ctx, ec2.NewDescribeRouteTablesPaginator(s.ec2, &ec2.DescribeRouteTablesInput{Filters: filters}),
		func(o *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return o.RouteTables })
}

func (s *State) listSecurityGroups(ctx context.Context, filters []ec2types.Filter) ([]ec2types.SecurityGroup, error) {
	return pages(ctx, ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: filters}),
		func(o *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return o.SecurityGroups })
}

func (s *State) listInterfaces(ctx context.Context, filters []ec2types.Filter) ([]ec2types.NetworkInterface, error) {
	return pages(ctx, ec2.NewDescribeNetworkInterfacesPaginator(s.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filters}),
		func(o *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface { return o.NetworkInterfaces })
}

func (s *State) listTemplates(ctx context.Context, filters []ec2types.Filter) ([]ec2types.LaunchTemplate, error) {
	return pages(ctx, ec2.NewDescribeLaunchTemplatesPaginator(s.ec2, &ec2.DescribeLaunchTemplatesInput{Filters: filters}),
		func(o *ec2.DescribeLaunchTemplatesOutput) []ec2types.LaunchTemplate { return o.LaunchTemplates })
}

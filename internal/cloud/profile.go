package cloud

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eks-slipway/slipway/internal/graph"
)

type profileInfo = iamtypes.InstanceProfile

func (s *State) observeProfiles(ctx context.Context) error {
	names := []string{awsName(s.b, karpenterRole)}
	if s.b.Cluster.Managed() {
		names = append(names, awsName(s.b, selfManagedRole))
	}
	return observeAll(s, &s.profiles, withNames(s.findProfile, names))(ctx)
}

func (s *State) findProfile(ctx context.Context, name string) (*live[profileInfo], error) {
	out, err := s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return nil, ignoreMissing(err)
	}
	v := *out.InstanceProfile
	return &live[profileInfo]{object{
		resourceType: typeProfile, id: *v.Arn, tags: fromIAMTags(v.Tags),
		tag: func(t tags) task {
			return request(s.iam.TagInstanceProfile, iam.TagInstanceProfileInput{InstanceProfileName: &name, Tags: toIAMTags(t)})
		},
		untag: func(keys []string) task {
			return request(s.iam.UntagInstanceProfile, iam.UntagInstanceProfileInput{InstanceProfileName: &name, TagKeys: keys})
		},
		remove: deleteNow(s.deleteProfile(v)),
	}, v}, nil
}

func (s *State) emptyProfile(v profileInfo) task {
	return forEach(v.Roles, func(role iamtypes.Role) task {
		input := iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: v.InstanceProfileName, RoleName: role.RoleName}
		return unlessGone(request(s.iam.RemoveRoleFromInstanceProfile, input))
	})
}

func (s *State) deleteProfile(v profileInfo) task {
	remove := request(s.iam.DeleteInstanceProfile, iam.DeleteInstanceProfileInput{InstanceProfileName: v.InstanceProfileName})
	return inTurn(s.emptyProfile(v), unlessGone(remove))
}

func profileKey(roleKey string) string {
	return "instance-profile/" + strings.TrimPrefix(roleKey, "role/")
}

// planProfile makes the instance profile of a role, under the role's name.
func (p *planner) planProfile(roleKey string) *graph.Step {
	name, key := awsName(p.b, roleKey), profileKey(roleKey)
	step := decide(p, resource[profileInfo]{
		key: key, what: "instance profile " + name, find: withName(p.findProfile, name), adoptable: true,
		observed: first(p.profiles, func(l *live[profileInfo]) bool { return *l.v.InstanceProfileName == name }),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.iam.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name, Path: new(rolePath(p.b)), Tags: toIAMTags(t)}))
		},
		compare: func(l *live[profileInfo]) ([]edit, error) {
			if len(l.v.Roles) > 0 {
				return nil, nil
			}
			input := iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &name}
			// A profile holds one role, so that code is the answer to the same call made twice.
			return []edit{{changed("role", "", name), request(p.iam.AddRoleToInstanceProfile, input, "LimitExceeded")}}, nil
		},
	})
	step.Need(graph.AWS.ID(roleKey), "it holds the role")
	return step
}

package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

// templateInfo is a launch template's latest version. Versions cannot be edited,
// so the digests in its description tell exactly what it holds.
type templateInfo struct {
	number      int64
	description string
}

func templateKey(g group) string { return "launch-template/" + g.name }

func (s *State) deleteTemplate(ctx context.Context, id *string) error {
	return ignoreMissing(errOf(s.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: id})))
}

func (s *State) findTemplates(ctx context.Context, key string) ([]*live[templateInfo], error) {
	listed, err := s.listTemplates(ctx, s.filters(key))
	if err != nil {
		return nil, err
	}
	// EKS copies a group's template, and the group's tags, into one of its own. The name tells them apart.
	ours := oursOf(s, listed, func(v ec2types.LaunchTemplate) object {
		o := s.ec2Object(kindTemplate, v.LaunchTemplateId, v.Tags, atOnce(func(ctx context.Context) error { return s.deleteTemplate(ctx, v.LaunchTemplateId) }))
		if aws.ToString(v.LaunchTemplateName) != awsName(s.b, o.key()) {
			o.tags = nil
		}
		return o
	})
	return findEach(ctx, ours, func(ctx context.Context, l *live[ec2types.LaunchTemplate]) (*live[templateInfo], error) {
		out, err := s.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &l.id, Versions: []string{"$Latest"}})
		if err != nil || len(out.LaunchTemplateVersions) == 0 {
			return nil, ignoreMissing(err)
		}
		latest := out.LaunchTemplateVersions[0]
		return &live[templateInfo]{l.object, templateInfo{aws.ToInt64(latest.VersionNumber), aws.ToString(latest.VersionDescription)}}, nil
	})
}

// templateVersion is the version that a group should run: the foreseen one while planning, then the real one.
type templateVersion struct{ number atomic.Int64 }

func (t *templateVersion) version() string { return strconv.FormatInt(t.number.Load(), 10) }

func (p *planner) templateData(g group) *ec2types.RequestLaunchTemplateData {
	disk := func(device string, size int) ec2types.LaunchTemplateBlockDeviceMappingRequest {
		return ec2types.LaunchTemplateBlockDeviceMappingRequest{DeviceName: &device, Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{
			VolumeSize: int32p(size), VolumeType: ec2types.VolumeType(cmp.Or(g.Disk.Type, "gp3")), Encrypted: aws.Bool(true), DeleteOnTermination: aws.Bool(true),
			Iops: optional(int32(g.Disk.IOPS)), Throughput: optional(int32(g.Disk.Throughput)), KmsKeyId: optional(g.Disk.KMSKey),
		}}
	}
	device := "/dev/xvda"
	if g.windows() {
		device = "/dev/sda1"
	} else if g.bottlerocket() {
		device = "/dev/xvdb"
	}
	data := &ec2types.RequestLaunchTemplateData{
		ImageId:             optional(g.AMI),
		BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{disk(device, cmp.Or(g.Disk.Size, 50))},
		MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{
			HttpEndpoint: ec2types.LaunchTemplateInstanceMetadataEndpointStateEnabled,
			HttpTokens:   ec2types.LaunchTemplateHttpTokensStateRequired, HttpPutResponseHopLimit: aws.Int32(1),
		},
	}
	if g.bottlerocket() {
		// Its first volume holds only the read-only system.
		data.BlockDeviceMappings = append(data.BlockDeviceMappings, ec2types.LaunchTemplateBlockDeviceMappingRequest{
			DeviceName: aws.String("/dev/xvda"), Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{Encrypted: aws.Bool(true), KmsKeyId: optional(g.Disk.KMSKey)},
		})
	}
	// A group's own tags do not reach its instances.
	t := toEC2Tags(p.nameTag(g.name).with(p.b.Cluster.Tags).with(tags{tagOwner: p.b.Owner, tagCluster: p.b.Name}))
	for _, resource := range []ec2types.ResourceType{ec2types.ResourceTypeInstance, ec2types.ResourceTypeVolume, ec2types.ResourceTypeNetworkInterface} {
		data.TagSpecifications = append(data.TagSpecifications, ec2types.LaunchTemplateTagSpecificationRequest{ResourceType: resource, Tags: t})
	}
	// Naming any group stops EKS from adding the cluster's.
	if len(g.SecurityGroups) > 0 || g.SelfManaged {
		data.SecurityGroupIds = append([]string{p.Facts().SecurityGroup}, g.SecurityGroups...)
	}
	if g.SelfManaged {
		data.IamInstanceProfile = &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: aws.String(awsName(p.b, selfManagedRole))}
	}
	if text := userData(g, p.b, p.Facts()); text != "" {
		data.UserData = aws.String(base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return data
}

// imageParameter is where AWS publishes the image for a self-managed group. It is empty for any other.
func (p *planner) imageParameter(g group) string {
	if !g.SelfManaged || g.AMI != "" {
		return ""
	}
	arch, variant := "x86_64", ""
	if _, variant, _ = strings.Cut(g.AMIType, "_64"); g.arm() {
		arch = "arm64"
	}
	variant = strings.ToLower(strings.ReplaceAll(variant, "_", "-"))
	if g.bottlerocket() {
		return fmt.Sprintf("/aws/service/bottlerocket/aws-k8s-%s%s/%s/latest/image_id", p.targetVersion(), variant, arch)
	}
	return fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/%s/recommended/image_id", p.targetVersion(), arch, strings.TrimPrefix(variant, "-"))
}

// describeTemplate has a digest for each part, so that a plan can say which one changed. It hashes our own
// fields, not the SDK's types, or a new release of those would replace every node. A newly published image is no change.
func (p *planner) describeTemplate(g group) string {
	data := p.templateData(g)
	return fmt.Sprintf("disk=%s image=%s userData=%s securityGroups=%s tags=%s",
		digest(8, compactJSON(g.Disk), *data.BlockDeviceMappings[0].DeviceName), digest(8, g.AMI, p.imageParameter(g)), digest(8, aws.ToString(data.UserData)),
		digest(8, show(data.SecurityGroupIds)), digest(8, compactJSON(tags{}.with(p.b.Cluster.Tags))))
}

func templateChanges(from, to string) (changes []plan.Change) {
	parts := func(description string) tags {
		t := tags{}
		for part := range strings.FieldsSeq(description) {
			name, sum, _ := strings.Cut(part, "=")
			t[name] = "digest " + sum
		}
		return t
	}
	has, want := parts(from), parts(to)
	for _, name := range want.keys() {
		changes = append(changes, changed(name, has[name], want[name])...)
	}
	return changes
}

func (p *planner) planTemplate(g group) (*templateVersion, *graph.Step) {
	key, version := templateKey(g), &templateVersion{}
	seen := byKey(p.templates, key)
	if seen != nil {
		if version.number.Store(seen.v.number); len(templateChanges(seen.v.description, p.describeTemplate(g))) > 0 {
			version.number.Add(1)
		}
	}
	data := func(ctx context.Context) (*ec2types.RequestLaunchTemplateData, error) {
		data := p.templateData(g)
		if name := p.imageParameter(g); name != "" {
			out, err := p.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
			if err != nil {
				return nil, fmt.Errorf("find the image in %s: %w", name, err)
			}
			data.ImageId = out.Parameter.Value
		}
		return data, nil
	}
	step := declare(p, resource[templateInfo]{
		key: key, what: "the launch template of " + g.name, seen: seen, find: one(p.findTemplates, key),
		keep: func(v templateInfo) { version.number.Store(v.number) },
		create: func(ctx context.Context, t tags) error {
			data, err := data(ctx)
			if err != nil {
				return err
			}
			return errOf(p.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
				LaunchTemplateName: aws.String(awsName(p.b, key)), LaunchTemplateData: data, VersionDescription: aws.String(p.describeTemplate(g)),
				TagSpecifications: tagSpec(ec2types.ResourceTypeLaunchTemplate, t),
			}))
		},
		compare: func(l *live[templateInfo]) []edit {
			return editIf(nil, templateChanges(l.v.description, p.describeTemplate(g)), func(ctx context.Context, _ report) error {
				data, err := data(ctx)
				if err != nil {
					return err
				}
				return errOf(p.ec2.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
					LaunchTemplateId: &l.id, LaunchTemplateData: data, VersionDescription: aws.String(p.describeTemplate(g)),
				}))
			})
		},
		unready: func(v templateInfo) (string, error) {
			return waitIf(len(templateChanges(v.description, p.describeTemplate(g))) > 0, "the new version is not listed yet"), nil
		},
	})
	step.Need(ClusterStep(), "it may hold the cluster's address and security group")
	return version, step
}

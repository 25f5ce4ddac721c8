package cloud_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/sandbox/aws/awstest"
	"github.com/eks-slipway/slipway/internal/sandbox/seam"
	"github.com/eks-slipway/slipway/plan"
)

func TestLookAlikesAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("alike", plain), cloud.Spec{Karpenter: true})
	ctx, config, names := t.Context(), w.outsider(), cloud.Karpenter(w.b, accountID)
	for _, tags := range []map[string]string{{"Name": "alike"}, {"slipway.dev/owner": "other", "slipway.dev/cluster": "alike", "slipway.dev/resource": "vpc"}} {
		spec := ec2types.TagSpecification{ResourceType: ec2types.ResourceTypeVpc}
		for key, value := range tags {
			spec.Tags = append(spec.Tags, ec2types.Tag{Key: &key, Value: &value})
		}
		get(ec2.NewFromConfig(config).CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: []ec2types.TagSpecification{spec}}))(t)
	}
	get(cloudwatchlogs.NewFromConfig(config).CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: new("/aws/eks/alike/cluster")}))(t)
	get(sqs.NewFromConfig(config).CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &names.Queue}))(t)
	get(eventbridge.NewFromConfig(config).PutRule(ctx, &eventbridge.PutRuleInput{Name: new("alike-health"), EventPattern: new(`{"source":["aws.health"]}`)}))(t)
	get(iam.NewFromConfig(config).CreateRole(ctx, &iam.CreateRoleInput{RoleName: &names.NodeRole, AssumeRolePolicyDocument: new(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`)}))(t)
	w.initial = w.inventory()

	w.refused(diag.NotOwned, "role "+names.NodeRole+" exists")
	w.refused(diag.NotOwned, "queue "+names.Queue+" exists")
	w.spec.Karpenter = false
	must(t, w.tryUp(ctx))
	w.spec.Karpenter = true
	w.down()
}

func TestWebhookPortsAreOpenedOnAnExistingCluster(t *testing.T) {
	t.Parallel()
	w := exampleWorld(t, "existing-cluster")
	w.spec = cloud.Spec{WebhookPorts: []int{8443, 9443}}
	before := w.count("ec2:security-group-rule")
	w.upChanges("create aws/rule/webhook/8443/"+w.facts().SecurityGroup, "create aws/rule/webhook/9443/")
	w.spec.WebhookPorts = []int{9443}
	w.upChanges("delete aws/rule/webhook/8443/")
	w.wantCount("ec2:security-group-rule", before+1)
	w.down()
}

func TestAStrangersInterfaceIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("blocked", plain), cloud.Spec{})
	w.up()
	network := ec2.NewFromConfig(w.outsider())
	id := get(network.CreateNetworkInterface(t.Context(), &ec2.CreateNetworkInterfaceInput{SubnetId: &w.facts().SubnetIDs[0]}))(t).NetworkInterface.NetworkInterfaceId
	if err := w.tryDown(t.Context()); err == nil || !strings.Contains(err.Error(), *id) || strings.HasPrefix(err.Error(), "still waiting") {
		t.Fatalf("down gave %v", err)
	}
	get(network.DeleteNetworkInterface(t.Context(), &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: id}))(t)
	w.down()
}

func TestDownSweepsWhatControllersLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("messy", plain), cloud.Spec{})
	w.up()
	cluster, _ := w.account.Cluster("messy")
	controllers := cluster.(*awstest.Plane).Config.Account
	for _, balancer := range []seam.Balancer{{Kind: "Service", Name: "old", Classic: true}, {Kind: "Service", Name: "new"}, {Kind: "Ingress", Name: "web"}} {
		get(controllers.EnsureBalancer(t.Context(), balancer))(t)
	}
	get(controllers.LaunchInstance(t.Context(), seam.Instance{Type: "m5.large", Tags: map[string]string{"kubernetes.io/cluster/messy": "owned"}}))(t)
	get(controllers.CreateVolume(t.Context(), seam.Volume{Name: "data", Zone: "eu-west-1a", SizeGiB: 1}))(t)
	w.wantCount("elasticloadbalancing:loadbalancer", 3)
	w.wantCount("elasticloadbalancing:targetgroup", 2)
	w.down()
}

func TestAFailedNodeGroupIsReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("failing", "  network: {cidr: 10.0.0.0/24}\n"+plain), coreAddons())
	w.set("nodeGroups: {main: {desired: 200}}")
	err := w.tryUp(t.Context())
	wantTexts(t, fmt.Sprint(err), "CREATE_FAILED", "not enough free addresses", "the next up replaces it")
	w.set("nodeGroups: {main: {}}")
	for _, step := range w.steps() {
		if step.Action == plan.Delete && (step.Basis.PartOf != "aws/nodegroup/main" || len(step.Effects) > 0 || !strings.Contains(step.Trouble, "CREATE_FAILED")) {
			t.Errorf("the failed group goes with %+v", step)
		}
	}
	w.upChanges("create aws/nodegroup/main", "delete aws/nodegroup/main/old")
	w.wantCount("ec2:instance", 2)
	w.down()
}

func TestDataOfAnEarlierNamesakeIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("heir", plain), cloud.Spec{})
	volume := func() {
		get(ec2.NewFromConfig(w.outsider()).CreateVolume(t.Context(), &ec2.CreateVolumeInput{
			AvailabilityZone: new("eu-west-1a"), Size: new(int32(1)), TagSpecifications: []ec2types.TagSpecification{{
				ResourceType: ec2types.ResourceTypeVolume, Tags: []ec2types.Tag{{Key: new("kubernetes.io/cluster/heir"), Value: new("owned")}},
			}},
		}))(t)
		// IAM's times are in whole seconds.
		time.Sleep(time.Second)
	}
	volume()
	w.initial = w.inventory()
	w.up()
	volume()
	must(t, w.tryDown(t.Context()))
	// The second would delete it if the first had tagged it as ours.
	w.down()
}

func TestTheSweepLeavesOurOwnGroupToItsStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("marked", plain), cloud.Spec{})
	w.set("tags: {kubernetes.io/cluster/marked: owned}", "network: {endpoints: [ssm]}")
	w.up()
	w.down()
}

func TestAVolumeWhosePolicyWasNeverReadIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("unread", plain), cloud.Spec{})
	w.up()
	cluster, _ := w.account.Cluster("unread")
	id := get(cluster.(*awstest.Plane).Config.Account.CreateVolume(t.Context(), seam.Volume{Name: "data", Zone: "eu-west-1a", SizeGiB: 1}))(t)
	listed := ec2.NewVolumeAvailableWaiter(ec2.NewFromConfig(w.outsider()), func(o *ec2.VolumeAvailableWaiterOptions) { o.MinDelay, o.MaxDelay = 50*time.Millisecond, time.Second })
	must(t, listed.Wait(t.Context(), &ec2.DescribeVolumesInput{Filters: []ec2types.Filter{{Name: new("volume-id"), Values: []string{id}}}}, 20*time.Second))
	// The first run cannot ask the cluster, and the others come after it.
	for _, deleteData := range []bool{false, true, true} {
		state := get(cloud.New(w.config).Observe(t.Context(), w.b))(t)
		steps, kept, err := state.Down(t.Context(), cloud.Teardown{DeleteData: deleteData})
		must(t, err)
		must(t, run(t.Context(), steps))
		wantTexts(t, fmt.Sprint(kept), "EBS volume")
		w.wantCount("ec2:volume", 1)
	}
	w.wantCount("logs:log-group", 0)
}

func TestDownFindsWhatGoesWithARoleThatWasDeletedByHand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("roleless", plain), cloud.Spec{Karpenter: true})
	w.set("nodeGroups: {own: {selfManaged: true}}")
	w.up()
	roles := iam.NewFromConfig(w.outsider())
	for _, role := range get(roles.ListRoles(t.Context(), &iam.ListRolesInput{}))(t).Roles {
		profiles := get(roles.ListInstanceProfilesForRole(t.Context(), &iam.ListInstanceProfilesForRoleInput{RoleName: role.RoleName}))(t).InstanceProfiles
		for _, profile := range profiles {
			get(roles.RemoveRoleFromInstanceProfile(t.Context(), &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: profile.InstanceProfileName, RoleName: role.RoleName}))(t)
			for _, policy := range get(roles.ListAttachedRolePolicies(t.Context(), &iam.ListAttachedRolePoliciesInput{RoleName: role.RoleName}))(t).AttachedPolicies {
				get(roles.DetachRolePolicy(t.Context(), &iam.DetachRolePolicyInput{RoleName: role.RoleName, PolicyArn: policy.PolicyArn}))(t)
			}
			get(roles.DeleteRole(t.Context(), &iam.DeleteRoleInput{RoleName: role.RoleName}))(t)
		}
	}
	w.wantCount("iam:instance-profile", 2)
	w.wantCount("iam:role", 1)
	w.down()
}

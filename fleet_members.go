package slipway

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
)

// member is one cluster of a fleet during one call.
type member struct {
	blueprint.FleetCluster
	options Options
	outcome Outcome
	// fellows names all the fleet's clusters, as findings do.
	fellows []string
}

// amongFellows drops the warnings about another cluster of the same owner, if the fleet has that too.
func (m *member) amongFellows(findings diag.Findings) diag.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool { return f.Code == diag.OtherCluster && slices.Contains(m.fellows, f.Object) })
}

// identity tells blueprints apart. Two with the same one would undo each other's work.
type identity struct{ name, owner, account, region, kubeContext string }

var roleARN = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(\d{12}):role/\S+$`)

// enlist returns a fleet's members by wave, each with its options.
func enlist(ctx context.Context, f *blueprint.Fleet, o FleetOptions) ([][]*member, error) {
	r := roll{fleet: f, seen: map[identity]bool{}}
	if f.Parallel < 0 {
		r.fail([]string{"parallel"}, "parallel cannot be negative", "write how many clusters may change at once")
	}
	if len(f.Waves) == 0 {
		r.fail([]string{"waves"}, "the fleet has no waves", `list them, as in "waves: [[staging.yaml], [production.yaml]]"`)
	}
	waves := make([][]*member, len(f.Waves))
	for i, wave := range f.Waves {
		name, path := cmp.Or(wave.Name, strconv.Itoa(i+1)), []string{"waves", strconv.Itoa(i), "clusters"}
		if len(wave.Clusters) == 0 {
			r.fail(path, "wave "+name+" has no clusters", "list their blueprints, or remove the wave")
		}
		for j, cluster := range wave.Clusters {
			m := &member{FleetCluster: cluster, outcome: Outcome{Wave: name}}
			r.add(ctx, m, append(slices.Clip(path), strconv.Itoa(j)))
			waves[i] = append(waves[i], m)
		}
	}
	if err := r.findings.Err(); err != nil {
		return nil, err
	}
	all := slices.Concat(waves...)
	distinguish(all, func(m *member, _ int) string { return "@" + cmp.Or(m.outcome.Region, "cluster") })
	distinguish(all, func(_ *member, nth int) string { return "#" + strconv.Itoa(nth) })
	for _, m := range all {
		m.fellows = r.clusters
		if err := m.configure(ctx, o); err != nil {
			return nil, fmt.Errorf("%s: %w", m.outcome.Name, err)
		}
	}
	return waves, nil
}

// roll checks the members of a fleet against each other.
type roll struct {
	fleet    *blueprint.Fleet
	seen     map[identity]bool
	clusters []string
	findings diag.Findings
}

func (r *roll) fail(path []string, problem, fix string) {
	r.findings = append(r.findings, diag.Errorf(diag.InvalidBlueprint, r.fleet.Position(path...), "%s", problem).WithFix("%s", fix))
}

func (r *roll) add(ctx context.Context, m *member, path []string) {
	fail := func(field, problem, fix string) { r.fail(append(slices.Clip(path), field), problem, fix) }
	if m.Blueprint == nil {
		fail("file", "a cluster of wave "+m.outcome.Wave+" has no blueprint", "set Blueprint, or read the fleet with LoadFleet")
		return
	}
	placed := *m.Blueprint
	placed.Cluster.Region = cmp.Or(placed.Cluster.Region, m.Region)
	m.Blueprint = &placed
	// What is wrong with the blueprint is reported with its cluster's other findings.
	b, _ := placed.Expand(ctx, blueprint.Facts{Account: cloud.PlaceholderAccount, VPCID: cloud.PlaceholderVPC})
	c, name := b.Cluster, cmp.Or(b.Name, m.File)
	m.outcome.Name, m.outcome.Region = name, c.Region

	id := identity{b.Name, b.Owner, c.Account, c.Region, c.KubeContext}
	switch role := roleARN.FindStringSubmatch(m.Role); {
	case m.Role == "" && m.ExternalID != "":
		fail("externalId", name+" has an externalId and no role", "add the role, or remove it")
	case m.Role == "":
	case role == nil:
		fail("role", fmt.Sprintf("%q is not the ARN of an IAM role", m.Role), "write arn:aws:iam::ACCOUNT:role/NAME")
	case c.KubeContext != "":
		fail("role", name+" has a kubeContext, so it makes no AWS call that a role could sign", "remove the role")
	case c.Account != "" && c.Account != role[1]:
		fail("role", name+" is in account "+c.Account+", and its role in "+role[1], "correct the role or cluster.account")
	default:
		id.account = role[1]
	}
	if m.Region != "" && m.Region != c.Region {
		fail("region", name+"'s blueprint says "+c.Region+", and the fleet "+m.Region, "state the region in only one of them")
	} else if r.seen[id] && b.Name != "" {
		fail("file", name+" is in the fleet twice", "remove one, or give each its own name, region or account")
	}
	r.seen[id] = true
	r.clusters = append(r.clusters, cloud.ClusterObject(b.Name, c.Region))
}

// distinguish adds a suffix to each name that several members have.
func distinguish(members []*member, suffix func(m *member, nth int) string) {
	named := map[string][]*member{}
	for _, m := range members {
		named[m.outcome.Name] = append(named[m.outcome.Name], m)
	}
	for _, same := range named {
		for i, m := range same {
			if len(same) > 1 {
				m.outcome.Name += suffix(m, i+1)
			}
		}
	}
}

// configure gets a member's options. Its role is assumed on first use, and again before it expires.
func (m *member) configure(ctx context.Context, o FleetOptions) (err error) {
	if o.Options != nil {
		if m.options, err = o.Options(ctx, m.outcome.Name, m.FleetCluster); err != nil {
			return err
		}
	}
	if m.Role == "" || m.options.Offline {
		return nil
	}
	config, err := connect.AWSConfig(ctx, m.options.AWS, m.outcome.Region)
	if err != nil {
		return err
	}
	role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), m.Role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "slipway"
		if m.ExternalID != "" {
			o.ExternalID = &m.ExternalID
		}
	})
	config.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		credentials, err := role.Retrieve(ctx)
		if err != nil {
			err = fmt.Errorf("assume %s: %w", m.Role, err)
		}
		return credentials, err
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = stscreds.DefaultDuration / 3 })
	m.options.AWS = &config
	return nil
}

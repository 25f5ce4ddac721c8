package cloud

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

const (
	adminPolicy = "cluster-access-policy/AmazonEKSClusterAdminPolicy"
	standard    = "STANDARD"
	// anEntry names an access entry in a reason. The step's id has the principal.
	anEntry = "the access entry"
	// ssoPath begins the path of every role of IAM Identity Center.
	ssoPath = ":role/aws-reserved/sso.amazonaws.com/"
	// tagClusterAccess marks an entry that belongs to the cluster itself, such as one of cluster.admins.
	tagClusterAccess = tagPrefix + "cluster-access"
)

type entryInfo struct {
	ekstypes.AccessEntry
	policies []ekstypes.AssociatedAccessPolicy
}

func isAdminPolicy(p ekstypes.AssociatedAccessPolicy) bool {
	return strings.HasSuffix(deref(p.PolicyArn), adminPolicy) && deref(p.AccessScope).Type == ekstypes.AccessScopeTypeCluster
}

func (v entryInfo) admin() bool { return slices.ContainsFunc(v.policies, isAdminPolicy) }

func (v entryInfo) ofNodes() bool { return orElse(v.Type, standard) != standard }

func (s *State) hasAccessEntries() bool {
	return s.cluster == nil || deref(s.cluster.v.AccessConfig).AuthenticationMode != ekstypes.AuthenticationModeConfigMap
}

func (s *State) findEntry(ctx context.Context, principal string) (*live[entryInfo], error) {
	out, err := s.eks.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &s.b.Name, PrincipalArn: &principal})
	if err != nil {
		return nil, ignoreMissing(err)
	}
	v := entryInfo{AccessEntry: *out.AccessEntry}
	if !v.ofNodes() {
		input := &eks.ListAssociatedAccessPoliciesInput{ClusterName: &s.b.Name, PrincipalArn: &principal}
		v.policies, err = pages(ctx, eks.NewListAssociatedAccessPoliciesPaginator(s.eks, input),
			func(o *eks.ListAssociatedAccessPoliciesOutput) []ekstypes.AssociatedAccessPolicy {
				return o.AssociatedAccessPolicies
			})
		if err != nil {
			return nil, ignoreMissing(err)
		}
	}
	remove := request(s.eks.DeleteAccessEntry, eks.DeleteAccessEntryInput{ClusterName: &s.b.Name, PrincipalArn: &principal})
	o := s.eksObject(typeAccess, principal, v.AccessEntryArn, v.Tags, deleteNow(remove))
	o.inCluster = true
	// A blueprint that only uses a cluster leaves its admins and nodes alone, even if it once made it.
	if !s.b.Cluster.Managed() && o.tags[tagClusterAccess] != "" {
		o.tags = nil
	}
	return &live[entryInfo]{o, v}, nil
}

// role returns the name of the role whose session the caller is, or "". A session's ARN leaves out the role's path.
func (c Caller) role() string {
	_, session, _ := strings.Cut(c.ARN, ":assumed-role/")
	name, _, _ := strings.Cut(session, "/")
	return name
}

// rolePrefix is how the ARNs of the roles in a session's account begin.
func (c Caller) rolePrefix() string {
	account, _, _ := strings.Cut(c.ARN, ":assumed-role/")
	return strings.Replace(account, ":sts:", ":iam:", 1) + ":role/"
}

// is reports whether the caller is a principal.
func (c Caller) is(principal string) bool {
	if c.role() == "" {
		return c.ARN == principal
	}
	return strings.HasPrefix(principal, c.rolePrefix()) && strings.HasSuffix(principal, "/"+c.role())
}

// AdminSince returns when the caller's access entry got the admin policy, or the zero time if it has none.
func (s *State) AdminSince() time.Time {
	for _, l := range s.children.entries {
		if i := slices.IndexFunc(l.v.policies, isAdminPolicy); i >= 0 && s.caller.is(l.id) {
			return deref(cmp.Or(l.v.policies[i].ModifiedAt, l.v.policies[i].AssociatedAt))
		}
	}
	return time.Time{}
}

// wantedAccess adds up the admins and the teams' members, by principal.
func (p *planner) wantedAccess() map[string]Access {
	wanted := map[string]Access{}
	for i, admin := range p.b.Cluster.Admins {
		wanted[admin] = Access{Principal: admin, Admin: true, Position: p.b.Position(in("admins", strconv.Itoa(i))...)}
	}
	for _, a := range p.spec.Access {
		if earlier, found := wanted[a.Principal]; found {
			a.Admin = a.Admin || earlier.Admin
			a.Groups = slices.Concat(earlier.Groups, a.Groups)
			a.Position = earlier.Position
		}
		a.Groups = sortedSet(a.Groups)
		wanted[a.Principal] = a
	}
	return wanted
}

func (p *planner) callerIsAdmin() bool {
	for principal, a := range p.wantedAccess() {
		if a.Admin && p.caller.is(principal) {
			return true
		}
	}
	return false
}

func (p *planner) planAccess(ctx context.Context) {
	c, wanted := p.b.Cluster, p.wantedAccess()
	p.checkAdmins(ctx)
	var admins, others []*graph.Step
	for _, principal := range slices.Sorted(maps.Keys(wanted)) {
		step := p.planEntry(wanted[principal], standard, slices.Contains(c.Admins, principal))
		if wanted[principal].Admin {
			admins = append(admins, step)
			p.graph.Step(APIStep()).Need(step.ID, "it grants access")
		} else {
			others = append(others, step)
		}
	}
	for _, step := range others {
		if l := byID(p.children.entries, p.id(step.ID.Key)); l != nil && l.v.admin() {
			needAll(step, admins, "grants come before revocations")
		}
	}
	if !c.AllowLockout {
		p.checkLockout(wanted)
	}
	if c.Managed() {
		p.planIdentityProvider()
	}
}

func (p *planner) checkLockout(wanted map[string]Access) {
	const fix = "keep it, or set cluster.allowLockout"
	remain := slices.ContainsFunc(slices.Collect(maps.Values(wanted)), func(a Access) bool { return a.Admin })
	var lost []string
	for _, l := range p.children.entries {
		want, stays := wanted[l.id]
		switch {
		case !p.owns(l.tags) && !p.isUnlistedCreator(l.id) && (!stays || !p.spec.Adopt):
			remain = remain || l.v.admin()
		case p.caller.is(l.id) && (!stays || l.v.admin() && !want.Admin):
			p.fail(diag.Conflict, in("admins"), "have another admin run this, "+fix, "this would take away the access of %s, which is running it", l.id)
		case l.v.admin() && !want.Admin && !strings.Contains(l.id, "-"+scope(p.b)):
			lost = append(lost, l.id)
		}
	}
	// An existing cluster may have admins in aws-auth, which cannot be seen from here.
	if !remain && len(lost) > 0 && p.b.Cluster.Managed() {
		p.fail(diag.Conflict, in("admins"), fix, "this would remove the last admin: %s", show(lost))
	}
}

func entryKey(principal string) string {
	_, name, _ := strings.Cut(principal, ":iam::")
	return "access/" + name
}

// planEntry makes an access entry. One for nodes has groups that EKS fills in, and takes no policies.
func (p *planner) planEntry(a Access, entryType string, ofCluster bool) *graph.Step {
	if !p.hasAccessEntries() && !p.b.Cluster.Managed() {
		p.failFor("", diag.Conflict, a.Position, "switch it to API_AND_CONFIG_MAP, which keeps the aws-auth mappings",
			"cluster %s takes no access entries: its authentication mode is CONFIG_MAP", p.b.Name)
	}
	r := resource[entryInfo]{
		key: entryKey(a.Principal), what: "the access entry of " + a.Principal, brief: anEntry, at: a.Position, adoptable: true,
		inherited: p.isUnlistedCreator(a.Principal),
		fields:    slices.Concat(addedIf("admin", a.Admin), changedItems("groups", nil, a.Groups)),
		observed:  byID(p.children.entries, a.Principal), find: withName(p.findEntry, a.Principal),
		usable: func(l *live[entryInfo]) bool {
			return l.v.admin() || !a.Admin && orElse(l.v.Type, standard) == entryType &&
				!slices.ContainsFunc(a.Groups, func(g string) bool { return !slices.Contains(l.v.KubernetesGroups, g) })
		},
		create: func(ctx context.Context, t tags) error {
			return errOf(p.eks.CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{
				ClusterName: &p.b.Name, PrincipalArn: &a.Principal, Type: &entryType, KubernetesGroups: a.Groups, Tags: t,
			}))
		},
	}
	if ofCluster {
		r.tags = tags{tagClusterAccess: "true"}
	}
	if entryType != standard {
		r.fields = added("type", entryType)
	}
	r.compare = func(l *live[entryInfo]) (edits []edit, _ error) {
		v := l.v
		if r.observed != nil && deref(v.CreatedAt).Equal(deref(r.observed.v.CreatedAt)) && p.outlivedRole(v) {
			edits = l.replaceIf(changed("role", "one that was deleted", "its successor"), r.create, p.tagsFor(r.key, r.tags))
			v.policies, v.KubernetesGroups = nil, a.Groups
		}
		if entryType == standard {
			edits = append(edits, p.compareEntry(v, a)...)
		}
		return edits, nil
	}
	step := decide(p, r)
	step.Effects = entryEffects(a.Principal, step.Changes)
	if entryType != standard {
		step.Group = plan.GroupNodes
	}
	step.Need(ClusterStep(), "it is in the cluster")
	return step
}

// outlivedRole reports whether an entry was made for a role of ours that has since been deleted.
// EKS goes by the role's id, so such an entry does not let in a new role with the same ARN.
func (p *planner) outlivedRole(v entryInfo) bool {
	arn := deref(v.PrincipalArn)
	if !strings.Contains(arn, "-"+scope(p.b)) {
		return false
	}
	role := byID(p.roles, arn)
	return role == nil || deref(role.v.CreateDate).Truncate(time.Second).After(deref(v.CreatedAt))
}

func (p *planner) compareEntry(v entryInfo, a Access) (edits []edit) {
	if a.Admin {
		edits = editIf(edits, changed("admin", v.admin(), true), request(p.eks.AssociateAccessPolicy, eks.AssociateAccessPolicyInput{
			ClusterName: &p.b.Name, PrincipalArn: &a.Principal, PolicyArn: new(arnOf(p.b, "eks", "", "aws", adminPolicy)),
			AccessScope: &ekstypes.AccessScope{Type: ekstypes.AccessScopeTypeCluster},
		}))
	}
	edits = editIf(edits, changedItems("groups", v.KubernetesGroups, a.Groups), request(p.eks.UpdateAccessEntry, eks.UpdateAccessEntryInput{
		ClusterName: &p.b.Name, PrincipalArn: &a.Principal, KubernetesGroups: append([]string{}, a.Groups...), Username: v.Username,
	}))
	for _, policy := range v.policies {
		if !a.Admin || !strings.HasSuffix(*policy.PolicyArn, adminPolicy) {
			input := eks.DisassociateAccessPolicyInput{ClusterName: &p.b.Name, PrincipalArn: &a.Principal, PolicyArn: policy.PolicyArn}
			edits = editIf(edits, changed("policies", *policy.PolicyArn, ""), unlessGone(request(p.eks.DisassociateAccessPolicy, input)))
		}
	}
	return edits
}

type identityProviderInfo = ekstypes.OidcIdentityProviderConfig

// findIdentityProvider returns the cluster's external OIDC provider. EKS allows only one.
func (s *State) findIdentityProvider(ctx context.Context) (*live[identityProviderInfo], error) {
	listed, err := s.eks.ListIdentityProviderConfigs(ctx, &eks.ListIdentityProviderConfigsInput{ClusterName: &s.b.Name})
	if err != nil || len(listed.IdentityProviderConfigs) == 0 {
		return nil, err
	}
	config := &listed.IdentityProviderConfigs[0]
	out, err := s.eks.DescribeIdentityProviderConfig(ctx, &eks.DescribeIdentityProviderConfigInput{ClusterName: &s.b.Name, IdentityProviderConfig: config})
	if err != nil {
		return nil, ignoreMissing(err)
	}
	v := *out.IdentityProviderConfig.Oidc
	remove := request(s.eks.DisassociateIdentityProviderConfig, eks.DisassociateIdentityProviderConfigInput{ClusterName: &s.b.Name, IdentityProviderConfig: config})
	o := s.eksObject(typeIdentityProvider, *config.Name, v.IdentityProviderConfigArn, v.Tags, deleteAndWait(remove, s.findIdentityProvider))
	o.inCluster = true
	o.deleting = v.Status == ekstypes.ConfigStatusDeleting
	return &live[identityProviderInfo]{o, v}, nil
}

func (p *planner) planIdentityProvider() {
	const key = "sign-in"
	want := p.b.Cluster.OIDC
	if want.IssuerURL == "" {
		return
	}
	want.UsernameClaim = cmp.Or(want.UsernameClaim, "sub")
	create := func(ctx context.Context, t tags) error {
		return errOf(p.eks.AssociateIdentityProviderConfig(ctx, &eks.AssociateIdentityProviderConfigInput{
			ClusterName: &p.b.Name, Tags: t, Oidc: &ekstypes.OidcIdentityProviderConfigRequest{
				IdentityProviderConfigName: new("slipway"), IssuerUrl: &want.IssuerURL, ClientId: &want.ClientID,
				UsernameClaim: &want.UsernameClaim, UsernamePrefix: optional(want.UsernamePrefix),
				GroupsClaim: optional(want.GroupsClaim), GroupsPrefix: optional(want.GroupsPrefix), RequiredClaims: want.RequiredClaims,
			},
		}))
	}
	step := decide(p, resource[identityProviderInfo]{
		key: key, what: "the external OIDC provider", at: p.b.Position(in("oidc")...), fields: documentChanges("oidc", "", compactJSON(want), false),
		observed: p.children.identityProvider, find: p.findIdentityProvider, create: create, adoptable: true, limit: eksLimit,
		compare: func(l *live[identityProviderInfo]) ([]edit, error) {
			has := blueprint.OIDC{
				IssuerURL: deref(l.v.IssuerUrl), ClientID: deref(l.v.ClientId),
				UsernameClaim: cmp.Or(deref(l.v.UsernameClaim), "sub"), UsernamePrefix: deref(l.v.UsernamePrefix),
				GroupsClaim: deref(l.v.GroupsClaim), GroupsPrefix: deref(l.v.GroupsPrefix), RequiredClaims: l.v.RequiredClaims,
			}
			// It cannot be edited, and there is no room for a successor.
			return l.replaceIf(documentChanges("oidc", compactJSON(has), compactJSON(want), false), create, p.tagsFor(key, nil)), nil
		},
		busy: func(v identityProviderInfo) (string, error) {
			return waitIf(v.Status != ekstypes.ConfigStatusActive, "EKS is associating the provider"), nil
		},
	})
	step.Effects = slices.Concat(
		effectIf(step.Basis.Recreates, "everyone who signs in through %s loses access until the new provider is there", deref(deref(p.children.identityProvider).v.IssuerUrl)),
		effectIf(touches(step.Changes, "oidc.issuerUrl"), "everyone who signs in through %s gains the access that RBAC gives them", want.IssuerURL))
	step.Need(ClusterStep(), "it is in the cluster")
	p.graph.Step(APIStep()).Need(step.ID, "the API server restarts for it")
}

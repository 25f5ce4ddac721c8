package blueprint

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Team is a group of people, and the namespaces that they work in.
type Team struct {
	// Enabled false switches off what a base file enabled.
	Enabled *bool `json:"enabled,omitempty"`
	// Admin makes this a platform team, whose members administer the whole cluster.
	Admin bool `json:"admin,omitempty"`
	// Namespaces are made if need be, get the team's quota and policies, and outlive the team.
	Namespaces []string `json:"namespaces,omitempty"`
	// SharedNamespaces are others that the members may work in. They get none of the team's quota and policies.
	SharedNamespaces []string `json:"sharedNamespaces,omitempty"`
	// Members are who may do what.
	Members []Member `json:"members,omitempty"`
	// Rules grant more to the members whose role is edit or admin, such as the use of a custom resource.
	Rules []Rule `json:"rules,omitempty"`
	// Labels are set on each of the team's namespaces.
	Labels map[string]string `json:"labels,omitempty"`
	// Quota is the most that each of the team's namespaces may use, by resource name, such as requests.cpu.
	Quota map[string]string `json:"quota,omitempty"`
	// Limits apply to each container.
	Limits Limits `json:"limits,omitzero"`
	// PodSecurity is the Pod Security Standard to enforce: privileged, baseline (the default) or restricted.
	PodSecurity string `json:"podSecurity,omitempty"`
	// NetworkPolicy says who may connect to the team's pods.
	NetworkPolicy NetworkPolicy `json:"networkPolicy,omitzero"`
	// Manifests are files and folders of objects for the team's namespaces. One that names none goes to the first.
	Manifests []string `json:"manifests,omitempty"`
	// Identity is a service account with an IAM role, in the team's first namespace. Its name defaults to the team's.
	Identity *Identity `json:"identity,omitempty"`
	// Project is an Argo CD project, named after the team, that deploys only to the team's namespaces.
	Project *Project `json:"project,omitempty"`
}

func (t Team) reach() []string { return slices.Concat(t.Namespaces, t.SharedNamespaces) }

// Member is an IAM principal or a Kubernetes group.
type Member struct {
	// Principal is the ARN of an IAM role or user. It gets an access entry.
	Principal string `json:"principal,omitempty"`
	// Group is a Kubernetes group, such as one from an OIDC provider.
	Group string `json:"group,omitempty"`
	// Role is view (the default), edit or admin: Kubernetes' cluster roles of those names.
	Role string `json:"role,omitempty"`
	// Namespaces narrows the role to some of the team's namespaces.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Rule is an RBAC rule.
type Rule struct {
	// APIGroups are the resources' groups. The default is the core group.
	APIGroups []string `json:"apiGroups,omitempty"`
	// Resources are plural names, such as certificates.
	Resources []string `json:"resources"`
	// Verbs are what may be done, such as get and create.
	Verbs []string `json:"verbs"`
}

// Limits is a limit range for containers. Each field holds quantities by resource name, such as cpu.
type Limits struct {
	// DefaultRequest is the request of a container that states none.
	DefaultRequest map[string]string `json:"defaultRequest,omitempty"`
	// Default is the limit of a container that states none.
	Default map[string]string `json:"default,omitempty"`
	// Min is the least that a container may request.
	Min map[string]string `json:"min,omitempty"`
	// Max is the highest limit that a container may have.
	Max map[string]string `json:"max,omitempty"`
}

// NetworkPolicy limits connections to a team's pods. Those from its pods are left open.
type NetworkPolicy struct {
	// DefaultDeny refuses connections from outside the team's own namespaces.
	DefaultDeny bool `json:"defaultDeny,omitempty"`
	// FromNamespaces may connect all the same, such as an ingress controller's.
	FromNamespaces []string `json:"fromNamespaces,omitempty"`
	// FromCIDRs may connect all the same, such as the subnets of a load balancer.
	FromCIDRs []string `json:"fromCidrs,omitempty"`
}

// Project is a team's Argo CD project.
type Project struct {
	// Repositories are the URLs, or patterns of them, that the project may deploy from.
	Repositories []string `json:"repositories"`
}

// The names of a team's releases and Kubernetes groups are built on its name, and must fit their limits.
const maxTeamName = 35

var principalARN = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:(role|user)/\S+$`)

func (v *validator) team(path []string, t Team) {
	v.name(path, path[1], maxTeamName)
	v.teamNamespaces(path, t)
	for i, m := range t.Members {
		v.member(under(path, "members", strconv.Itoa(i)), t, m)
	}
	for i, rule := range t.Rules {
		if len(rule.Resources) == 0 || len(rule.Verbs) == 0 {
			v.fail(under(path, "rules", strconv.Itoa(i)), "grants nothing", "give it resources and verbs")
		}
	}
	v.labels(under(path, "labels"), t.Labels)
	v.quantities(under(path, "quota"), t.Quota)
	for field, limits := range t.Limits.byField() {
		v.quantities(under(path, "limits", field), limits)
	}
	v.oneOf(under(path, "podSecurity"), t.PodSecurity, "privileged", "baseline", "restricted")
	v.networkPolicy(under(path, "networkPolicy"), t.NetworkPolicy)
	if t.Project != nil && len(t.Project.Repositories) == 0 {
		v.fail(under(path, "project"), "can deploy from nowhere", "list the team's Git or chart repositories under repositories")
	}
	if t.Identity != nil && len(validation.IsDNS1123Subdomain(t.Identity.ServiceAccount)) > 0 && t.Identity.ServiceAccount != "" {
		v.fail(under(path, "identity", "serviceAccount"), "is not a valid name", "use lower-case letters, digits and inner hyphens")
	}
}

// byField returns the fields that are set, by their names.
func (l Limits) byField() map[string]map[string]string {
	set := map[string]map[string]string{}
	for field, limits := range map[string]map[string]string{"defaultRequest": l.DefaultRequest, "default": l.Default, "min": l.Min, "max": l.Max} {
		if len(limits) > 0 {
			set[field] = limits
		}
	}
	return set
}

func (v *validator) teamNamespaces(path []string, t Team) {
	seen := map[string]bool{}
	for i, name := range t.reach() {
		at := under(path, "namespaces", strconv.Itoa(i))
		if i >= len(t.Namespaces) {
			at = under(path, "sharedNamespaces", strconv.Itoa(i-len(t.Namespaces)))
		} else if strings.HasPrefix(name, "kube-") {
			v.fail(at, "is Kubernetes' own namespace "+name, "list it under sharedNamespaces, which get no quota or policy")
		}
		v.name(at, name, validation.DNS1123LabelMaxLength)
		if name == "" || seen[name] {
			v.fail(at, "is empty, or listed twice", "remove it")
		}
		seen[name] = true
	}
	if !t.Admin && len(seen) == 0 {
		v.fail(path, "has no namespace", "add namespaces, or admin: true for a platform team")
		return
	}
	needOwn := map[string]bool{
		"labels": len(t.Labels) > 0, "quota": len(t.Quota) > 0, "limits": len(t.Limits.byField()) > 0, "podSecurity": t.PodSecurity != "",
		"networkPolicy": t.NetworkPolicy.DefaultDeny, "manifests": len(t.Manifests) > 0, "identity": t.Identity != nil, "project": t.Project != nil,
	}
	for field, set := range needOwn {
		if set && len(t.Namespaces) == 0 {
			v.fail(under(path, field), "applies to the team's own namespaces, and it has none", "add namespaces, or remove it")
		}
	}
	if t.Admin && len(t.Rules) > 0 {
		v.fail(under(path, "rules"), "adds nothing to a platform team", "remove it")
	}
}

func (v *validator) member(path []string, t Team, m Member) {
	switch {
	case (m.Principal == "") == (m.Group == ""):
		v.fail(path, "needs exactly one of principal and group", "give an IAM role's or user's ARN as principal, or a Kubernetes group as group")
	case m.Principal != "" && v.b.Cluster.KubeContext != "":
		v.fail(under(path, "principal"), "needs an access entry, and a kubeContext blueprint makes no AWS call", "use group, or existing: true with the cluster's region")
	case m.Principal != "" && !principalARN.MatchString(m.Principal):
		v.fail(under(path, "principal"), "is not the ARN of an IAM role or user", "write arn:aws:iam::ACCOUNT:role/NAME, with the role's path if it has one")
	case t.Admin && strings.HasPrefix(m.Group, "system:"):
		v.fail(under(path, "group"), "would give the whole cluster to one of Kubernetes' built-in groups", "name a group of your own")
	}
	v.oneOf(under(path, "role"), m.Role, "view", "edit", "admin")
	if t.Admin && (m.Role != "" && m.Role != "admin" || len(m.Namespaces) > 0) {
		v.fail(path, "is in a platform team, whose members all administer the whole cluster", "remove role and namespaces, or move the member to another team")
	}
	for i, name := range m.Namespaces {
		if !slices.Contains(t.reach(), name) {
			v.fail(under(path, "namespaces", strconv.Itoa(i)), "is not one of the team's namespaces", "add "+name+" to the team's namespaces or sharedNamespaces")
		}
	}
}

func (v *validator) networkPolicy(path []string, p NetworkPolicy) {
	if !p.DefaultDeny && len(p.FromNamespaces)+len(p.FromCIDRs) > 0 {
		v.fail(path, "lets in what nothing keeps out", "add defaultDeny: true")
	}
	for i, name := range p.FromNamespaces {
		v.name(under(path, "fromNamespaces", strconv.Itoa(i)), name, validation.DNS1123LabelMaxLength)
	}
	for i, cidr := range p.FromCIDRs {
		if prefix, err := netip.ParsePrefix(cidr); err != nil || prefix != prefix.Masked() {
			v.fail(under(path, "fromCidrs", strconv.Itoa(i)), "is not an address range", "write one such as 10.0.0.0/20")
		}
	}
}

func (v *validator) quantities(path []string, quantities map[string]string) {
	for name, text := range quantities {
		if q, err := resource.ParseQuantity(text); err != nil || q.Sign() < 0 {
			v.fail(under(path, name), "cannot be "+strconv.Quote(text), "write a quantity such as 20, 500m or 64Gi")
		}
	}
}

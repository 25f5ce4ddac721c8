package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// unsafeManifests finds what a team's manifests would grant. They are applied with an admin's rights,
// so Kubernetes does not keep them from granting more than the team has.
func (r *run) unsafeManifests(ctx context.Context, t team, reserved map[string]reservation) diag.Findings {
	i := slices.IndexFunc(r.Result.Units, func(u *render.Unit) bool { return u.Addon == resolve.TeamAddon(t.name) && len(u.Confined) > 0 })
	if i < 0 {
		return nil
	}
	u := r.Result.Units[i]
	var findings diag.Findings
	for _, o := range u.All() {
		// A reserved namespace that the team owns is reported once, and not for each object.
		held, isReserved := reserved[o.Namespace]
		if isReserved && slices.Contains(t.SharedNamespaces, o.Namespace) {
			findings = append(findings, about(u, o, diag.UnsafeGrant, " is in a namespace that %s", held.why).
				WithFix("move it to one of the team's own namespaces, or to the manifests of an add-on").For(cmp.Or(held.addon, u.Addon)))
		}
		switch {
		case o.Is(rbacv1.GroupName, "Role"):
			if right := unsafeRightOf(o.Data); right != "" {
				findings = append(findings, about(u, o, diag.UnsafeGrant, " lets its holders %s", right).WithFix(narrowerRule))
			}
		case o.Is(rbacv1.GroupName, "RoleBinding"):
			findings = slices.Concat(findings, openSubjects(u, o), r.unsafeRoleRef(ctx, u, o))
		}
	}
	return findings
}

func openSubjects(u *render.Unit, binding *chart.Object) diag.Findings {
	var findings diag.Findings
	for _, subject := range kube.Items(binding.Data, "subjects") {
		kind, name := kube.Text(subject, "kind"), kube.Text(subject, "name")
		if kind == rbacv1.GroupKind && builtInGroup(name) || kind == rbacv1.UserKind && name == "system:anonymous" {
			findings = append(findings, about(u, binding, diag.UnsafeGrant, " gives its role to %s, which Kubernetes fills from outside the team", name).
				WithFix("name a group, user or service account of your own"))
		}
	}
	return findings
}

// unsafeRoleRef judges the role that a binding names, wherever that comes from.
func (r *run) unsafeRoleRef(ctx context.Context, u *render.Unit, binding *chart.Object) diag.Findings {
	ref := kube.Ref{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kube.Text(binding.Data, "roleRef", "kind"), Name: kube.Text(binding.Data, "roleRef", "name")}
	refuse := func(format string, args ...any) diag.Findings {
		return diag.Findings{about(u, binding, diag.UnsafeGrant, " binds the %s %s, %s", ref.Kind, ref.Name, fmt.Sprintf(format, args...)).
			WithFix("bind view, edit or admin, or a Role with only the rights that are needed")}
	}
	switch {
	case ref.Kind == "Role":
		ref.Namespace = binding.Namespace
	case ref.Kind != "ClusterRole" || slices.Contains([]string{"view", "edit", "admin"}, ref.Name):
		return nil
	case ref.Name == "cluster-admin":
		return refuse("which lets its holders delete the quota, and change or delete the namespace")
	case strings.HasPrefix(ref.Name, "system:") || strings.HasPrefix(ref.Name, "eks:"):
		return refuse("which is for the cluster's own components")
	}
	role, err := r.role(ctx, u, ref)
	if err != nil {
		return refuse("whose rights are unknown: %v", err)
	}
	if right := unsafeRightOf(role); right != "" {
		return refuse("which lets its holders %s", right)
	}
	return nil
}

// role returns a role as an add-on renders it, or else as the cluster has it. One of the unit's own is judged by itself, and is nil here.
func (r *run) role(ctx context.Context, own *render.Unit, ref kube.Ref) (map[string]any, error) {
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			switch {
			case o.Ref != ref:
			case u == own:
				return nil, nil
			default:
				return o.Data, nil
			}
		}
	}
	if r.Live == nil || r.Live.Cluster == nil {
		return nil, nil
	}
	return r.Live.Cluster.Get(ctx, ref)
}

package cluster

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/eks-slipway/slipway/internal/kube"
)

const rbacGroup = rbacv1.GroupName

func isBinding(ref kube.Ref) bool {
	return ref.Group() == rbacGroup && strings.HasSuffix(ref.Kind, "Binding")
}

// accessEffects says who gains and who loses access when an object goes from one state to another. Either may be nil.
func accessEffects(ref kube.Ref, before, after map[string]any) []string {
	edited := before != nil && after != nil
	switch {
	case isBinding(ref):
		// That a chart's own service accounts come and go with it is no news, unless they can do anything.
		was, is := grants(ref, before, edited), grants(ref, after, edited)
		return slices.Concat(wordGrants("gains", is, was), wordGrants("loses", was, is))
	case ref.Group() == rbacGroup && edited && after["aggregationRule"] == nil:
		return slices.Concat(wordRules(ref, "gain", after, before), wordRules(ref, "lose", before, after))
	}
	return nil
}

type grant struct{ who, what string }

func grants(ref kube.Ref, binding map[string]any, withServiceAccounts bool) []grant {
	role, scope := kube.Text(binding, "roleRef", "name"), "the whole cluster"
	if ref.Kind == "RoleBinding" {
		scope = "the namespace " + ref.Namespace
	}
	var all []grant
	for _, subject := range kube.Items(binding, "subjects") {
		who := kube.Ref{Kind: kube.Text(subject, "kind"), Namespace: kube.Text(subject, "namespace"), Name: kube.Text(subject, "name")}
		if who.Kind != rbacv1.ServiceAccountKind || withServiceAccounts || role == "cluster-admin" {
			all = append(all, grant{who.String(), "the role " + role + " in " + scope})
		}
	}
	return all
}

func wordGrants(verb string, these, except []grant) []string {
	var effects []string
	for _, g := range these {
		if !slices.Contains(except, g) {
			effects = append(effects, g.who+" "+verb+" "+g.what)
		}
	}
	return effects
}

// shownRights is how many an effect names. The step's changes have them all.
const shownRights = 3

// wordRules names what one role allows and another does not.
func wordRules(ref kube.Ref, verb string, role, other map[string]any) []string {
	_, beyond := validation.Covers(rulesOf(other), rulesOf(role))
	var rights []string
	for _, rule := range beyond {
		rights = append(rights, strings.Join(slices.Concat(rule.Verbs, rule.Resources, rule.ResourceNames, rule.NonResourceURLs), " "))
	}
	if len(rights) > shownRights {
		rights = append(rights[:shownRights], fmt.Sprintf("and %d more", len(rights)-shownRights))
	}
	if len(rights) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the holders of %s %s access: %s", ref, verb, strings.Join(rights, ", "))}
}

func rulesOf(role map[string]any) []rbacv1.PolicyRule {
	var typed rbacv1.ClusterRole
	// The checks report a role that is malformed.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"rules": role["rules"]}, &typed)
	return typed.Rules
}

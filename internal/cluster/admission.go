package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	psa "k8s.io/pod-security-admission/api"

	"github.com/eks-slipway/slipway/internal/kube"
)

// LevelEffects says what it means that a namespace enforces another Pod Security level. A level is empty where there is no label.
func LevelEffects(namespace, from, to string) []string {
	// A level that cannot be read is enforced as restricted, which is also what ParseLevel returns for it.
	before, _ := psa.ParseLevel(cmp.Or(from, string(psa.LevelPrivileged)))
	after, _ := psa.ParseLevel(cmp.Or(to, string(psa.LevelPrivileged)))
	switch order := psa.CompareLevels(after, before); {
	case order > 0:
		return []string{fmt.Sprintf("the namespace %s refuses pods below the Pod Security level %s: any that run now are not replaced when they end", namespace, after)}
	case order < 0:
		return []string{fmt.Sprintf("the namespace %s admits %s pods, where it demanded %s ones", namespace, after, before)}
	}
	return nil
}

func namespaceEffects(e Edit) []string {
	to, stated := kube.LabelsOf(e.Data)[psa.EnforceLevelLabel]
	dropped := slices.ContainsFunc(e.Differences, func(d kube.Difference) bool { return strings.Contains(d.Field, psa.EnforceLevelLabel) })
	if !stated && !dropped {
		return nil
	}
	return LevelEffects(e.Name, kube.LabelsOf(e.Live)[psa.EnforceLevelLabel], to)
}

// quotaEffects names the limits that a quota lowers to less than is in use.
func quotaEffects(e Edit) []string {
	var effects []string
	hard := kube.Map(e.Data, "spec", "hard")
	for _, name := range slices.Sorted(maps.Keys(hard)) {
		limit, used := quantity(hard[name]), quantity(kube.Field(e.Live, "status", "used", name))
		before := kube.Field(e.Live, "spec", "hard", name)
		if limit.Cmp(used) < 0 && (before == nil || limit.Cmp(quantity(before)) < 0) {
			effects = append(effects, fmt.Sprintf("the namespace %s uses %s of %s and may have %s, so what ends there is not replaced", e.Namespace, &used, name, &limit))
		}
	}
	return effects
}

// quantity returns zero for what is none, which the checks report.
func quantity(value any) resource.Quantity {
	q, _ := resource.ParseQuantity(fmt.Sprint(value))
	return q
}

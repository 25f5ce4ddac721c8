package gitops

import (
	"bytes"
	"context"
	"maps"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// maxTrials bounds the renders that are spent on finding which nulls a chart's output depends on.
const maxTrials = 12

// forHelm3 returns the values with which Argo CD's Helm 3 gives a unit's objects. Helm 4 drops a chart's null defaults,
// and Helm 3 does so only where the values repeat them. needed repeats those under the top keys that the chart's output depends on.
// all repeats every one, and is nil if the output depends on none.
func forHelm3(ctx context.Context, u *render.Unit) (needed, all map[string]any) {
	nulls := droppedNulls(u.Enabled, u.Coalesced)
	if len(nulls) == 0 || rendersAlikeWith(ctx, u, nulls) {
		return u.Values.Map, nil
	}
	repeated := neededNulls(nulls, func(kept map[string]any) bool { return rendersAlikeWith(ctx, u, kept) })
	return loader.MergeMaps(repeated, u.Values.Map), loader.MergeMaps(nulls, u.Values.Map)
}

// neededNulls halves groups of top keys until it has those that are not harmless. What it has no trials left for counts as needed.
func neededNulls(nulls map[string]any, harmless func(kept map[string]any) bool) map[string]any {
	var single, nested []string
	for _, key := range slices.Sorted(maps.Keys(nulls)) {
		if nulls[key] == nil {
			single = append(single, key)
		} else {
			nested = append(nested, key)
		}
	}
	// A null seldom shows unless it is in a map that a template prints or tests.
	groups := slices.DeleteFunc([][]string{single, nested}, func(group []string) bool { return len(group) == 0 })
	needed, kept := maps.Clone(nulls), map[string]any{}
	for trial := 0; trial < maxTrials && len(groups) > 0; trial++ {
		group := groups[0]
		groups = groups[1:]
		more := maps.Clone(kept)
		for _, key := range group {
			more[key] = nulls[key]
		}
		if len(more) < len(nulls) && harmless(more) {
			kept = more
			maps.DeleteFunc(needed, func(key string, _ any) bool { return slices.Contains(group, key) })
		} else if half := len(group) / 2; half > 0 {
			groups = append(groups, group[:half], group[half:])
		}
	}
	return needed
}

// rendersAlikeWith reports whether a unit's objects stay the same if its templates see some nulls, as they would under Helm 3.
func rendersAlikeWith(ctx context.Context, u *render.Unit, nulls map[string]any) bool {
	// Helm 4 keeps a null that is repeated, unless it is a top key of the chart's.
	in, bare := u.Input, *u.Input.Chart.Chart
	bare.Values = maps.Clone(bare.Values)
	maps.DeleteFunc(bare.Values, func(_ string, value any) bool { return value == nil })
	in.Chart, in.Values, in.Unchecked = &chart.Chart{Chart: &bare}, loader.MergeMaps(nulls, u.Values.Map), true
	kept, err := chart.Parser{}.Render(ctx, in, nil)
	return err == nil && slices.EqualFunc(kept.All(), u.All(), func(a, b *chart.Object) bool { return bytes.Equal(a.JSON, b.JSON) })
}

// sealApplication is seal for Argo CD. The digest is that of the Application with all of its chart's nulls,
// so that an Application which was given them all counts as the same.
func (i *Item) sealApplication(application Object) {
	if i.allNulls == nil {
		i.seal(application)
		return
	}
	whole := runtime.DeepCopyJSON(application)
	kube.Map(whole, "spec", "source", "helm")["values"] = valuesText(i.allNulls)
	i.seal(whole)
	annotate(application, DigestAnnotation, i.Digest())
	i.Objects, i.equivalent = []Object{application}, whole
}

// ObjectsBeside returns the objects to compare with the item's live Application, HelmRelease or Kustomization.
// They are the item's own, unless the live one differs only in nulls that have no effect.
func (i *Item) ObjectsBeside(live Object) []Object {
	if i.equivalent != nil && live != nil && len(kube.Lacks(live, i.equivalent)) == 0 {
		return []Object{i.equivalent}
	}
	return i.Objects
}

// droppedNulls returns the null defaults of a chart and its subcharts that the templates did not see.
func droppedNulls(c *helmchart.Chart, seen map[string]any) map[string]any {
	nulls := nullsOf(c.Values, seen)
	for _, sub := range c.Dependencies() {
		if own := droppedNulls(sub, kube.Map(seen, sub.Name())); len(own) > 0 {
			nulls = loader.MergeMaps(nulls, map[string]any{sub.Name(): own})
		}
	}
	return nulls
}

func nullsOf(defaults, seen map[string]any) map[string]any {
	nulls := map[string]any{}
	for key, value := range defaults {
		if _, kept := seen[key]; value == nil && !kept {
			nulls[key] = nil
		} else if below := kube.Map(seen, key); below != nil {
			if inner := nullsOf(kube.Map(defaults, key), below); len(inner) > 0 {
				nulls[key] = inner
			}
		}
	}
	return nulls
}

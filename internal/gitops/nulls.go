package gitops

import (
	"bytes"
	"context"
	"maps"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// forHelm3 returns the values with which Argo CD's Helm 3 gives a unit's objects. Helm 4 drops a chart's null defaults,
// and Helm 3 does so only where the values repeat them. They are repeated if the chart's output depends on that.
func forHelm3(ctx context.Context, u *render.Unit) map[string]any {
	nulls := droppedNulls(u.Enabled, u.Coalesced)
	if len(nulls) == 0 {
		return u.Values.Map
	}
	// Helm 4 in turn keeps a null that is repeated, unless it is a top key of the chart's, and so shows what Helm 3 would do without them.
	in, bare := u.Input, *u.Input.Chart.Chart
	bare.Values = maps.Clone(bare.Values)
	maps.DeleteFunc(bare.Values, func(_ string, value any) bool { return value == nil })
	in.Chart, in.Values, in.Unchecked = &chart.Chart{Chart: &bare}, loader.MergeMaps(nulls, u.Values.Map), true
	kept, err := chart.Parser{}.Render(ctx, in, nil)
	if err == nil && slices.EqualFunc(kept.All(), u.All(), func(a, b *chart.Object) bool { return bytes.Equal(a.JSON, b.JSON) }) {
		return u.Values.Map
	}
	return in.Values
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

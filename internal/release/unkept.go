package release

import (
	"context"
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Unkept returns, for each live Secret, the keys that another tool's render of a chart would generate anew.
func (r *Manager) Unkept(ctx context.Context, in Install) (map[kube.Ref][]string, error) {
	if !in.Repeatable.Random {
		return nil, nil
	}
	d := r.newDraft(in, &Earlier{})
	probe, shifted, err := d.probes(ctx, chart.Live{Cluster: d.snapshot})
	if err != nil {
		return nil, err
	}
	unkept := map[kube.Ref][]string{}
	for _, pair := range generated.Pairs(raw(probe), raw(shifted)) {
		ref := kube.RefOf(pair.Object)
		if !ref.Is("", "Secret") || find(probe.Objects, ref.ID()) == nil {
			continue
		}
		live, err := d.predecessor(ctx, ref)
		if err != nil {
			return nil, err
		}
		data, twin := kube.Map(kube.AsStored(pair.Object), "data"), kube.Map(kube.AsStored(pair.Twin), "data")
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if kube.Text(data, key) != kube.Text(twin, key) && kube.Text(live, "data", key) != "" {
				unkept[ref] = append(unkept[ref], key)
			}
		}
	}
	return unkept, nil
}

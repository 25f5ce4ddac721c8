package release

import (
	"cmp"
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/eks-slipway/slipway/internal/chart"
)

// rank is an object's place in Helm's order of kinds. Helm goes by the kind's name alone,
// and so would send a custom NetworkPolicy or Service before its CRD.
func rank(o *chart.Object) int {
	if i := slices.Index(releaseutil.InstallOrder, o.Kind); i >= 0 && !o.IsCustom() {
		return i
	}
	return len(releaseutil.InstallOrder)
}

// late reports whether an object is of a kind that Helm does not list. Those go last, after the webhooks.
func late(o *chart.Object) bool { return rank(o) == len(releaseutil.InstallOrder) }

// inBatches returns objects kind by kind, in the order that they are applied.
func inBatches(objects []*chart.Object) [][]*chart.Object {
	compare := func(a, b *chart.Object) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind))
	}
	var batches [][]*chart.Object
	for _, o := range slices.SortedStableFunc(slices.Values(objects), compare) {
		last := len(batches) - 1
		if last >= 0 && compare(batches[last][0], o) == 0 {
			batches[last] = append(batches[last], o)
		} else {
			batches = append(batches, []*chart.Object{o})
		}
	}
	return batches
}

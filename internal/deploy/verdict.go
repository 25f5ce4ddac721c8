package deploy

import (
	"encoding/json"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// verdict is where the cache notes that one state of a live CRD is as a chart wants it.
// Reading and comparing CRDs is otherwise most of a plan's time.
func (l *live) verdict(existing map[string]any) cache.Entry {
	return cache.Dir(l.session.options.CacheDir).Entry("verified", l.releases.Owner, kube.Text(existing, "metadata", "uid"))
}

// stamp names a state of a CRD from its metadata alone. The generation counts changes to the spec, and not to the status.
func stamp(o *chart.Object, existing map[string]any) string {
	metadata := kube.Map(existing, "metadata")
	// They were decoded from JSON.
	state, _ := json.Marshal([]any{metadata["generation"], metadata["labels"], metadata["annotations"], metadata["deletionTimestamp"], cache.Digest(o.JSON)})
	return cache.Digest(state)
}

// verified reports whether an object is a CRD that is served, and known to be as the chart wants it.
func (l *live) verified(o *chart.Object) bool {
	existing := l.crds[o.Name]
	if !o.IsCRD() || existing == nil {
		return false
	}
	noted, _ := l.verdict(existing).Get()
	_, served := l.client.KindOfCRD(o.Name)
	return served && string(noted) == stamp(o, existing)
}

// verify notes that a live object, if it is a CRD, has just been applied or found to be as the chart wants it.
func (l *live) verify(o *chart.Object, existing map[string]any) {
	if o.IsCRD() && kube.Field(existing, "metadata", "deletionTimestamp") == nil {
		l.verdict(existing).Put([]byte(stamp(o, existing)))
	}
}

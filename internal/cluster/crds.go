package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// WantedCRD returns an object of a crds/ folder as it is applied. It has a digest, since no record says what was last applied.
func (c *Client) WantedCRD(ctx context.Context, o *chart.Object, live map[string]any) (map[string]any, error) {
	want := o.Copy()
	kube.Ensure(want, "metadata", "labels")[kube.OwnerLabel] = c.Owner
	kube.Ensure(want, "metadata", "annotations")["slipway.dev/digest"] = cache.Digest(o.JSON)
	return want, c.Kube.Yield(ctx, want, live)
}

// ApplyCRDs applies CRDs that belong to no release, and waits until they are served.
type ApplyCRDs struct {
	graph.Limit
	Objects []*chart.Object
}

// Run implements Op.
func (op ApplyCRDs) Run(ctx context.Context, c *Client, report graph.Report) error {
	err := kube.All(ctx, op.Objects, func(ctx context.Context, o *chart.Object) error {
		if err := kube.Retry(ctx, report, func() error { return c.applyCRD(ctx, o) }); err != nil {
			return fmt.Errorf("apply %s: %w", o.Ref, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.Releases.Establish(ctx, op.Objects, report)
}

func (c *Client) applyCRD(ctx context.Context, o *chart.Object) error {
	live, err := c.Get(ctx, o)
	if err == nil && live != nil {
		err = c.Kube.TakeFields(ctx, live, release.FieldManager)
	}
	if err != nil {
		return err
	}
	want, err := c.WantedCRD(ctx, o, live)
	if err != nil {
		return err
	}
	applied, err := c.Kube.Apply(ctx, o.Ref, want, kube.Write{Manager: release.FieldManager, Quiet: true})
	if err == nil {
		c.Verify(o, applied)
	}
	return err
}

// Verified reports whether an object is a CRD that is served, and known to be as the chart wants it.
// Reading and comparing CRDs is otherwise most of a plan's time.
func (c *Client) Verified(o *chart.Object) bool {
	live := c.CRDs[o.Name]
	if !o.IsCRD() || live == nil {
		return false
	}
	noted, _ := c.verdict(live).Get()
	_, served := c.Kube.KindOfCRD(o.Name)
	return served && string(noted) == stamp(o, live)
}

// Verify notes in the cache that a live object, if it is a CRD, has just been applied or found to be as the chart wants it.
func (c *Client) Verify(o *chart.Object, live map[string]any) {
	if o.IsCRD() && !kube.Terminating(live) {
		c.verdict(live).Put([]byte(stamp(o, live)))
	}
}

func (c *Client) verdict(live map[string]any) cache.Entry {
	return cache.Dir(c.Source.CacheDir).Entry("verified", c.Owner, kube.UID(live))
}

// stamp names a state of a CRD from its metadata alone. The generation counts changes to the spec, and not to the status.
func stamp(o *chart.Object, live map[string]any) string {
	metadata := kube.Map(live, "metadata")
	// They were decoded from JSON.
	state, _ := json.Marshal([]any{metadata["generation"], metadata["labels"], metadata["annotations"], metadata["deletionTimestamp"], cache.Digest(o.JSON)})
	return cache.Digest(state)
}

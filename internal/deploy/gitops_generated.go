package deploy

import (
	"context"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/plan"
)

// placeholders numbers the way in which a render stands in for random values. Receipts of format 1 have none.
const placeholders = 2

// compareGenerated finds the changes that Argo CD would drop, because it is told to ignore the field that holds them.
// A checksum on a pod is then renewed by Slipway, and anything else gets a warning.
func (e *engine) compareGenerated(h *handing, d *decision) {
	h.next.Generated, h.next.Placeholders = map[string]string{}, placeholders
	// Digests of other placeholders all differ, and say nothing while the engine is given what it has.
	incomparable := h.was.Placeholders != placeholders && h.was.Digest == digestOfItem(h.Item)
	for _, field := range h.Generated {
		key := field.Object.ID() + gitops.Pointer(field.Path)
		h.next.Generated[key] = field.Inputs
		switch was := h.was.Generated[key]; {
		case was == "" || was == field.Inputs || incomparable:
		case field.Object.Group() == "apps" && len(field.Path) == 5 && slices.Equal(field.Path[:4], []string{"spec", "template", "metadata", "annotations"}):
			h.checksums = append(h.checksums, field)
			d.Changes = append(d.Changes, plan.Change{Object: field.Object.String(), Field: "pods", From: "with the old " + field.Path[4], To: "restarted"})
		default:
			e.fault(about(field.Object, h.Unit.Warningf(diag.GitOpsDiffers, "%s of %s has a generated part, so Argo CD leaves it as it is and this change does not reach it", strings.Join(field.Path, "."), field.Object.Ref).
				WithFix("set the generated value under values, list %s under gitops.direct, or delete the object to have it made anew", h.Unit.Key)))
		}
	}
}

// renewChecksums restarts the pods whose configuration the sync has just changed.
func (e *engine) renewChecksums(ctx context.Context, h *handing, report func(string)) error {
	var refs []kube.Ref
	for _, field := range h.checksums {
		patch := gitops.Object{}
		kube.Ensure(patch, field.Path[:4]...)[field.Path[4]] = field.Inputs
		if err := e.local.patch(ctx, field.Object.Ref, patch, report); err != nil {
			return err
		}
		refs = append(refs, field.Object.Ref)
	}
	if e.session.skipsWait(h.Unit) {
		return nil
	}
	return e.client.Wait(ctx, refs, kube.HealthOf, report)
}

// keys returns the Secrets and ConfigMaps in which Argo CD leaves generated values. objects are those that may name a claim.
func (h *holding) keys(objects []*chart.Object) release.Keys {
	keys := release.Keys{Objects: objects}
	_, keys.Release, _ = strings.Cut(h.Release, "/")
	for _, ref := range h.refs() {
		for field := range h.Generated {
			if (ref.Is("", "Secret") || ref.Is("", "ConfigMap")) && strings.HasPrefix(field, ref.ID()+"/") {
				keys.IDs = append(keys.IDs, ref.ID())
			}
		}
	}
	return keys
}

func (h *handing) keys() release.Keys {
	if h.Unit == nil {
		return release.Keys{}
	}
	return h.was.keys(h.Unit.Objects)
}

package release

import (
	"context"
	"reflect"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// lookedInVain stands for the digest of a render that failed.
const lookedInVain = "failed"

// Look renders a release as an upgrade that differs from one time to the next only in what lookup finds.
// The rendering is empty if that fails.
func (r *Manager) Look(ctx context.Context, in Install, earlier *Earlier) *chart.Rendering {
	in.Regenerate = false
	return r.newDraft(in, earlier).look(ctx)
}

func (d *Draft) look(ctx context.Context) *chart.Rendering {
	rendering, err := d.render(ctx, chart.Live{Cluster: d.cluster(), Upgrade: true, Revision: 2})
	if err != nil {
		return &chart.Rendering{Digest: lookedInVain, Looked: true}
	}
	return rendering
}

// looked returns the digest that Look gives once the draft is deployed, or "" for a chart that looks nothing up.
// Only the release's own objects are read again, so that what others have changed meanwhile shows in the next plan.
func (d *Draft) looked(ctx context.Context) string {
	checked := d.in.Repeatable
	if !d.Looked && !checked.Looked && (!checked.Random || !chart.Mentions(d.in.Input.Chart.Chart, "lookup")) {
		return ""
	}
	d.snapshot.Forget(slices.Concat(d.All(), d.earlier.Objects))
	after := *d
	after.earlier, after.in.Regenerate, after.in.Input = &Earlier{Objects: d.Objects}, false, d.checkedInput
	if rendering := after.look(ctx); rendering.Looked {
		return rendering.Digest
	}
	return ""
}

// rotated returns the deployed Secrets and ConfigMaps with the edits that the chart has taken over from the cluster.
func (d *Draft) rotated() []*chart.Object {
	var rotated []*chart.Object
	objects, _, _ := d.releases.Stored(d.earlier.Good)
	for _, old := range objects {
		next := find(d.Objects, old.ID())
		live := d.snapshot.Known(old.Ref)
		if next == nil || len(live) == 0 || !holdsValues(old.Ref) {
			continue
		}
		object, wanted := kube.AsStored(old.Copy()), kube.Map(kube.AsStored(next.Data), "data")
		for key := range kube.Map(object, "data") {
			if edited := kube.Field(live[0], "data", key); edited != nil && reflect.DeepEqual(edited, wanted[key]) {
				kube.Map(object, "data")[key] = edited
			}
		}
		changed := !reflect.DeepEqual(object, kube.AsStored(old.Copy()))
		if changed && d.rewrite(old, object) == nil {
			rotated = append(rotated, old)
		}
	}
	return rotated
}

// replaced returns objects with others in the place of those that have their names.
func replaced(objects, others []*chart.Object) []*chart.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if other := find(others, o.ID()); other != nil {
			objects[i] = other
		}
	}
	return objects
}

package release

import (
	"context"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// Draft is a release's next revision, rendered with the cluster's answers and with the values that the chart generated before.
type Draft struct {
	*chart.Rendering
	// Lasting are the generated values that the next revision must have again.
	Lasting []generated.Value

	releases *Manager
	in       Install
	earlier  *Earlier
	// checkedInput is the input before revealCRDs.
	checkedInput chart.Input
	snapshot     *chart.Snapshot
	landings     *generated.Landings
	// asRendered are the objects before any field was carried over from a predecessor.
	asRendered []map[string]any
	// unrestricted are the objects that hold random values when the chart finds none of its own in the cluster.
	unrestricted []generated.Pair
	generatedIn  []string
}

func (r *Manager) newDraft(in Install, earlier *Earlier) *Draft {
	return &Draft{releases: r, in: in, checkedInput: in.Input, earlier: earlier, snapshot: &chart.Snapshot{Cluster: in.Lookups}, landings: &generated.Landings{}}
}

// Draft renders a release's next revision. It never writes.
func (r *Manager) Draft(ctx context.Context, in Install, earlier *Earlier) (*Draft, error) {
	d := r.newDraft(in, earlier)
	live := chart.Live{Cluster: d.cluster(), Upgrade: earlier.Good != nil, Revision: in.History.Last().Number + 1, Now: time.Now(), Random: generated.Fresh()}
	if checked := in.Repeatable; live.Revision == 1 && !checked.Random && !checked.Looked && !checked.Dated {
		d.Rendering = checked
		return d, nil
	}
	if live.Upgrade {
		d.revealCRDs(ctx, live)
	}
	live.Random.KeepExpiring = in.Handover
	err := d.keepValues(ctx, live)
	if err != nil && in.Regenerate && live.Upgrade {
		// Many charts refuse an upgrade that finds no password.
		live.Upgrade = false
		err = d.keepValues(ctx, live)
	}
	if err == nil {
		err = d.renderDeleted(ctx, live)
	}
	if err != nil {
		return nil, err
	}
	d.findGenerated(ctx)
	if in.Handover {
		err = d.avoidRestarts(ctx)
	}
	return d, err
}

// cluster is what lookup sees. A Secret that someone has deleted is there, since it comes back as it was.
func (d *Draft) cluster() chart.View {
	if d.in.Regenerate {
		return d.withoutOwn()
	}
	return chart.View{Cluster: d.snapshot, Returning: d.earlier.restorable()}
}

// renderDeleted renders again if the chart has left out a deleted Secret, because it was told that this exists.
func (d *Draft) renderDeleted(ctx context.Context, live chart.Live) error {
	deleted := filter(d.Omitted(d.earlier.Objects), func(o *chart.Object) bool { return holdsValues(o.Ref) && len(d.snapshot.Known(o.Ref)) == 0 })
	if len(deleted) == 0 || d.in.Regenerate {
		return nil
	}
	view := d.cluster()
	view.Returning = chart.Without(view.Returning, deleted)
	live.Cluster = view
	return d.keepValues(ctx, live)
}

// withoutOwn is the cluster without the release's Secrets and ConfigMaps.
func (d *Draft) withoutOwn() chart.View {
	own := slices.Concat(d.earlier.Owned(), d.in.Repeatable.All())
	return chart.View{Cluster: d.snapshot, Hidden: func(live map[string]any) bool { return HoldsValuesOf(live, own) }}
}

func (d *Draft) render(ctx context.Context, live chart.Live) (*chart.Rendering, error) {
	rendering, err := d.releases.Parser.Render(ctx, d.in.Input, &live)
	if err != nil {
		return nil, err
	}
	rendering.Settle(d.in.Input.Namespace, d.releases.Kinds)
	return rendering, nil
}

// revealCRDs lets an upgrade see the kinds that the release has installed, as under Helm.
// A chart that then leaves out its CRDs, or fails, does not get to see them.
func (d *Draft) revealCRDs(ctx context.Context, live chart.Live) {
	kinds := chart.Defined(d.earlier.rendered())
	groups, others := d.in.Input.Chart.Asks()
	hidden := d.in.Input.Kinds
	kinds = slices.DeleteFunc(kinds, func(k apis.Kind) bool {
		_, seen := hidden[k.GVK]
		return seen || !others && !slices.Contains(groups, k.GVK.Group)
	})
	if len(kinds) == 0 {
		return
	}
	d.in.Input.Kinds, live.Random = hidden.With(kinds...), generated.Settings{}
	rendering, err := d.render(ctx, live)
	if err != nil || !slices.Equal(chart.CRDNames(rendering.All()), chart.CRDNames(d.in.Repeatable.All())) {
		d.in.Input.Kinds = hidden
	}
}

// failedDigest stands for the digest of a render that failed.
const failedDigest = "failed"

// Look renders a release as an upgrade that differs from one time to the next only in what lookup finds.
// The rendering is empty if that fails.
func (r *Manager) Look(ctx context.Context, in Install, earlier *Earlier) *chart.Rendering {
	in.Regenerate = false
	return r.newDraft(in, earlier).renderLookups(ctx)
}

func (d *Draft) renderLookups(ctx context.Context) *chart.Rendering {
	rendering, err := d.render(ctx, chart.Live{Cluster: d.cluster(), Upgrade: true, Revision: 2})
	if err != nil {
		return &chart.Rendering{Digest: failedDigest, Looked: true}
	}
	return rendering
}

// lookupDigest returns the digest that Look gives once the draft is deployed, or "" for a chart that looks nothing up.
// Only the release's own objects are read again, so that what others have changed meanwhile shows in the next plan.
func (d *Draft) lookupDigest(ctx context.Context) string {
	checked := d.in.Repeatable
	if !d.Looked && !checked.Looked && (!checked.Random || !chart.Mentions(d.in.Input.Chart.Chart, "lookup")) {
		return ""
	}
	d.snapshot.Forget(slices.Concat(d.All(), d.earlier.Objects))
	after := *d
	after.earlier, after.in.Regenerate, after.in.Input = &Earlier{Objects: d.Objects}, false, d.checkedInput
	if rendering := after.renderLookups(ctx); rendering.Looked {
		return rendering.Digest
	}
	return ""
}

package helm

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/helm/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// predecessors returns the object that each of some pairs replaces, or nil.
func (d *Draft) predecessors(ctx context.Context, pairs []generated.Pair) ([]map[string]any, error) {
	olds, err := kube.Each(ctx, pairs, func(ctx context.Context, pair generated.Pair) (map[string]any, error) {
		if pair.Renamed() {
			return nil, nil
		}
		return d.predecessor(ctx, kube.RefOf(pair.Object))
	})
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, o := range d.in.Repeatable.All() {
		taken[o.ID()] = true
	}
	for i, pair := range pairs {
		if !pair.Renamed() {
			continue
		}
		refs, err := d.namesakes(ctx, pair)
		if err != nil {
			return nil, err
		}
		if n := slices.IndexFunc(refs, func(ref kube.Ref) bool { return !taken[ref.ID()] }); n >= 0 {
			taken[refs[n].ID()] = true
			olds[i], err = d.predecessor(ctx, refs[n])
		}
		if err != nil {
			return nil, err
		}
	}
	return olds, nil
}

// namesakes returns the release's objects whose names the chart could have made in place of a pair's.
func (d *Draft) namesakes(ctx context.Context, pair generated.Pair) ([]kube.Ref, error) {
	unlike := func(ref kube.Ref) bool { return !pair.Matches(ref) }
	recorded := slices.DeleteFunc(Refs(slices.Concat(d.earlier.Objects, d.earlier.Hooks)), unlike)
	if len(recorded) > 0 {
		return recorded, nil
	}
	kind := kube.RefOf(pair.Object)
	kind.Name = ""
	live, err := d.snapshot.Lookup(ctx, kind)
	live = slices.DeleteFunc(slices.Clone(live), func(object map[string]any) bool { return ReleaseOf(object) != d.in.History.String() })
	return slices.DeleteFunc(kube.RefsOf(live), unlike), err
}

// predecessor trusts Slipway's own record over the cluster, where an edit is drift. Another tool's record may never
// have been applied, and a hook that only runs at the install is not what later records say.
func (d *Draft) predecessor(ctx context.Context, ref kube.Ref) (map[string]any, error) {
	stored := find(slices.Concat(d.earlier.Objects, d.earlier.Hooks), ref.ID())
	if stored != nil && d.earlier.Last().Ours() && (stored.Hook == nil || !holdsValues(ref)) {
		return stored.Copy(), nil
	}
	live, err := d.snapshot.Lookup(ctx, ref)
	switch {
	case len(live) > 0:
		return live[0], err
	case stored != nil:
		return stored.Copy(), err
	}
	return nil, err
}

func (d *Draft) inChart(text string) bool {
	return Mentions(d.in.Input.Chart.Chart, text) || slices.ContainsFunc(d.earlier.Records, func(r *Record) bool { return Mentions(r.Chart, text) })
}

// Generated returns the random values that the records hold.
func (e *Earlier) Generated() []generated.Value {
	var values []generated.Value
	for _, record := range e.Records {
		if record.Note != nil {
			values = append(values, generated.Decode(record.Note.Generated)...)
		}
	}
	return values
}

package release

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// keepValues renders the chart with the generated values that its objects already hold.
func (d *Draft) keepValues(ctx context.Context, live chart.Live) error {
	probe, shifted, err := d.probes(ctx, live)
	for draws := 1; draws < maxDraws && d.needsRedraw(probe, err); draws++ {
		live.Random.Seed = generated.Fresh().Seed
		probe, shifted, err = d.probes(ctx, live)
	}
	if err != nil || !probe.Random {
		d.Rendering, d.asRendered = probe, rawObjects(probe)
		return err
	}
	d.landings = landingsOf(probe, shifted)
	var past generated.Past
	if !d.in.Regenerate {
		past, err = d.past(ctx, live)
		if err != nil {
			return err
		}
		live.Random.Offers = d.landings.Offers(past)
	}
	d.Rendering, err = d.render(ctx, live)
	if whole := generated.WithoutHalves(live.Random.Offers); err != nil && len(whole) < len(live.Random.Offers) {
		live.Random.Offers = whole
		d.Rendering, err = d.render(ctx, live)
	}
	if err != nil {
		return err
	}
	lasting := d.landings.Lasting()
	d.Lasting, d.asRendered = filter(d.Drawn, func(v generated.Value) bool { return lasting[v.Call] }), rawObjects(d.Rendering)
	if d.in.Regenerate {
		return nil
	}
	if err := d.keepReworded(past); err != nil {
		return err
	}
	return d.keepUnseen(ctx)
}

const maxDraws = 8

// needsRedraw reports whether random values may have broken a template that does not quote them, as one of only digits does.
// Such a value would be kept, and so fail each later run too.
func (d *Draft) needsRedraw(probe *chart.Rendering, err error) bool {
	if !d.in.Repeatable.Random {
		return false
	}
	if _, unreadable := errors.AsType[*chart.FileError](err); err != nil {
		return unreadable
	}
	return slices.ContainsFunc(generated.Pairs(rawObjects(d.in.Repeatable), rawObjects(probe)), generated.Pair.LosesText)
}

func landingsOf(probe, shifted *chart.Rendering) *generated.Landings {
	return generated.Find(generated.Probe{Objects: rawObjects(probe), Values: probe.Drawn}, generated.Probe{Objects: rawObjects(shifted), Values: shifted.Drawn})
}

// keepReworded puts back the passwords that the chart has reworded, wherever they stand.
func (d *Draft) keepReworded(past generated.Past) error {
	earlier := d.landings.Reworded(past, d.asRendered)
	if len(earlier) == 0 {
		return nil
	}
	for _, text := range slices.Sorted(maps.Values(earlier)) {
		d.Lasting = append(d.Lasting, generated.Value{Call: generated.Call{Function: "kept", Number: len(d.Lasting)}, Text: text})
	}
	for _, o := range slices.Concat(d.Objects, d.Hooks) {
		object := o.Copy()
		if !generated.Replace(object, earlier) {
			continue
		}
		if err := d.rewrite(o, object); err != nil {
			return err
		}
	}
	return nil
}

// probes returns two quick renders that differ in all that is random. The second is nil if nothing is.
func (d *Draft) probes(ctx context.Context, live chart.Live) (probe, shifted *chart.Rendering, err error) {
	live.Random.Real = false
	probe, err = d.render(ctx, live)
	if err != nil || !probe.Random {
		return probe, nil, err
	}
	live.Random.Shifted = true
	shifted, err = d.render(ctx, live)
	return probe, shifted, err
}

// rawObjects returns the objects and then the hooks, each with its namespace. Nobody may change them.
func rawObjects(r *chart.Rendering) []map[string]any {
	if r == nil {
		return nil
	}
	var objects []map[string]any
	for _, o := range slices.Concat(r.Objects, r.Hooks) {
		// Only a CRD's conversion webhook can hold a generated value, and the rest is large.
		if !o.IsCRD() || bytes.Contains(o.JSON, []byte(`"caBundle":"`)) {
			objects = append(objects, o.Copy())
		}
	}
	return objects
}

// keepUnseen keeps whole the fields in which a chart has changed a random value beyond recognition.
func (d *Draft) keepUnseen(ctx context.Context) error {
	unseen := d.landings.Unseen()
	if len(unseen) == 0 {
		return nil
	}
	live := d.Live
	live.Random = live.Random.Shifting(d.Drawn, unseen)
	variant, err := d.render(ctx, live)
	if err != nil {
		return err
	}
	return d.carry(ctx, generated.Pairs(d.asRendered, rawObjects(variant)), generated.LastingFields)
}

// carry gives the draft's objects their predecessors' text in the fields that differ within some pairs.
func (d *Draft) carry(ctx context.Context, pairs []generated.Pair, which generated.Fields) error {
	olds, err := d.predecessors(ctx, pairs)
	if err != nil {
		return err
	}
	all := slices.Concat(d.Objects, d.Hooks)
	for i, pair := range pairs {
		o := find(all, kube.RefOf(pair.Object).ID())
		if o == nil || olds[i] == nil {
			continue
		}
		object := o.Copy()
		if !pair.Carry(object, olds[i], which) {
			continue
		}
		if err := d.rewrite(o, object); err != nil {
			return err
		}
	}
	return nil
}

// rewrite gives an object other content, which it takes over.
func (d *Draft) rewrite(o *chart.Object, content map[string]any) error {
	if kube.RefOf(o.Data).Namespace == "" {
		delete(kube.Map(content, "metadata"), "namespace")
	}
	text, err := yaml.Marshal(content)
	if err != nil {
		return err
	}
	parsed, err := d.releases.Parser.Parse(o.File, string(text))
	if err != nil {
		return err
	}
	parsed[0].Namespace = o.Namespace
	*o = *parsed[0]
	return nil
}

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
	regenerated := map[kube.Ref][]string{}
	for _, pair := range generated.Pairs(rawObjects(probe), rawObjects(shifted)) {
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
				regenerated[ref] = append(regenerated[ref], key)
			}
		}
	}
	return regenerated, nil
}

package release

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// past gathers what came before the draft's landings.
func (d *Draft) past(ctx context.Context, live chart.Live) (past generated.Past, err error) {
	past = generated.Past{Known: d.earlier.Generated(), InChart: d.inChart}
	for _, record := range d.earlier.Records {
		past.Chosen = append(past.Chosen, droppedPasswords(record.Config, d.in.Input.Values)...)
	}
	if last := d.earlier.Last(); last != nil && last.Note == nil {
		past.Known = append(past.Known, d.generatedBy(ctx, last, live)...)
	}
	past.Objects, err = d.predecessors(ctx, d.landings.Pairs)
	return past, err
}

var passwordKey = regexp.MustCompile(`(?i)(password|passwd|pass|pw|token|secret|key)\d*$`)

// droppedPasswords returns the passwords among some values that the next ones lack.
func droppedPasswords(values, next map[string]any) []string {
	var passwords []string
	for key := range values {
		text := kube.Text(values, key)
		if text != "" && kube.Text(next, key) == "" && passwordKey.MatchString(key) && !strings.HasPrefix(key, "existing") {
			passwords = append(passwords, text)
		}
		passwords = append(passwords, droppedPasswords(kube.Map(values, key), kube.Map(next, key))...)
	}
	return passwords
}

// generatedBy works out the random values of another tool's revision, from a render with its values that differs in nothing else.
// A record lacks its chart's subcharts, so today's chart may have to do. What does not render tells nothing.
func (d *Draft) generatedBy(ctx context.Context, record *Record, live chart.Live) []generated.Value {
	then := *d
	then.in.Input.Values, then.in.Input.Patches = record.Config, nil
	if len(record.Chart.Metadata.Dependencies)+len(d.in.Input.Chart.Dependencies()) == 0 {
		then.in.Input.Chart = &chart.Chart{Chart: record.Chart}
	}
	probe, shifted, err := then.probes(ctx, live)
	if err != nil || shifted == nil {
		return nil
	}
	landings := landingsOf(probe, shifted)
	olds, err := then.predecessors(ctx, landings.Pairs)
	if err != nil {
		return nil
	}
	var values []generated.Value
	for _, offer := range landings.Offers(generated.Past{Objects: olds, InChart: d.inChart}) {
		if !offer.Unused {
			values = append(values, generated.Value{Text: offer.Text, Key: offer.Key})
		}
	}
	return values
}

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
	taken := sets.New(idsOf(d.in.Repeatable.All())...)
	for i, pair := range pairs {
		if !pair.Renamed() {
			continue
		}
		refs, err := d.nameMatches(ctx, pair)
		if err != nil {
			return nil, err
		}
		if n := slices.IndexFunc(refs, func(ref kube.Ref) bool { return !taken.Has(ref.ID()) }); n >= 0 {
			taken.Insert(refs[n].ID())
			olds[i], err = d.predecessor(ctx, refs[n])
		}
		if err != nil {
			return nil, err
		}
	}
	return olds, nil
}

// nameMatches returns the release's objects whose names the chart could have made in place of a pair's.
func (d *Draft) nameMatches(ctx context.Context, pair generated.Pair) ([]kube.Ref, error) {
	recorded := filter(chart.Refs(d.earlier.rendered()), pair.Matches)
	if len(recorded) > 0 {
		return recorded, nil
	}
	kind := kube.RefOf(pair.Object)
	kind.Name = ""
	live, err := d.snapshot.Lookup(ctx, kind)
	live = filter(live, func(object map[string]any) bool { return Of(object) == d.in.History.String() })
	return filter(kube.RefsOf(live), pair.Matches), err
}

// predecessor trusts Slipway's own record over the cluster, where an edit is drift. Another tool's record may never
// have been applied, and a hook that only runs at the install is not what later records say.
func (d *Draft) predecessor(ctx context.Context, ref kube.Ref) (map[string]any, error) {
	stored := find(d.earlier.rendered(), ref.ID())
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
	return chart.Mentions(d.in.Input.Chart.Chart, text) || slices.ContainsFunc(d.earlier.Records, func(r *Record) bool { return chart.Mentions(r.Chart, text) })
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

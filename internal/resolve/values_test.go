package resolve_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/resolve"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	values := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func user(values map[string]any, line int) resolve.Layer {
	return resolve.Layer{Values: values, At: func(...string) diag.Position { return diag.Position{File: "b.yaml", Line: line} }}
}

func TestValuesRule(t *testing.T) {
	const region = `{name: REGION, value: eu}`
	for name, c := range map[string]struct {
		defaults, wired string
		users           []string
		want            string
	}{
		"maps merge":                      {`{}`, `{a: {x: 1}}`, []string{`{a: {z: 2}}`}, `{a: {x: 1, z: 2}}`},
		"null removes the chart's":        {`{a: 1}`, `{}`, []string{`{a: null}`}, `{a: null}`},
		"null removes ours":               {`{}`, `{a: 1}`, []string{`{a: null}`}, `{}`},
		"a null with nothing below stays": {`{t: {}}`, `{}`, []string{`{t: {b: null}, u: null}`}, `{t: {b: null}, u: null}`},
		"null over a null default":        {`{t: {b: null}}`, `{}`, []string{`{t: {b: null}}`}, `{t: {}}`},
		"null removes an earlier file's":  {`{}`, `{}`, []string{`{a: 1}`, `{a: null}`}, `{}`},
		"a plus that follows no name":     {`{}`, `{}`, []string{`{c++: [1], g++: "12", a/+: [2], .+: x, +: [3]}`}, `{c++: [1], g++: "12", a/+: [2], .+: x, +: [3]}`},
		"a key that the chart has":        {`{A+: [1], B+: 2}`, `{}`, []string{`{A+: [3], B+: 4}`}, `{A+: [3], B+: 4}`},
		"plus on a key that ends in one":  {`{c++: [1]}`, `{}`, []string{`{c+++: [2]}`}, `{c++: [1, 2]}`},
		"plus with no list below":         {`{}`, `{}`, []string{`{s+: [1]}`}, `{s: [1]}`},
		"a list replaces":                 {`{}`, `{filters: [a]}`, []string{`{filters: [b]}`}, `{filters: [b]}`},
		"plus appends to the chart's":     {`{s: [a]}`, `{}`, []string{`{s+: [b]}`, `{s+: [c]}`}, `{s: [a, b, c]}`},
		"plus after null starts anew":     {`{s: [a]}`, `{}`, []string{`{s: null}`, `{s+: [b]}`}, `{s: [b]}`},
		"plus on an empty map":            {`{s: {}}`, `{}`, []string{`{s+: [b]}`}, `{s: [b]}`},
		"a wired variable survives":       {`{}`, `{env+: [` + region + `]}`, []string{`{env: [{name: A}]}`}, `{env: [` + region + `, {name: A}]}`},
		"it survives an empty list":       {`{}`, `{env: [` + region + `]}`, []string{`{env: []}`}, `{env: [` + region + `]}`},
		"the user's variable wins":        {`{}`, `{env: [` + region + `]}`, []string{`{env: [{name: REGION, value: us}]}`}, `{env: [{name: REGION, value: us}]}`},
		"an appended variable wins":       {`{}`, `{env: [` + region + `]}`, []string{`{env+: [{name: REGION, value: us}]}`}, `{env: [{name: REGION, value: us}]}`},
		"null clears wired variables":     {`{}`, `{p: {env: [` + region + `]}}`, []string{`{p: null}`, `{p: {env: [{name: A}]}}`}, `{p: {env: [{name: A}]}}`},
		"a wired flag survives":           {`{}`, `{args: [--r=eu]}`, []string{`{args: [serve]}`}, `{args: [serve, --r=eu]}`},
		"the user's flag wins":            {`{}`, `{args: [--r=eu]}`, []string{`{args: [--r, us]}`}, `{args: [--r, us]}`},
		"a wired map becomes flags":       {`{}`, `{extraArgs: {zone: [a, b]}}`, []string{`{extraArgs: [--v]}`}, `{extraArgs: [--v, --zone=a, --zone=b]}`},
		"wired flags become a map":        {`{}`, `{extraArgs: [--r=eu]}`, []string{`{extraArgs: {v: 2}}`}, `{extraArgs: {r: eu, v: 2}}`},
		"named items are not variables":   {`{}`, `{volumes: [{name: a}]}`, []string{`{volumes: [{name: b}]}`}, `{volumes: [{name: b}]}`},
		"a repeated flag can be appended": {`{args: [--s=a]}`, `{}`, []string{`{args+: [--s=b]}`}, `{args: [--s=a, --s=b]}`},
	} {
		t.Run(name, func(t *testing.T) {
			layers := []resolve.Layer{{Values: parse(t, c.wired), Source: "wiring", Wired: true}}
			for i, text := range c.users {
				layers = append(layers, user(parse(t, text), i+1))
			}
			got, findings := resolve.Merge(parse(t, c.defaults), layers)
			if diff := cmp.Diff(parse(t, c.want), got.Map); diff != "" || len(findings) > 0 {
				t.Errorf("(-want +got)\n%s%v", diff, findings)
			}
		})
	}
}

func TestAnAddonWithoutAChartGetsNoNull(t *testing.T) {
	got, _ := resolve.Merge(nil, []resolve.Layer{user(parse(t, `{a: null, b: {c: null}}`), 1)})
	if diff := cmp.Diff(parse(t, `{b: {}}`), got.Map); diff != "" {
		t.Error(diff)
	}
}

func TestAppendingToWhatIsNoList(t *testing.T) {
	for _, text := range []string{`{a+: [1]}`, `{b+: 1}`} {
		_, findings := resolve.Merge(parse(t, `{a: {x: 1}, b: [1]}`), []resolve.Layer{user(parse(t, text), 7)})
		if len(findings) != 1 || findings[0].Line != 7 || findings[0].Code != diag.InvalidValue {
			t.Errorf("%s: %v", text, findings)
		}
	}
}

func TestOrigins(t *testing.T) {
	values, _ := resolve.Merge(parse(t, `{s: [a]}`), []resolve.Layer{
		{Values: parse(t, `{p: {name: aws, x: 1}}`), Source: "catalog"},
		{Values: parse(t, `{env: [{name: R}]}`), Source: "wiring", Wired: true},
		user(parse(t, `{p: {x: 2}, s+: [b], env: [{name: A}]}`), 3),
	})
	got := map[string]string{}
	for _, o := range values.Origins() {
		got[strings.Join(o.Path, ".")] = strings.Join(o.Sources, " ")
	}
	want := map[string]string{"p.name": "catalog", "p.x": "b.yaml:3", "s": "chart b.yaml:3", "env": "wiring b.yaml:3"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func randomValues(r *rand.Rand, depth int, nulls bool) map[string]any {
	values := map[string]any{}
	for range r.IntN(5) {
		key := []string{"a", "b", "c", "env"}[r.IntN(4)]
		switch n := r.IntN(7); {
		case n < 3 && depth > 0:
			values[key] = randomValues(r, depth-1, nulls)
		case n == 3 && nulls:
			values[key] = nil
		case n == 4:
			values[key] = []any{"--x", map[string]any{"name": "N"}, float64(r.IntN(3))}[:r.IntN(4)]
		default:
			values[key] = []any{"text", true, 1.5, ""}[r.IntN(4)]
		}
	}
	return values
}

// withoutNulls drops the nulls that Helm leaves where one file removes another's value.
func withoutNulls(values map[string]any) map[string]any {
	out := map[string]any{}
	for key, value := range values {
		if sub, ok := value.(map[string]any); ok {
			out[key] = withoutNulls(sub)
		} else if value != nil {
			out[key] = value
		}
	}
	return out
}

func TestMergeGivesTemplatesWhatHelmWould(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 7))
	for i := range 3000 {
		defaults, helms := randomValues(r, 3, false), map[string]any{}
		var layers []resolve.Layer
		var untouched []map[string]any
		for line := range 1 + r.IntN(4) {
			values := randomValues(r, 3, true)
			layers, untouched = append(layers, user(values, line)), append(untouched, runtime.DeepCopyJSON(values))
			helms = loader.MergeMaps(helms, runtime.DeepCopyJSON(values))
		}
		ours, _ := resolve.Merge(defaults, layers)
		seen := func(values map[string]any) map[string]any {
			c := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Values: runtime.DeepCopyJSON(defaults)}
			coalesced, err := valuesutil.CoalesceValues(c, values)
			if err != nil {
				t.Fatal(err)
			}
			if len(layers) == 1 {
				return coalesced
			}
			return withoutNulls(coalesced)
		}
		if diff := cmp.Diff(seen(helms), seen(ours.Map)); diff != "" {
			t.Fatalf("case %d: defaults %v, layers %v (-helm +ours)\n%s", i, defaults, untouched, diff)
		}
		for j, layer := range layers {
			if !reflect.DeepEqual(layer.Values, untouched[j]) {
				t.Fatalf("case %d changed layer %d", i, j)
			}
		}
	}
}

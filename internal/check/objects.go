package check

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check/validate"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// maxObject is the largest request that an API server reads.
const maxObject = 3 << 20

// objectJobs validates every object that the cluster serves, in batches, the largest first.
func (r *run) objectJobs() []job {
	var batches []batch
	for _, u := range r.Result.Units {
		// Each CRD is a batch, since they take most of the time.
		builtIn, custom := batch{unit: u, builtIn: true}, batch{unit: u}
		for _, o := range u.All() {
			_, served := r.Result.Kinds[o.GVK()]
			switch _, known := apis.Lookup(o.GVK()); {
			case !served:
			case o.IsCRD():
				batches = append(batches, batch{u, []*chart.Object{o}, len(o.JSON), true})
			case known:
				builtIn.objects, builtIn.size = append(builtIn.objects, o), builtIn.size+len(o.JSON)
			default:
				custom.objects, custom.size = append(custom.objects, o), custom.size+len(o.JSON)
			}
		}
		batches = append(batches, builtIn, custom)
	}
	slices.SortStableFunc(batches, func(a, b batch) int { return b.size - a.size })
	var jobs []job
	for _, b := range batches {
		jobs = append(jobs, func(ctx context.Context) diag.Findings { return r.batch(ctx, b) })
	}
	return jobs
}

// batch is objects of one unit that are validated together.
type batch struct {
	unit    *render.Unit
	objects []*chart.Object
	size    int
	// builtIn objects are judged by rules that no cluster changes, so a pass can be remembered.
	builtIn bool
}

func (r *run) batch(ctx context.Context, b batch) diag.Findings {
	check := func() (findings diag.Findings) {
		for _, o := range b.objects {
			findings = append(findings, r.object(ctx, b.unit, o)...)
		}
		return findings
	}
	if !b.builtIn || len(b.objects) == 0 {
		return check()
	}
	content := make([]byte, 0, b.size)
	for _, o := range b.objects {
		content = append(append(content, o.Namespace...), o.JSON...)
	}
	return r.passed.once("objects", content, check)
}

func (r *run) object(ctx context.Context, u *render.Unit, o *chart.Object) diag.Findings {
	if len(o.JSON) > maxObject {
		return diag.Findings{about(u, o, diag.InvalidObject, ": it has %d KiB, and an API server reads at most %d", len(o.JSON)>>10, maxObject>>10).
			WithFix("split it, or move the data to a volume")}
	}
	var problems []validate.Problem
	if _, builtIn := apis.Lookup(o.GVK()); builtIn {
		data := o.Data
		if o.IsCRD() {
			data = o.Copy()
		}
		problems = validate.BuiltIn(ctx, data, o.Namespace, r.Minor)
	} else if validator := r.validator(ctx, o.GVK()); validator != nil {
		problems = validator.Validate(ctx, o.Data, o.Namespace)
	}
	var findings diag.Findings
	for _, p := range problems {
		findings = append(findings, objectFinding(u, o, p))
	}
	return findings
}

// validator is nil for a kind whose CRD cannot be had, or has faults that are reported for the CRD itself.
func (r *run) validator(ctx context.Context, gvk schema.GroupVersionKind) *validate.Custom {
	compile, _ := r.validators.LoadOrStore(gvk, sync.OnceValue(func() *validate.Custom {
		var crd map[string]any
		if rendered := r.definitions[gvk.GroupKind()]; rendered != nil {
			if slices.ContainsFunc(rendered.Definition.Kinds(), func(k apis.Kind) bool { return k.GVK == gvk }) {
				crd = rendered.Copy()
			}
		} else if kind, served := r.Result.Target.Kinds[gvk]; served && r.Live != nil && r.Live.CRD != nil {
			// One that may not be read is left to the server's dry run.
			crd, _ = r.Live.CRD(ctx, kind.Resource+"."+gvk.Group)
		}
		if crd == nil {
			return nil
		}
		validator, _ := validate.NewCustom(crd, gvk.Version, r.Minor)
		return validator
	}))
	return compile.(func() *validate.Custom)()
}

func objectFinding(u *render.Unit, o *chart.Object, p validate.Problem) diag.Finding {
	f := about(u, o, diag.InvalidObject, ": %s", p)
	steps := strings.FieldsFunc(p.Field, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	where := "the object"
	if u.Chart != nil {
		where = "the chart or the values that it is made from"
		if path := setBy(u, steps, p.Cause == validate.Unknown); path != nil {
			f.Position, where = u.PositionOf(path...), "the value "+strings.Join(path, ".")
		}
	}
	switch p.Cause {
	case validate.Unknown:
		f.Code, f.Fix = diag.UnknownField, "remove it from "+where+", or check its indentation"
		if nearest := suggest.Nearest(steps[len(steps)-1], p.Known); nearest != "" {
			f.Fix = "did you mean " + strconv.Quote(nearest) + "? Correct " + where
		}
	case validate.WrongType:
		f.Fix = "correct the type in " + where + "; a number or true that is meant as text needs quotes"
	case validate.Null:
		f.Fix = "give the field a value in " + where + ", or leave it out; its CRD allows no null there"
	case validate.Missing:
		f.Fix = "set the field in " + where
	case validate.Duplicate:
		f.Fix = "keep only one of the items in " + where
	default:
		f.Fix = "correct " + where
	}
	if p.Doubt != "" {
		f.Severity, f.Message = diag.Warning, f.Message+" ("+p.Doubt+")"
	}
	return f
}

// setBy guesses which of the user's values became a field: the only one whose path ends as the field's does.
// One shared name is enough only for an unknown field, since names such as "name" are everywhere.
func setBy(u *render.Unit, field []string, rare bool) []string {
	field = withoutIndexes(field)
	var best []string
	longest, tied := 0, false
	var walk func(v any, path []string)
	walk = func(v any, path []string) {
		for _, item := range asList(v) {
			walk(item, path)
		}
		entries, _ := v.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			here := append(slices.Clip(path), key)
			shared := 0
			for shared < min(len(here), len(field)) && strings.TrimSuffix(here[len(here)-1-shared], "+") == field[len(field)-1-shared] {
				shared++
			}
			if shared > longest {
				best, longest, tied = here, shared, false
			} else if shared == longest && !slices.Equal(here, best) {
				tied = true
			}
			walk(entries[key], here)
		}
	}
	for _, layer := range u.Users {
		walk(layer.Values, nil)
	}
	if tied || longest == 0 || longest == 1 && !rare && (len(best) > 1 || best[0] == "name") {
		return nil
	}
	return best
}

func withoutIndexes(path []string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}

func asList(v any) []any {
	items, _ := v.([]any)
	return items
}

// definitions are the CRDs that the blueprint installs.
type definitions map[schema.GroupKind]*chart.Object

func definitionsOf(result *render.Result) definitions {
	all := definitions{}
	for kind, crd := range result.Definitions() {
		all[kind] = crd.Object
	}
	return all
}

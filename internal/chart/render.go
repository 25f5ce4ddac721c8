package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/chart/limit"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// Input is all that a render depends on.
type Input struct {
	Chart              *Chart
	Values             map[string]any
	Release, Namespace string
	// KubeVersion is the API server's, such as v1.36.0.
	KubeVersion string
	// Kinds are the APIs that the chart may see.
	Kinds kube.Kinds
	// Patches change what the templates give.
	Patches []Patch
	// Unchecked skips the chart's values schema.
	Unchecked bool
}

// Live is all else that templates can see. With the zero value a render is repeatable: it is a first install in 1970,
// lookup finds nothing, and random functions give placeholders.
type Live struct {
	// Cluster answers lookup, and may be nil.
	Cluster  Cluster
	Upgrade  bool
	Revision int
	Now      time.Time
	Random   generated.Settings
}

// Real returns what makes a render one that could be installed: the time, and random values of its own.
func Real(cluster Cluster) *Live {
	return &Live{Cluster: cluster, Now: time.Now(), Random: generated.Fresh()}
}

// Rendering is the result of a render.
type Rendering struct {
	// CRDs come from crds/ folders. Objects are the release's manifest in Helm's order.
	// Hooks run around it, and Tests never run.
	CRDs, Objects, Hooks, Tests []*Object
	Notes                       string
	// Digest covers the chart, the values and the text of all templates.
	Digest string
	// Patching is nil unless there are patches.
	Patching *Patching
	// Random, Looked and Dated say whether the chart called a random function, lookup and now.
	Random, Looked, Dated bool
	// Asked are the objects and lists that it looked up.
	Asked []kube.Ref
	// Foreseen is set if one of them was answered with an object that does not exist yet.
	Foreseen bool
	// Enabled is the chart with only its enabled subcharts, and Coalesced the values that its templates saw.
	Enabled   *helmchart.Chart
	Coalesced map[string]any

	// Live is what the templates saw, and Drawn what the random functions gave.
	Live  Live
	Drawn []generated.Value
}

// Again returns what makes another render see the same as this one.
func (r *Rendering) Again() *Live {
	live := r.Live
	live.Random = live.Random.Repeating(r.Drawn)
	return &live
}

// All returns the CRDs, hooks and objects, without the tests.
func (r *Rendering) All() []*Object { return slices.Concat(r.CRDs, r.Hooks, r.Objects) }

// SchemaError is values that the chart's schema refuses.
type SchemaError struct{ Err error }

func (e *SchemaError) Error() string { return e.Err.Error() }
func (e *SchemaError) Unwrap() error { return e.Err }

// render runs the templates once. Unless they are marked, only their functions are held to the limits.
func (p Parser) render(ctx context.Context, in Input, live *Live, meter *limit.Meter, marked bool) (*Rendering, error) {
	if err := in.Chart.installable(); err != nil {
		return nil, err
	}
	c := clone(in.Chart.Chart)
	values := runtime.DeepCopyJSON(in.Values)
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, err
	}
	out := &Rendering{Enabled: c}
	for _, crd := range c.CRDObjects() {
		objects, err := p.Parse(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		out.CRDs = append(out.CRDs, objects...)
	}
	capabilities, err := capabilitiesOf(in.KubeVersion, in.Kinds.With(Defined(out.CRDs)...))
	if err != nil {
		return nil, err
	}
	if live != nil {
		out.Live = *live
	}
	options := common.ReleaseOptions{
		Name: in.Release, Namespace: in.Namespace, IsInstall: !out.Live.Upgrade, IsUpgrade: out.Live.Upgrade, Revision: max(1, out.Live.Revision),
	}
	top, err := valuesutil.ToRenderValuesWithSchemaValidation(c, values, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	coalesced, _ := top["Values"].(common.Values)
	// A live render follows a repeatable one with the same values.
	if live == nil && !in.Unchecked {
		if err := validate(c, coalesced); err != nil {
			return nil, &SchemaError{err}
		}
	}

	out.Coalesced = coalesced
	functions := newFunctions(ctx, out, meter)
	functions.all["fromYaml"] = p.fromYAML()
	if marked {
		maps.Copy(functions.all, meter.Marks())
		defer markWork(c, meter)()
	}
	files, err := engine.Engine{CustomTemplateFuncs: functions.all}.RenderWithContext(ctx, c, top)
	out.Drawn, out.Random = functions.random.Values, len(functions.random.Values) > 0
	if err != nil {
		file, _ := meter.Position()
		return nil, &templateError{err, out, functions.emptyBefore(file)}
	}
	err = p.collect(out, in, files, meter)
	if broken, ok := errors.AsType[*FileError](err); ok {
		return nil, unanswered(err, in, out, functions.emptyBefore(broken.File))
	}
	return out, err
}

// Settle is the function Settle for all objects, with the rendering's own CRDs counted as served.
func (r *Rendering) Settle(namespace string, kinds kube.Kinds) {
	all := r.All()
	Settle(all, namespace, kinds.With(Defined(all)...))
	r.Objects = Distinct(r.Objects)
}

// Defined returns the kinds that the CRDs among objects serve.
func Defined(objects []*Object) []apis.Kind {
	var kinds []apis.Kind
	for _, o := range objects {
		if o.Definition != nil {
			kinds = append(kinds, o.Definition.Kinds()...)
		}
	}
	return kinds
}

// Render runs a chart's templates, within the limits. Errors may be *SchemaError, *FileError, *UnansweredError and *limit.Error.
func (p Parser) Render(ctx context.Context, in Input, live *Live) (*Rendering, error) {
	out, err := p.renderWithin(ctx, in, live, true)
	if failed, ok := errors.AsType[*templateError](err); ok {
		// The error quotes the marks, and counts them in its columns. A render that has come to an end
		// with them takes the same course without them, and fails in Helm's own words.
		out, err = p.renderWithin(ctx, in, failed.partial.Again(), false)
		err = unanswered(err, in, failed.partial, failed.empty)
	}
	if _, stopped := errors.AsType[*limit.Error](err); stopped {
		return nil, fmt.Errorf("%s was stopped: %w", in.Chart.Name(), err)
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

func (p Parser) renderWithin(ctx context.Context, in Input, live *Live, marked bool) (*Rendering, error) {
	return limit.Run(ctx, func(meter *limit.Meter) (*Rendering, error) {
		return p.render(ctx, in, live, meter, marked)
	})
}

// templateError is a failure of Helm's engine.
type templateError struct {
	error
	// partial is the render up to the failure, and empty the lookups that may have led to it.
	partial *Rendering
	empty   []kube.Ref
}

func (e *templateError) Unwrap() error { return e.error }

// markWork makes each template report its work to the meter. It returns what undoes the marks.
func markWork(top *helmchart.Chart, meter *limit.Meter) (restore func()) {
	originals := map[*helmchart.Chart][]*common.File{}
	Walk(top, func(c *helmchart.Chart) {
		originals[c] = c.Templates
		c.Templates = slices.Clone(c.Templates)
		for i, t := range c.Templates {
			c.Templates[i] = &common.File{Name: t.Name, Data: meter.Mark(path.Join(c.ChartFullPath(), t.Name), t.Data)}
		}
	})
	return func() {
		for c, templates := range originals {
			c.Templates = templates
		}
	}
}

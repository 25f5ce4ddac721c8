package chart

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/eks-slipway/slipway/internal/chart/limit"
	"github.com/eks-slipway/slipway/internal/kube"
)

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

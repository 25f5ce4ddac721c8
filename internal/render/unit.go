package render

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

func (u *Unit) fail(findings ...diag.Finding) {
	u.findings = append(u.findings, findings...)
	u.Broken = u.Broken || diag.Findings(findings).Err() != nil
}

// BrokenBy reports whether a finding is among those that kept the unit from rendering.
func (u *Unit) BrokenBy(f diag.Finding) bool { return u.Broken && slices.Contains(u.findings, f) }

// render may run several times, and then forgets what went wrong before. cluster answers lookup, and may be nil.
func (r *Renderer) render(ctx context.Context, u *Unit, kinds kube.Kinds, cluster chart.Cluster) {
	if u.Input.Chart == nil {
		return
	}
	u.findings = slices.DeleteFunc(u.findings, func(f diag.Finding) bool { return f.Code == diag.RenderError })
	u.Input.Kinds = kinds
	var live *chart.Live
	if cluster != nil {
		live = &chart.Live{Cluster: cluster}
	}
	start := time.Now()
	rendering, err := r.Parser.Render(ctx, u.Input, live)
	if err == nil && r.Printable && (rendering.Random || rendering.Dated) {
		err = r.renderPrintable(ctx, u, cluster)
	}
	u.Broken, u.Rendering = err != nil, rendering
	u.Unanswered, _ = errors.AsType[*chart.UnansweredError](err)
	if err != nil {
		u.Rendering, u.Printable = &chart.Rendering{}, nil
		u.fail(r.explain(ctx, u, live, err, time.Since(start))...)
	}
	if u.Unanswered != nil {
		u.Rendering = u.Unanswered.Partial
	}
	for _, o := range u.All() {
		o.File = cmp.Or(u.sources[kube.RefOf(o.Data)], o.File)
	}
}

func (r *Renderer) renderPrintable(ctx context.Context, u *Unit, cluster chart.Cluster) (err error) {
	live := chart.Real(cluster)
	if u.Printable != nil {
		// Keys are slow to make, so a second render takes those of the first.
		live.Random = u.Printable.Again().Random
	}
	u.Printable, err = r.Parser.Render(ctx, u.Input, live)
	return err
}

// HasClaims reports whether a unit's objects keep data in volumes.
func (u *Unit) HasClaims() bool { return usesOf(u.All())["claims"] }

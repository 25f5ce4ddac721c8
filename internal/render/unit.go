package render

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/helm"
	"github.com/eks-slipway/slipway/internal/kube"
)

func (u *Unit) fail(findings ...diag.Finding) {
	u.findings = append(u.findings, findings...)
	u.Broken = u.Broken || diag.Findings(findings).Err() != nil
}

// BrokenBy reports whether a finding is among those that kept the unit from rendering.
func (u *Unit) BrokenBy(f diag.Finding) bool { return u.Broken && slices.Contains(u.findings, f) }

// render may run twice, and then forgets what went wrong the first time.
func (r *Renderer) render(ctx context.Context, u *Unit, kinds kube.Kinds) {
	if u.Input.Chart == nil {
		return
	}
	u.findings = slices.DeleteFunc(u.findings, func(f diag.Finding) bool { return f.Code == diag.RenderError })
	u.Input.Kinds = kinds
	start := time.Now()
	rendering, err := r.Parser.Render(ctx, u.Input, nil)
	// Keys are slow to make, so a second render takes those of the first.
	earlier := cmp.Or(u.Printable, &helm.Rendering{})
	if u.Printable = nil; err == nil && r.Printable && rendering.Random {
		u.Printable, err = r.Parser.Render(ctx, u.Input, &helm.Live{Generated: earlier.Generated})
	}
	if u.Broken, u.Rendering = false, rendering; err != nil {
		u.Rendering, u.Printable = &helm.Rendering{}, nil
		u.fail(r.explain(ctx, u, err, time.Since(start))...)
		return
	}
	for _, o := range u.All() {
		o.File = cmp.Or(u.sources[kube.RefOf(o.Data)], o.File)
	}
}

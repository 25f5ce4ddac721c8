package gitops

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/render"
)

// withhold takes the files that must not go to Git out of an item's chart. It refuses those that the chart needs.
func (i *Item) withhold(ctx context.Context, s screen) diag.Findings {
	u := i.Unit
	if i.chart == nil || u.Chart == nil {
		return nil
	}
	var findings diag.Findings
	var private []string
	for _, f := range u.Input.Chart.Raw {
		why := s.objection(u.Chart.Path, chart.File{Name: f.Name, Data: f.Data})
		if why == "" {
			continue
		}
		private = append(private, f.Name)
		finding := u.Warningf(diag.SecretExposed, "the chart's file %s %s, and is left out of the files for Git", f.Name, why).
			WithFix("move it out of the chart, or list it in the chart's .helmignore")
		rest, err := u.Input.Chart.Without(private)
		if err == nil && rendersAlike(ctx, u, rest) {
			i.chart = rest
		} else {
			private = private[:len(private)-1]
			finding = u.Errorf(diag.SecretExposed, "the chart's file %s %s, and would be written to Git, since the chart needs it", f.Name, why).
				WithFix("%s", orDirect(u, "take the secret out of the chart and use an existing Secret"))
		}
		finding.ChartFile = u.Input.Chart.Name() + "/" + f.Name
		findings = append(findings, finding)
	}
	return findings
}

// rendersAlike reports whether another chart gives the objects of a unit.
func rendersAlike(ctx context.Context, u *render.Unit, trimmed *chart.Chart) bool {
	in := u.Input
	in.Chart = trimmed
	other, err := chart.Parser{}.Render(ctx, in, nil)
	return err == nil && slices.EqualFunc(u.All(), other.All(), func(a, b *chart.Object) bool { return a.Text == b.Text })
}

// CheckFiles refuses a secret's value that has come into the files without a reference to the secret:
// typed into a manifest, or read from the environment or as a values file.
func (d *Delivery) CheckFiles() diag.Findings {
	var findings diag.Findings
	for _, item := range d.Items {
		for _, f := range item.ownFiles() {
			held := d.screen.secretIn(f.Data)
			if held == "" {
				continue
			}
			fix := "take its value out of the blueprint and the files that it names"
			if item.Unit != nil {
				fix = orDirect(item.Unit, fix)
			}
			findings = append(findings, diag.Errorf(diag.SecretExposed, item.Position, "%s %s, and would be written to Git", f.Name, held).
				For(item.Addon()).WithFix("%s", fix))
		}
	}
	return findings
}

// ownFiles returns an item's files without the copy of a local chart, which withhold has seen to.
func (i *Item) ownFiles() []chart.File {
	if i.Unit != nil && i.Unit.Chart != nil {
		return i.files()[:1]
	}
	return i.files()
}

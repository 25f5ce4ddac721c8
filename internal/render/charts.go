package render

import (
	"context"
	"crypto/x509"
	"errors"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Charts returns the published charts of components. Its error has a finding for each that cannot be had.
func (r *Renderer) Charts(ctx context.Context, components []*resolve.Component) (map[*resolve.Component]*chart.Chart, error) {
	var units []*Unit
	for _, c := range components {
		if c.Chart != nil && c.Chart.Path == "" {
			units = append(units, &Unit{Component: c})
		}
	}
	each(units, func(u *Unit) { r.load(ctx, u) })
	charts := map[*resolve.Component]*chart.Chart{}
	var findings diag.Findings
	for _, u := range units {
		charts[u.Component], findings = u.Input.Chart, append(findings, u.findings...)
	}
	return charts, findings.Err()
}

// Chart returns a component's chart, and reads it only once.
func (r *Renderer) Chart(ctx context.Context, source resolve.Chart) (*chart.Chart, error) {
	read, _ := r.charts.LoadOrStore(source, sync.OnceValues(func() (*chart.Chart, error) {
		if source.Path != "" {
			return chart.LoadPath(source.Path)
		}
		return r.Store.Load(ctx, chart.Source{Name: source.Name, Version: source.Version, Repository: source.Repository, Digest: source.Digest, Fresh: source.Fresh})
	}))
	return read.(func() (*chart.Chart, error))()
}

func (r *Renderer) load(ctx context.Context, u *Unit) {
	u.Values = &resolve.Values{}
	switch {
	case u.EKS != nil:
	case u.Chart == nil:
		u.generate(ctx)
	default:
		loaded, err := r.Chart(ctx, *u.Chart)
		switch {
		case errors.Is(err, chart.ErrDigest):
			u.fail(u.Errorf(diag.DigestMismatch, "%v", err).WithFix(`find out why it changed; "slipway lock --update %s" accepts it`, u.Addon))
		case err != nil && len(r.Store.Dirs) == 0 && strings.HasPrefix(u.Chart.Repository, "oci://") && strings.HasSuffix(u.Chart.Repository, "/"+u.Chart.Name) && !u.Wired:
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("write repository without the chart's name, which is added to it; a private one needs a login under repositories"))
		case errors.Is(err, chart.ErrLogin):
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("check the chart's name, and the username and password under repositories"))
		case errors.As(err, new(x509.UnknownAuthorityError)):
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("name the authority's certificate as caFile under repositories"))
		case err != nil && u.Chart.Path != "" && !errors.Is(err, chart.ErrNoChart):
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("correct the chart at %s", u.Chart.Path))
		case err != nil && u.Chart.Path != "":
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("name a chart's folder or archive, relative to the file that names it"))
		case err != nil && len(r.Store.Dirs) > 0:
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix(`put it there as %s-%s.tgz; "slipway mirror" does so`, u.Chart.Name, u.Chart.Version))
		case err != nil:
			u.fail(u.Errorf(diag.MissingChart, "%v", err).WithFix("correct chart, version or repository; with no network, pass --charts DIR"))
		case u.Chart.Version != "" && !chart.Satisfies(loaded.Metadata.Version, u.Chart.Version):
			u.fail(u.Errorf(diag.VersionMismatch, "%s holds version %s, not %s", u.Chart.Path, loaded.Metadata.Version, u.Chart.Version).
				WithFix("remove version, which a local chart does not need"))
		case len(loaded.MissingSubcharts()) > 0:
			u.fail(u.lacksSubcharts(loaded))
		default:
			u.Input.Chart = loaded
		}
	}
}

func (u *Unit) lacksSubcharts(loaded *chart.Chart) diag.Finding {
	f := u.Errorf(diag.RenderError, "the chart depends on %s, which its charts/ folder does not hold", strings.Join(loaded.MissingSubcharts(), " and "))
	f.ChartFile = loaded.Name() + "/Chart.yaml"
	if u.Chart.Path == "" {
		return f.WithFix("use another version, since this one was published without its subcharts")
	}
	return f.WithFix(`run "helm dependency build" in the chart's folder`)
}

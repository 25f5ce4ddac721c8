package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/session"
)

// Versions is the root package's, which documents it.
type Versions struct{ Addon, Current, Wanted, Latest string }

// Outdated returns the components that could move.
func Outdated(ctx context.Context, s *session.Session) ([]Versions, []string, error) {
	e, err := expand(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	current, findings := e.components(e.Pins.Set)
	if err := cmp.Or(findings.Err(), known(current, e.Only)); err != nil {
		return nil, nil, err
	}
	current = slices.DeleteFunc(current, func(c *resolve.Component) bool { return len(e.Only) > 0 && !desired.Named(e.Only, c) })
	free, _ := e.components(nil)
	wanted := map[string]string{}
	for _, c := range free {
		wanted[c.Key] = versionOf(c)
	}
	type answer struct {
		Versions
		failure error
	}
	answers, err := kube.Each(ctx, current, func(ctx context.Context, c *resolve.Component) (answer, error) {
		a := answer{Versions: Versions{Addon: c.Key, Current: versionOf(c), Wanted: wanted[c.Key]}}
		switch {
		case desired.Published(c) && len(e.Charts) == 0:
			a.Latest, a.failure = e.latestChart(ctx, c.Chart)
		case c.EKS != nil && e.aws != nil:
			var offer cloud.AddonOffer
			offer, a.failure = e.offer(ctx, c)
			a.Current, a.Wanted, a.Latest = cmp.Or(a.Current, offer.Unpinned), cmp.Or(a.Wanted, offer.Recommended), offer.Newest
		}
		a.Wanted = cmp.Or(a.Wanted, a.Current)
		return a, context.Cause(ctx)
	})
	if len(e.Charts) > 0 {
		e.note("Charts come from a folder, so no repository was asked for its latest version.")
	}
	var outdated []Versions
	for _, a := range answers {
		if a.failure != nil {
			e.note("The latest version of %s is unknown: %s", a.Addon, e.Masker.Text(connect.Cause(a.failure)))
		}
		if !chart.SameVersion(a.Wanted, a.Current) || a.Latest != "" && !chart.SameVersion(a.Latest, a.Current) {
			outdated = append(outdated, a.Versions)
		}
	}
	return outdated, e.notes, err
}

func versionOf(c *resolve.Component) string {
	switch {
	case c.EKS != nil:
		return c.EKS.Version
	case desired.Published(c):
		return c.Chart.Version
	}
	return ""
}

// latestChart returns the highest version in a chart's repository, passing over pre-releases.
func (e *expanded) latestChart(ctx context.Context, source *resolve.Chart) (string, error) {
	versions, err := e.Renderer.Store.Versions(ctx, chart.Source{Name: source.Name, Repository: source.Repository})
	if err != nil {
		return "", err
	}
	latest, err := semver.NewVersion(source.Version)
	if err != nil {
		return "", err
	}
	for _, text := range versions {
		// A registry's tags may be dates or commits, which a lax reading takes for very high versions.
		v, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
		if err == nil && v.Prerelease() == "" && v.GreaterThan(latest) {
			latest = semver.MustParse(text)
		}
	}
	return latest.Original(), nil
}

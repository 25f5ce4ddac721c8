package deploy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Versions is the root package's, which documents it.
type Versions struct{ Addon, Current, Wanted, Latest string }

// Outdated returns the components that could move.
func (s *Session) Outdated(ctx context.Context) ([]Versions, []string, error) {
	v, err := s.outline(ctx)
	if err != nil {
		return nil, nil, err
	}
	current, findings := resolveHeld(v.blueprint, s.catalog, s.pinned.set, v.facts)
	if err := cmp.Or(findings.Err(), known(current, s.options.Only)); err != nil {
		return nil, nil, err
	}
	current = slices.DeleteFunc(current, func(c *resolve.Component) bool {
		return len(s.options.Only) > 0 && !slices.Contains(s.options.Only, c.Addon) && !slices.Contains(s.options.Only, c.Key)
	})
	free, _ := resolveHeld(v.blueprint, s.catalog, nil, v.facts)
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
		case published(c) && len(s.options.Charts) == 0:
			a.Latest, a.failure = s.latestChart(ctx, c.Chart)
		case c.EKS != nil && v.aws != nil:
			var offer cloud.AddonOffer
			offer, a.failure = v.offer(ctx, c)
			a.Current, a.Wanted, a.Latest = cmp.Or(a.Current, offer.Unpinned), cmp.Or(a.Wanted, offer.Recommended), offer.Newest
		}
		a.Wanted = cmp.Or(a.Wanted, a.Current)
		return a, context.Cause(ctx)
	})
	if len(s.options.Charts) > 0 {
		v.note("Charts come from a folder, so no repository was asked for its latest version.")
	}
	var outdated []Versions
	for _, a := range answers {
		if a.failure != nil {
			v.note("The latest version of %s is unknown: %s", a.Addon, s.Masker.Text(plainText(a.failure)))
		}
		if !chart.SameVersion(a.Wanted, a.Current) || a.Latest != "" && !chart.SameVersion(a.Latest, a.Current) {
			outdated = append(outdated, a.Versions)
		}
	}
	return outdated, v.notes, err
}

func versionOf(c *resolve.Component) string {
	switch {
	case c.EKS != nil:
		return c.EKS.Version
	case published(c):
		return c.Chart.Version
	}
	return ""
}

// latestChart returns the highest version in a chart's repository, passing over pre-releases.
func (s *Session) latestChart(ctx context.Context, wanted *resolve.Chart) (string, error) {
	versions, err := s.renderer.Store.Versions(ctx, chart.Source{Name: wanted.Name, Repository: wanted.Repository})
	if err != nil {
		return "", err
	}
	latest, err := semver.NewVersion(wanted.Version)
	if err != nil {
		return "", err
	}
	for _, text := range versions {
		// A registry's tags may be dates or commits, which a lax reading takes for very high versions.
		if _, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v")); err == nil {
			if v := semver.MustParse(text); v.Prerelease() == "" && v.GreaterThan(latest) {
				latest = v
			}
		}
	}
	return latest.Original(), nil
}

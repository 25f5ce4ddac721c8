package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// view is one look at the world: what exists, and what the blueprint asks for given that.
type view struct {
	// aws is nil for a kubeContext, and offline.
	aws *cloud.State
	// cluster is nil unless the API server answered, and served is what it said.
	cluster *kube.Client
	served  render.Target
	// unreachable is why an active cluster of ours did not answer. The plan may hold the cure.
	unreachable error
	// hops are the minor versions that an upgrade passes through, the last one included.
	hops []int

	*desired
	// live is nil unless the cluster answered and the blueprint rendered.
	*live
	// surveyed is what the cluster holds, before it has been compared with anything.
	surveyed *live

	findings diag.Findings
	notes    []string
}

func (v *view) note(format string, args ...any) {
	v.notes = append(v.notes, fmt.Sprintf(format, args...))
}

// desired is the blueprint worked out for one set of facts.
type desired struct {
	facts     facts
	blueprint *blueprint.Blueprint
	// result is nil when the blueprint could not be expanded.
	result   *render.Result
	problems diag.Findings
	// delivery is nil unless a GitOps engine has a part.
	delivery *delivery
	// checked is set once problems holds the checks' findings too.
	checked bool
}

// reach says what to do when AWS or the cluster cannot be asked.
type reach int

const (
	mustReach reach = iota
	// mayReach goes on from the declared version, and says so.
	mayReach
)

// observe asks AWS and the cluster what exists.
func (s *Session) observe(ctx context.Context, how reach) (*view, error) {
	v := &view{findings: cloud.Check(s.base)}
	if s.options.Offline || v.findings.Err() != nil {
		return v, nil
	}
	var err error
	if s.cloud != nil {
		v.aws, err = s.observeAWS(ctx)
		if findings, ok := errors.AsType[diag.Findings](err); ok {
			v.findings = append(v.findings, findings...)
			return v, nil
		}
	}
	if v.aws != nil {
		v.findings = append(v.findings, s.checkMaker(v)...)
		if v.findings.Err() != nil {
			return nil, v.findings.Sorted()
		}
		if s.holdsVersion {
			v.aws.HoldVersion()
		}
	}
	if err == nil {
		err = s.enter(ctx, v)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case how == mayReach:
		v.note("The cluster was not asked: %v", plainText(err))
	case v.aws != nil && s.base.Cluster.Managed():
		v.unreachable = err
	default:
		return nil, err
	}
	return v, nil
}

func plainText(err error) string {
	if findings, ok := errors.AsType[diag.Findings](err); ok {
		return findings[0].Message
	}
	return err.Error()
}

// aim decides which Kubernetes the add-ons are rendered for, and whether getting there is an upgrade.
func (s *Session) aim(v *view) (facts, render.Target, error) {
	f := standIns(s.base)
	current, _ := apis.Minor(v.served.Version)
	if v.aws != nil {
		f = f.with(v.aws.Facts())
		if current == 0 {
			current, _ = apis.Minor(v.aws.Facts().Version)
		}
	} else if v.cluster != nil {
		f.server = v.cluster.Host()
	}
	declared, _ := apis.Minor(s.base.Cluster.Version)
	f.minor = cmp.Or(current, declared, apis.Newest)
	switch {
	case s.options.KubeVersion != "":
		var err error
		if f.minor, err = apis.Minor(s.options.KubeVersion); err != nil {
			return f, render.Target{}, err
		}
	case current == 0 && declared == 0:
		v.note("The blueprint declares no cluster.version, so Kubernetes %s is assumed.", minorText(f.minor))
	case current == 0 && v.aws == nil:
		v.note("This is for the declared Kubernetes %s, with stand-ins for what only the cluster knows.", minorText(f.minor))
	case current == 0:
		v.note("The cluster does not exist yet, so its VPC id and endpoint are stand-ins. The checks run again once they are known.")
	case declared > current && s.base.Cluster.Managed() && s.holdsVersion:
		v.note("The cluster stays at Kubernetes %s, since only some add-ons were asked for.", minorText(current))
	case declared > current && s.base.Cluster.Managed():
		f.minor = declared
	case declared != 0 && declared != current:
		v.findings = append(v.findings, diag.Warningf(diag.VersionMismatch, s.base.Position("cluster", "version"),
			"the blueprint says %s and the cluster runs %s, which is what is checked", minorText(declared), minorText(current)).
			WithFix("set cluster.version to %q", minorText(current)))
	}
	for minor := current + 1; current != 0 && minor <= f.minor; minor++ {
		v.hops = append(v.hops, minor)
	}
	return f, v.targetAt(f.minor), nil
}

// targetAt returns the cluster as it would be at a minor version.
func (v *view) targetAt(minor int) render.Target {
	if current, _ := apis.Minor(v.served.Version); current == minor {
		return v.served
	}
	target := render.Offline(minor)
	custom := maps.Clone(v.served.Kinds)
	maps.DeleteFunc(custom, func(gvk schema.GroupVersionKind, _ apis.Kind) bool { return apis.BuiltIn(gvk.Group) })
	maps.Copy(target.Kinds, custom)
	return target
}

// components expands and resolves the blueprint. The blueprint is nil if it could not be expanded.
func (s *Session) components(ctx context.Context, f facts) (*blueprint.Blueprint, []*resolve.Component, diag.Findings) {
	b, findings := s.source.Expand(ctx, f.forBlueprint(s.secrets))
	if findings.Err() != nil {
		return nil, nil, findings
	}
	components, more := s.resolve(b, f)
	return b, components, append(findings, more...)
}

// desire renders the blueprint, unless the last look did so for the same cluster.
func (s *Session) desire(ctx context.Context, f facts, target render.Target) *desired {
	if last := s.lastDesired; last != nil && last.facts == f && last.result != nil && last.result.Same(target) {
		return last
	}
	d := &desired{facts: f}
	var components []*resolve.Component
	if d.blueprint, components, d.problems = s.components(ctx, f); d.blueprint != nil {
		var more diag.Findings
		d.result, more = s.renderer.Render(ctx, components, target)
		d.problems = append(d.problems, more...)
		s.planDelivery(ctx, d)
	}
	return d
}

// look observes, renders and surveys. Findings are in the view, and an error means that looking itself failed.
func (s *Session) look(ctx context.Context, how reach) (*view, error) {
	s.prefetch(ctx)
	v, err := s.observe(ctx, how)
	if err != nil {
		return nil, err
	}
	return v, s.renderAndSurvey(ctx, v)
}

// glance is look without the survey, for the commands that compare nothing with the cluster.
func (s *Session) glance(ctx context.Context) (*view, error) {
	s.prefetch(ctx)
	v, err := s.observe(ctx, mayReach)
	if err != nil {
		return nil, err
	}
	return v, s.render(ctx, v)
}

// renderAndSurvey does both side by side: one waits on a core, the other on the server.
func (s *Session) renderAndSurvey(ctx context.Context, v *view) error {
	var unread error
	err := together(ctx,
		func() error { return s.render(ctx, v) },
		func() error {
			if v.cluster != nil {
				v.surveyed, unread = s.survey(ctx, v.cluster, v.served.Kinds)
			}
			return nil
		})
	if err == nil && unread == nil && v.surveyed != nil && v.aws != nil && v.result != nil {
		unread = v.surveyed.observeLeavingAddons(ctx, v.aws.InstalledAddons(), v.result.Units)
	}
	// A blueprint that does not render has its own findings to show.
	if err == nil && unread != nil && v.result != nil {
		return s.unreachable(v, v.cluster.Host(), unread)
	}
	return err
}

func (s *Session) render(ctx context.Context, v *view) error {
	f, target, err := s.aim(v)
	if err != nil {
		return err
	}
	s.readSecrets(ctx, v)
	target.Lookups = lookupsOf(s.base.GitOps, v.cluster)
	v.desired = s.desire(ctx, f, target)
	s.lastDesired = v.desired
	return context.Cause(ctx)
}

// prefetch loads the charts while AWS and the cluster are being asked.
func (s *Session) prefetch(ctx context.Context) {
	components, _ := s.resolve(s.base, standIns(s.base))
	components = slices.DeleteFunc(components, func(c *resolve.Component) bool {
		return c.Chart == nil || strings.Contains(c.Chart.Repository, StandInAccount)
	})
	go func() {
		_ = kube.All(ctx, components, func(ctx context.Context, c *resolve.Component) error {
			// The render asks for the same chart, and reports any failure.
			_, _ = s.renderer.Chart(ctx, *c.Chart)
			return nil
		})
	}()
}

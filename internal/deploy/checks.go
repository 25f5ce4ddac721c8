package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/check"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// examine runs all checks and compares with the cluster, side by side: one waits on the server, the other on a core.
func (s *Session) examine(ctx context.Context, v *view, dryRuns bool) error {
	if v.result == nil {
		return nil
	}
	err := together(ctx,
		func() error { return s.compare(ctx, v, dryRuns) },
		func() error {
			if !v.checked {
				v.problems, v.checked = append(v.problems, s.check(ctx, v, v.desired)...), true
			}
			return context.Cause(ctx)
		})
	if err != nil {
		return err
	}
	if v.live != nil {
		// The server's verdict on an object says nothing new once a check has refused it.
		v.refusals = slices.DeleteFunc(v.refusals, func(f diag.Finding) bool {
			checked := slices.ContainsFunc(v.problems, func(p diag.Finding) bool { return p.Object == f.Object && p.Severity == diag.Error })
			// An object that is made of what does not exist yet is judged when its turn comes.
			early := slices.ContainsFunc(v.result.Units, func(u *render.Unit) bool { return u.Addon == f.Addon && u.Foreseen })
			return f.Code == diag.InvalidObject && (checked || early)
		})
	}
	return s.checkHops(ctx, v)
}

func (s *Session) checkInput(ctx context.Context, v *view, d *desired) check.Input {
	in := check.Input{
		Blueprint: d.blueprint, Catalog: s.catalog, Result: d.result, Minor: d.facts.minor,
		Shapes: cloud.Shapes(d.blueprint), CacheDir: s.options.CacheDir, AutoMode: d.facts.autoMode,
	}
	if v.cluster != nil {
		in.Live = check.Observe(ctx, v.cluster)
	}
	return in
}

func (s *Session) check(ctx context.Context, v *view, d *desired) diag.Findings {
	findings := append(d.result.Excuse(check.Run(ctx, s.checkInput(ctx, v, d))), s.checkCluster()...)
	findings = append(findings, s.checkRegenerate(d)...)
	findings = append(findings, s.checkDelivery(ctx, v, d)...)
	for _, u := range d.result.Units {
		findings = append(findings, s.openSecrets(u)...)
	}
	return findings
}

// checkHops checks the versions that an upgrade passes through, and the releases that it does not render anew.
func (s *Session) checkHops(ctx context.Context, v *view) error {
	if len(v.hops) == 0 {
		return nil
	}
	for _, minor := range v.hops[:len(v.hops)-1] {
		f := v.facts
		f.minor = minor
		target := v.targetAt(minor)
		target.Lookups = v.result.Target.Lookups
		d := s.desire(ctx, f, target)
		if d.result != nil {
			d.problems = append(d.problems, s.check(ctx, v, d)...)
		}
		for _, finding := range d.problems {
			known := slices.ContainsFunc(slices.Concat(v.problems, v.findings), func(other diag.Finding) bool {
				return other.Code == finding.Code && other.Addon == finding.Addon && other.Object == finding.Object
			})
			if finding.Severity == diag.Error && !known {
				finding.Message = fmt.Sprintf("at the hop to %s: %s", minorText(minor), finding.Message)
				v.findings = append(v.findings, finding)
			}
		}
	}
	if v.live == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Collect(maps.Values(v.histories)), func(h release.History) bool {
		renewed := slices.ContainsFunc(v.result.Units, func(u *render.Unit) bool { return v.historyOf(u).String() == h.String() })
		return h.Good().Number == 0 || renewed || h.Last().Owner == v.releases.Owner
	})
	found, err := kube.Each(ctx, others, func(ctx context.Context, h release.History) (diag.Findings, error) {
		record, err := v.releases.Read(ctx, h, h.Good())
		if err != nil {
			return nil, err
		}
		return check.Stored(h.String(), record.Manifest, v.facts.minor), nil
	})
	for _, f := range slices.Concat(found...) {
		f.Position = s.base.Position("cluster", "version")
		v.findings = append(v.findings, f)
	}
	return err
}

// Check returns all findings, and notes on what could not be checked. It never writes.
func (s *Session) Check(ctx context.Context) (diag.Findings, []string, error) {
	v, err := s.look(ctx, mayReach)
	if err == nil {
		err = s.examine(ctx, v, true)
	}
	if err == nil && v.aws != nil && v.result != nil && s.options.KubeVersion == "" {
		var findings diag.Findings
		_, findings, err = v.aws.Up(ctx, s.spec(ctx, v))
		v.findings = append(v.findings, findings...)
	}
	if err != nil {
		return nil, nil, err
	}
	if v.aws == nil && v.result != nil && slices.ContainsFunc(v.result.Units, func(u *render.Unit) bool { return u.EKS != nil && (len(u.Users) > 0 || u.EKS.Version != "") }) {
		v.note("The versions and values of EKS managed add-ons were not checked, since only EKS knows them.")
	}
	if v.result != nil && s.base.Mirror.Images != "" {
		v.notes = append(v.notes, unseenImages(v.result.Units)...)
	}
	return s.report(v), v.notes, nil
}

// checkCluster finds what keeps the cluster block from being built, though not from being reached or deleted.
func (s *Session) checkCluster() diag.Findings {
	findings := cloud.CheckSupport(s.base, time.Now())
	c := s.base.Cluster
	// Node pools are Kubernetes objects, which are rendered again once the facts are real.
	c.NodePools = nil
	if c.KubeContext == "" && holdsStandIn(map[string]any{"cluster": c}) {
		findings = append(findings, diag.Errorf(diag.InvalidBlueprint, s.base.Position("cluster"), "the cluster block refers to cluster.vpcId or cluster.server, which follow from it").
			WithFix("use them only under addons, teams and nodePools"))
	}
	return findings
}

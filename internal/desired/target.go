package desired

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/kube/apis"
	"github.com/eks-slipway/slipway/internal/render"
)

// Target is the cluster that a blueprint is worked out for.
type Target struct {
	Facts      Facts
	Kubernetes render.Target
	// Hops are the minor versions that an upgrade passes through, the last one included.
	Hops []int
	// Findings and Notes are all that came up before the blueprint was expanded.
	Findings diag.Findings
	Notes    []string

	served render.Target
}

// Target decides which Kubernetes the add-ons are rendered for, and whether getting there is an upgrade. With hold it never is.
func (r Request) Target(c connect.Clients, hold bool) (Target, error) {
	t := Target{Facts: Placeholders(r.Base), Findings: slices.Clone(c.Findings), Notes: slices.Clone(c.Notes), served: c.Served}
	note := func(format string, minor int) { t.Notes = append(t.Notes, fmt.Sprintf(format, MinorText(minor))) }
	current, _ := apis.Minor(c.Served.Version)
	if c.AWS != nil {
		t.Facts = t.Facts.with(c.AWS.Facts())
		reported, _ := apis.Minor(c.AWS.Facts().Version)
		current = cmp.Or(current, reported)
	} else if c.Kube != nil {
		t.Facts.server = c.Kube.Host()
	}
	declared, _ := apis.Minor(r.Base.Cluster.Version)
	minor := cmp.Or(current, declared, apis.Newest)
	upgrade := declared > current && r.Base.Cluster.Managed()
	switch {
	case r.KubeVersion != "":
		asked, err := apis.Minor(r.KubeVersion)
		if err != nil {
			return t, err
		}
		minor = asked
	case current == 0 && declared == 0:
		note("The blueprint declares no cluster.version, so Kubernetes %s is assumed.", minor)
	case current == 0 && c.AWS == nil:
		note("This is for the declared Kubernetes %s, with stand-ins for what only the cluster knows.", minor)
	case current == 0:
		t.Notes = append(t.Notes, "The cluster does not exist yet, so its VPC id and endpoint are stand-ins. The checks run again once they are known.")
	case upgrade && hold:
		note("The cluster stays at Kubernetes %s, since only some add-ons were asked for.", current)
	case upgrade:
		minor = declared
	case declared != 0 && declared != current:
		t.Findings = append(t.Findings, diag.Warningf(diag.VersionMismatch, r.Base.Position("cluster", "version"),
			"the blueprint says %s and the cluster runs %s, which is what is checked", MinorText(declared), MinorText(current)).
			WithFix("set cluster.version to %q", MinorText(current)))
	}
	for hop := current + 1; current != 0 && hop <= minor; hop++ {
		t.Hops = append(t.Hops, hop)
	}
	return t.At(minor), nil
}

// At returns the target as it would be at a minor version.
func (t Target) At(minor int) Target {
	lookups := t.Kubernetes.Lookups
	t.Facts.Minor, t.Kubernetes = minor, t.served
	if current, _ := apis.Minor(t.served.Version); current != minor {
		t.Kubernetes = render.Offline(minor)
		for gvk, kind := range t.served.Kinds {
			if !apis.BuiltIn(gvk.Group) {
				t.Kubernetes.Kinds[gvk] = kind
			}
		}
	}
	t.Kubernetes.Lookups = lookups
	return t
}

// Prepare returns the target to render for: with the secrets read, and the cluster to answer lookups.
func (s *Source) Prepare(ctx context.Context, c connect.Clients, hold bool) (Target, error) {
	t, err := s.Target(c, hold)
	if err != nil {
		return t, err
	}
	findings, notes := s.ReadSecrets(ctx, c.AWS != nil)
	t.Findings = append(t.Findings, findings...)
	t.Notes = append(t.Notes, notes...)
	g := s.Base.GitOps
	t.Kubernetes.Lookups = render.Lookups{Cluster: c.Kube, ByEngine: g.Engine != "" && g.ManageAddons, Direct: g.Direct}
	return t, nil
}

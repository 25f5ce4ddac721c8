package deploy

import (
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
)

// repeatedKeys refuses to give an engine a list with one key twice. Slipway gets such a list past a server-side apply, and the engines do not.
func (d *desired) repeatedKeys() diag.Findings {
	var findings diag.Findings
	for _, u := range d.result.Units {
		if !d.delivers(u) {
			continue
		}
		for _, o := range u.All() {
			if key := kube.Repeated(o.Data); key != "" {
				f := u.Errorf(diag.InvalidObject, "%s has %s twice, which a GitOps engine's server-side apply refuses", o.Ref, key)
				findings = append(findings, about(o, f.WithFix("keep only one of the items, or list %s under gitops.direct", u.Key)))
			}
		}
	}
	return findings
}

package deploy

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/hazard"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// findHazards adds to a proposal the harm that its steps would do together. whole is its graph before it was narrowed.
func (p *proposal) findHazards(ctx context.Context, source *desired.Source, whole *graph.Graph, decisions cluster.Decisions) (err error) {
	planned := hazard.Plan{State: p.state, Catalog: source.Catalog, Steps: p.graph, Whole: whole, Removals: decisions.Removals}
	var client *kube.Client
	if p.live != nil {
		client, planned.Direct, planned.GitOps = p.live.cluster.Kube, *p.live.direct, *p.live.gitops
	}
	if aws := p.clients.AWS; aws != nil {
		autoscaled := slices.ContainsFunc(p.state.Result.Units, func(u *render.Unit) bool { return u.Has(catalog.NodeAutoscaler) })
		planned.Installed = aws.InstalledAddons()
		planned.Outcome, err = aws.Outcome(ctx, p.graph, autoscaled)
	}
	if err != nil {
		return err
	}
	run := hazard.Summarize(planned)
	snapshot, err := hazard.Observe(ctx, client, run)
	if err != nil {
		return err
	}
	hazards, warnings := hazard.Decide(run, snapshot)
	p.hazards = append(p.hazards, hazards...)
	p.findings = slices.Concat(p.findings, source.Masker.Findings(warnings)).Sorted()
	return nil
}

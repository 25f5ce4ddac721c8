package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/plan"
)

// The states of health.
const (
	Healthy   = "healthy"
	Unhealthy = "unhealthy"
	Missing   = "missing"
)

// Item is the health and drift of one step's resource.
type Item struct {
	ID, Addon, Health, Message string
	Drift                      []plan.Change
}

// Report is the health and drift of everything in a blueprint.
type Report struct {
	Findings diag.Findings
	Notes    []string
	Cluster  map[string]string
	Items    []Item
}

// Status reads the plan as a report. Findings that would refuse up are part of it, and no error.
func Status(ctx context.Context, s *session.Session) (*Report, error) {
	p, err := planUp(ctx, s, pass{})
	findings, refused := errors.AsType[diag.Findings](err)
	switch {
	case refused && p == nil:
		return &Report{Findings: findings}, nil
	case !refused && err != nil:
		return nil, err
	}
	shown, err := p.publish(&s.Source.Masker)
	if err != nil {
		return nil, err
	}
	report := &Report{Findings: shown.Findings, Notes: shown.Notes, Cluster: clusterFacts(p.state.Base, p.clients)}
	troubles := map[string]string{}
	for _, step := range p.graph.Steps() {
		if !slices.Contains([]graph.ID{recheckStep(), cloud.APIStep(), cloud.NodesStep(), cloud.DrainedStep()}, step.ID) {
			troubles[step.ID.String()] = s.Source.Masker.Text(step.Trouble)
		}
	}
	for _, step := range shown.Steps {
		if trouble, isResource := troubles[step.ID]; isResource {
			report.Items = append(report.Items, itemOf(step, trouble))
		}
	}
	return report, nil
}

func itemOf(step plan.Step, trouble string) Item {
	item := Item{ID: step.ID, Addon: step.Addon, Health: Healthy, Drift: step.Changes}
	if step.Action != plan.None {
		item.Message = step.Reason
	}
	if len(item.Drift) == 0 && step.Action != plan.None {
		item.Drift = []plan.Change{{To: step.Reason}}
	}
	switch {
	case step.Action == plan.Create:
		item.Health, item.Drift = Missing, nil
	case trouble != "":
		item.Health, item.Message = Unhealthy, trouble
	}
	return item
}

func clusterFacts(b *blueprint.Blueprint, clients connect.Clients) map[string]string {
	facts := map[string]string{"name": b.Name, "owner": b.Owner, "kubeContext": b.Cluster.KubeContext}
	if clients.Kube != nil {
		facts["endpoint"], facts["version"] = clients.Kube.Host(), clients.Served.Version
	}
	if clients.AWS != nil {
		f := clients.AWS.Facts()
		maps.Copy(facts, f.Resources)
		maps.Copy(facts, map[string]string{
			"account": f.Account, "region": f.Region, "status": f.Status, "arn": f.ARN, "version": f.Version, "endpoint": f.Server,
			"oidcIssuer": f.OIDCIssuer, "vpcId": f.VPCID, "subnetIds": strings.Join(f.SubnetIDs, ","), "clusterSecurityGroupId": f.SecurityGroup,
			"serviceCidr": f.ServiceCIDR,
		})
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/plan"
)

func TestStatusLeadsWithWhatIsWrong(t *testing.T) {
	state := &slipway.State{Cluster: map[string]string{"name": "prod", "version": "1.36"}, Items: []slipway.Item{
		{ID: "addon/dns", Group: plan.GroupAddon, Health: slipway.Healthy, Version: "1.2.3"},
		{ID: "aws/nodegroup/main", Group: plan.GroupNodes, Health: slipway.Healthy, Version: "1.36", Nodes: new(3)},
		{ID: "aws/nodegroup/gpu", Group: plan.GroupNodes, Health: slipway.Healthy, Nodes: new(0), Message: "it differs", Drift: []plan.Change{{Field: "max", From: "1", To: "2"}}},
		{ID: "addon/new", Health: slipway.Missing, Message: "not installed"},
		{ID: "addon/web", Health: slipway.Unhealthy, Version: "2.0.0", Message: "Deployment web/web crashes"},
	}}
	for i := range 30 {
		state.Items = append(state.Items, slipway.Item{ID: fmt.Sprint("aws/subnet/", i), Group: plan.GroupNetwork, Health: slipway.Healthy})
	}
	if diff := cmp.Diff(`unhealthy  addon/web: Deployment web/web crashes (2.0.0)
missing    addon/new
drifted    aws/nodegroup/gpu: it differs (0 nodes)
    ~ max: 1 -> 2

name     prod
version  1.36
nodes    3 in 2 node groups

healthy    aws/nodegroup/main  1.36, 3 nodes
healthy    addon/dns           1.2.3
healthy    other resources: 30 of the network (--all lists them)

32 healthy, 1 drifted, 1 unhealthy, 1 missing.
`, statusText(report.Text{}, state, false)); diff != "" {
		t.Error(diff)
	}
	if n := strings.Count(statusText(report.Text{}, state, true), "healthy    aws/subnet/"); n != 30 {
		t.Errorf("--all lists %d of 30 subnets", n)
	}
}

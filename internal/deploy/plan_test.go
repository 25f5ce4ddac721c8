package deploy

import (
	"fmt"
	"testing"

	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/desired/desiredtest"
	"github.com/eks-slipway/slipway/internal/direct"
	"github.com/eks-slipway/slipway/internal/gitops/delivery"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/plan"
)

const (
	widgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true}]}}`
	addons = `addons:
  operator: {chart: ./operator, namespace: default}
  shop: {chart: ./shop, namespace: default}
  db: {chart: ./db, namespace: default}
  web: {chart: ./db, namespace: front, needs: [db]}
`
)

// merged returns the plan for a cluster on which db is installed and has a change, and the others are new.
func merged(t *testing.T, only []string, leaving ...cluster.Leaving) *plan.Plan {
	t.Helper()
	state := desiredtest.State(t, desired.Options{Only: only}, "cluster: {kubeContext: test}\n"+addons, map[string]string{
		"operator/crds/widgets.yaml": widgets,
		"shop/templates/widget.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}",
		"db/templates/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
	})
	var decisions cluster.Decisions
	for _, ordered := range state.Result.Order.Steps() {
		decisions.Steps = append(decisions.Steps, cluster.NewStep(ordered.ID, plan.Create, "new"))
	}
	decisions.Step(graph.Addon.ID("db")).Action = plan.Update
	decisions.Step(graph.Addon.ID("web")).Takes["a Secret"] = "old/front"
	for _, l := range leaving {
		decisions.Removals = append(decisions.Removals, cluster.NewRemoval(graph.Addon.ID(l.Note.Key), state, l))
	}
	p := &proposal{observation: &observation{state: state, live: &live{direct: &direct.Snapshot{}, gitops: &delivery.Snapshot{}}}, graph: &graph.Graph{}}
	p.merge(decisions)
	if err := p.narrow(decisions); err != nil {
		t.Fatal(err)
	}
	shown, err := p.publish(&secret.Masker{})
	if err != nil {
		t.Fatal(err)
	}
	return shown
}

func TestMergeAndNarrow(t *testing.T) {
	front := cluster.Leaving{Release: "old/front", Note: release.Note{Key: "front", Needs: []string{"cache"}}}
	store := cluster.Leaving{Release: "old/cache", Note: release.Note{Key: "cache"}}
	for name, c := range map[string]struct {
		only    []string
		leaving []cluster.Leaving
		// want has the action and the needs of some steps, and is empty for one that is left out.
		want map[string]string
	}{
		"CRDs, namespaces and needs go first": {want: map[string]string{
			"addon/operator": "create [crds/operator]", "addon/shop": "create [crds/operator]", "addon/web": "create [addon/db namespace/front]",
		}},
		"a release gives up an object after it is taken, and goes before what it needed": {
			leaving: []cluster.Leaving{store, front},
			want:    map[string]string{"addon/front": "delete [addon/web]", "addon/cache": "delete [addon/front]"},
		},
		"only brings missing prerequisites": {
			only: []string{"shop"},
			want: map[string]string{"addon/shop": "create [crds/operator]", "crds/operator": "create []", "addon/operator": "", "addon/db": ""},
		},
		"only changes and removes nothing else": {
			only: []string{"web"}, leaving: []cluster.Leaving{front},
			want: map[string]string{"addon/web": "create [addon/db namespace/front]", "addon/db": "none []", "addon/front": ""},
		},
	} {
		got := map[string]string{}
		for _, step := range merged(t, c.only, c.leaving...).Steps {
			got[step.ID] = fmt.Sprint(step.Action, " ", step.Needs)
		}
		for id, want := range c.want {
			if got[id] != want {
				t.Errorf("%s: %s is %q, want %q", name, id, got[id], want)
			}
		}
	}
}

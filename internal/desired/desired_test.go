package desired_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/desired/desiredtest"
	"github.com/eks-slipway/slipway/internal/render"
)

func TestTarget(t *testing.T) {
	const managed, context = "region: eu-west-1", "kubeContext: test"
	for name, c := range map[string]struct {
		cluster, declared, running, asked string
		hold                              bool
		want                              string
	}{
		"a new cluster":                   {cluster: managed, declared: "1.35", want: "35 [] 0"},
		"no change":                       {cluster: managed, declared: "1.35", running: "v1.35.2", want: "35 [] 0"},
		"an upgrade takes every hop":      {cluster: managed, declared: "1.36", running: "v1.34.0", want: "36 [35 36] 0"},
		"unless the version is held":      {cluster: managed, declared: "1.36", running: "v1.34.0", hold: true, want: "34 [] 0"},
		"others' clusters are only found": {cluster: context, declared: "1.36", running: "v1.34.0", want: "34 [] 1"},
		"a preview":                       {cluster: context, declared: "1.34", running: "v1.34.0", asked: "1.35", want: "35 [35] 0"},
	} {
		b, err := blueprint.Parse(t.Context(), "slipway.yaml", fmt.Appendf(nil, "{apiVersion: slipway.dev/v1, kind: Blueprint, name: shop, cluster: {%s, version: %q}}", c.cluster, c.declared))
		if err != nil {
			t.Fatal(err)
		}
		request := desired.Request{Base: b, Options: desired.Options{KubeVersion: c.asked}}
		target, err := request.Target(connect.Clients{Served: render.Target{Version: c.running}}, c.hold)
		if got := fmt.Sprint(target.Facts.Minor, " ", target.Hops, " ", len(target.Findings)); err != nil || got != c.want {
			t.Errorf("%s: the version, hops and number of findings are %s: %v", name, got, err)
		}
	}
}

func TestAComponentsWaiverCoversOnlyThatComponent(t *testing.T) {
	settings := "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}"
	state := desiredtest.State(t, desired.Options{}, `cluster: {kubeContext: test}
addons:
  pair:
    waive: [unschedulable]
    components:
      lax:
        chart: ./app
        waive: [invalid-value, not-owned]
        values:
          size: 1
      strict:
        chart: ./app
        values:
          size: 2
`, map[string]string{"app/templates/settings.yaml": settings})
	lax, strict := state.Result.Unit("pair/lax"), state.Result.Unit("pair/strict")
	about := func(u *render.Unit) diag.Finding {
		return cluster.About(u.Objects[0], u.Errorf(diag.InvalidValue, "wrong"))
	}
	atValue := func(u *render.Unit) diag.Finding {
		return diag.Errorf(diag.InvalidValue, u.PositionOf("size"), "wrong").For("pair")
	}
	for name, c := range map[string]struct {
		finding diag.Finding
		want    diag.Severity
	}{
		"the component":         {lax.Errorf(diag.InvalidValue, "wrong"), diag.Warning},
		"its object":            {about(lax), diag.Warning},
		"its value":             {atValue(lax), diag.Warning},
		"the sibling":           {strict.Errorf(diag.InvalidValue, "wrong"), diag.Error},
		"the sibling's object":  {about(strict), diag.Error},
		"the sibling's value":   {atValue(strict), diag.Error},
		"the add-on's waiver":   {strict.Errorf(diag.Unschedulable, "wrong"), diag.Warning},
		"what cannot be waived": {lax.Errorf(diag.NotOwned, "wrong"), diag.Error},
	} {
		findings := (&desired.Source{}).Report(state, diag.Findings{c.finding})
		i := slices.IndexFunc(findings, func(f diag.Finding) bool { return f.Code == c.finding.Code })
		if findings[i].Severity != c.want {
			t.Errorf("%s: got %v", name, findings[i])
		}
	}
}

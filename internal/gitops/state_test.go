package gitops

import (
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func decode(t *testing.T, text string) Object {
	t.Helper()
	var object Object
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(data, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestStateOf(t *testing.T) {
	const (
		application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {chart: a}}\n"
		healthy     = application + "status:\n  health: {status: Healthy}\n"
		synced      = "  sync: {status: Synced, comparedTo: {source: {chart: a}}}\n"
		behind      = "  sync: {status: OutOfSync, comparedTo: {source: {chart: a}}}\n"
		release     = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {generation: 2}\n"
	)
	for _, c := range []struct {
		live, reason string
		failed       bool
	}{
		{healthy + synced, "", false},
		{application, "has not looked", false},
		{healthy + strings.Replace(synced, "chart: a", "chart: old", 1), "has not compared", false},
		{healthy + synced + "operation: {sync: {}}", "syncing", false},
		{healthy + behind + "  operationState: {phase: Failed, message: no namespace}", "no namespace", true},
		{healthy + synced + "  operationState: {phase: Failed, message: long ago}", "", false},
		{healthy + synced + "  operationState: {phase: Failed, message: hook, syncResult: {resources: [{hookType: PostSync, hookPhase: Failed}]}}", "hook", true},
		{healthy + behind + "  resources: [{kind: Secret, version: v1, namespace: ns, name: s, status: OutOfSync}]", "Secret ns/s", false},
		{healthy + synced + "  conditions: [{type: ComparisonError, message: no chart}]", "no chart", false},
		{application + "status:\n  health: {status: Degraded}\n" + synced, "degraded", false},
		{release + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}", "", false},
		{release + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", "has not reconciled", false},
		{release + "status: {conditions: [{type: Ready, status: 'False', observedGeneration: 2, message: bad}, {type: Stalled, status: 'True'}]}", "bad", true},
	} {
		if s := StateOf(decode(t, c.live)); s.Ready != (c.reason == "") || s.Failed != c.failed || !strings.Contains(s.Reason, c.reason) {
			t.Errorf("%s\ngives %+v", c.live, s)
		}
	}
}

func TestInventoryOfAKustomization(t *testing.T) {
	live := decode(t, "status: {inventory: {entries: [{id: web_shop_apps_Deployment, v: v1}, {id: _system__view_rbac.authorization.k8s.io_ClusterRole, v: v1}, {id: web_a__Service, v: v1}]}}")
	same(t, Inventory(live), `
- {APIVersion: apps/v1, Kind: Deployment, Namespace: web, Name: shop}
- {APIVersion: rbac.authorization.k8s.io/v1, Kind: ClusterRole, Namespace: "", Name: "system:view"}
- {APIVersion: v1, Kind: Service, Namespace: web, Name: a}`)
}

func TestASyncOfAnOlderCommit(t *testing.T) {
	const root = "spec: {source: {path: a}}\nstatus:\n  sync: {revision: new}\n"
	syncing := func(phase, revision string) string {
		return "operation: {}\n" + root + "  operationState: {phase: " + phase + ", syncResult: {source: {path: a}, revision: " + revision + "}}"
	}
	for name, c := range map[string]struct {
		text               string
		older, interrupted bool
	}{
		"no sync":                {root, false, false},
		"of the present commit":  {syncing("Running", "new"), false, false},
		"of an older one":        {syncing("Running", "old"), true, true},
		"told to end, not ended": {syncing("Terminating", "old"), true, false},
		"about to start":         {"operation: {}\n" + root, true, false},
	} {
		live := decode(t, c.text)
		if SyncsOlder(live) != c.older || (Interrupt(live) != nil) != c.interrupted {
			t.Errorf("%s: older is %v, and the patch is %v", name, SyncsOlder(live), Interrupt(live))
		}
	}
}

package delivery

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/desired/desiredtest"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/plan"
)

const (
	published = `{chart: web, version: 1.0.0, repository: "https://charts.example.com"}`
	database  = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}"
	synced    = "{health: {status: Healthy}, sync: {status: Synced}}"
)

func stateOf(t *testing.T, engine, settings string, adopt bool) *desired.State {
	t.Helper()
	text := "cluster: {kubeContext: test}\naddons: {web: " + published + "}\ngitops: {engine: " + engine + ", manageAddons: true, " + settings + "}"
	return desiredtest.State(t, desired.Options{Adopt: adopt}, text, map[string]string{"web/templates/db.yaml": database})
}

func decode(t *testing.T, text string) gitops.Object {
	t.Helper()
	var decoded gitops.Object
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

// scene is the add-on web under an engine that does not have it, for a test to change.
type scene struct {
	*Snapshot
	t     *testing.T
	state *desired.State
	item  *gitops.Item
	found *Item
}

func newScene(t *testing.T, state *desired.State) scene {
	item := state.Delivery.Items[0]
	found := &Item{Earlier: &release.Earlier{}, Live: map[string]map[string]any{}, Objects: []Comparison{{Object: Object{Data: item.Main()}}}}
	inventory := cluster.Inventory{Owner: "shop", Histories: map[string]release.History{}}
	return scene{&Snapshot{Cluster: inventory, Items: map[graph.ID]*Item{item.Step: found}}, t, state, item, found}
}

// given has Argo CD hold the item as it should, with some status.
func (s scene) given(status string) {
	live := maps.Clone(s.item.Main())
	live["status"] = decode(s.t, status)
	kube.Ensure(live, "status", "sync", "comparedTo")["source"] = kube.Field(live, "spec", "source")
	receipt := receiptFor(s.state, s.item)
	receipt.Digest = s.item.Digest()
	s.Objects = []Object{{Data: live}}
	s.Apps = appsOf([]Receipt{receipt}, s.Objects)
	s.found.Objects[0].Live, s.found.Live = live, nil
}

func (s scene) underHelm(owner string) {
	s.found.Earlier = &release.Earlier{Objects: s.item.Unit.Objects, Records: []*release.Record{{Release: &helmrelease.Release{Version: 1}, Note: &release.Note{Revision: 1}}}}
	s.Cluster.Histories["web/web"] = release.History{Revisions: []release.Revision{{Number: 1, Status: common.StatusDeployed, Owner: owner}}}
}

func TestDecideAnAddon(t *testing.T) {
	for name, c := range map[string]struct {
		engine  string
		adopt   bool
		arrange func(scene)
		want    string
		// finding is a part of the only one, and trouble the start of the step's.
		finding, trouble string
	}{
		"new":            {arrange: func(scene) {}, want: "create (Argo CD installs it) [syncApp]"},
		"new under Flux": {engine: blueprint.Flux, arrange: func(scene) {}, want: "create (Flux installs it) [syncApp]"},
		"up to date":     {arrange: func(s scene) { s.given(synced) }, want: "none (up to date) []"},
		"changed": {
			arrange: func(s scene) { s.given(synced); s.Apps[0].Receipt.Digest = "older" },
			want:    "update (its chart, values or source changed) [syncApp]",
		},
		"killed": {
			arrange: func(s scene) { s.given(synced); s.Apps[0].Receipt.Digest = "" },
			want:    "update (the last run did not see it through) [syncApp]",
		},
		"drift": {
			arrange: func(s scene) {
				s.given(synced)
				s.found.Objects[0].Differences = []kube.Difference{{Field: "spec.project", From: "other", To: "shop-addons"}}
			},
			want: "update (drift: Argo CD was given something else) [syncApp]",
		},
		"unhealthy is only waited for": {
			arrange: func(s scene) { s.given("{health: {status: Degraded}, sync: {status: Synced}}") },
			want:    "none (up to date) [waitForApp]", trouble: "synced, but degraded",
		},
		"a failed sync is tried again": {
			arrange: func(s scene) { s.given("{sync: {status: OutOfSync}, operationState: {phase: Failed, message: quota}}") },
			want:    "update (the sync failed: quota) [syncApp]", trouble: "the sync failed",
		},
		"where no container runs": {
			arrange: func(s scene) { s.given("{}"); s.Presence = Idle },
			want:    "none (up to date) []", trouble: "not installed, since no container runs",
		},
		"an unreachable hub": {
			arrange: func(s scene) { s.Unreachable = errors.New("the hub cannot be reached") },
			want:    "none (up to date) []", trouble: "the hub cannot be reached",
		},
		"from Helm": {arrange: func(s scene) { s.underHelm("shop") }, want: "update (Argo CD takes it over from Helm) [syncApp]"},
		"from another tool": {
			arrange: func(s scene) { s.underHelm(""); s.found.Live = nil },
			want:    "update (Argo CD takes it over from Helm) [syncApp]", finding: "was installed by another tool",
		},
		"adopted": {adopt: true, arrange: func(s scene) { s.underHelm("") }, want: "adopt (the release web/web was installed by another tool) [syncApp]"},
		"from the other engine": {
			arrange: func(s scene) { s.given(synced); s.Apps[0].Receipt.Engine = blueprint.Flux },
			want:    "none (up to date) []", finding: "it is Flux's, and cannot pass straight to Argo CD",
		},
		"someone else's Application": {
			arrange: func(s scene) { s.found.Objects[0].Live = decode(s.t, "{metadata: {name: web}}") },
			want:    "create (Argo CD installs it) [syncApp]", finding: "nothing says that it is ours",
		},
		"scaling down would delete PVCs": {
			arrange: func(s scene) {
				s.underHelm("shop")
				s.found.Live[s.item.Unit.Objects[0].ID()] = decode(s.t, strings.Replace(database, "replicas: 1", "replicas: 3", 1))
			},
			want: "update (Argo CD takes it over from Helm) [syncApp]", finding: "would delete claims",
		},
		"Flux would change a password": {
			engine: blueprint.Flux,
			arrange: func(s scene) {
				s.underHelm("shop")
				s.found.Regenerated = map[kube.Ref][]string{s.item.Unit.Objects[0].Ref: {"password"}}
			},
			want: "update (Flux takes it over from Helm) [syncApp]", finding: "Flux would generate password",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, stateOf(t, cmp.Or(c.engine, blueprint.ArgoCD), "", c.adopt))
			c.arrange(s)
			decisions := Decide(s.state, s.Snapshot, cluster.Decisions{})
			step := decisions.Step(s.item.Step)
			if got := desiredtest.Describe(&step.Step); got != "addon/web "+c.want {
				t.Errorf("got %s", got)
			}
			if (c.finding == "") != (len(step.Findings) == 0) || c.finding != "" && !strings.Contains(step.Findings[0].Message, c.finding) {
				t.Errorf("the findings are %v", step.Findings)
			}
			if (c.trouble == "") != (step.Trouble == "") || !strings.HasPrefix(step.Trouble, c.trouble) {
				t.Errorf("the trouble is %q", step.Trouble)
			}
			if !reflect.DeepEqual(decisions, Decide(s.state, s.Snapshot, cluster.Decisions{})) {
				t.Error("the same snapshot gives other decisions")
			}
		})
	}
}

// Without them, a later deletion of data would take CRDs that are someone else's.
func TestMendingDriftKeepsTheBorrowedCRDsInTheReceipt(t *testing.T) {
	s := newScene(t, stateOf(t, blueprint.ArgoCD, "", false))
	s.given(synced)
	borrowed := []kube.Ref{kube.CRD("widgets.example.com")}
	s.Apps[0].Receipt.Borrowed = borrowed
	s.found.Objects[0].Differences = []kube.Difference{{Field: "spec.project", From: "other", To: "shop-addons"}}
	op := Decide(s.state, s.Snapshot, cluster.Decisions{}).Step(s.item.Step).Ops[0].(syncApp)
	if !slices.Equal(op.Receipt.Borrowed, borrowed) {
		t.Errorf("the receipt has %v", op.Receipt.Borrowed)
	}
}

func TestAHandbackSurroundsTheOrdinaryOperations(t *testing.T) {
	s := newScene(t, stateOf(t, blueprint.ArgoCD, "", false))
	s.given(synced)
	install := cluster.NewStep(s.item.Step, plan.Create, "not installed")
	install.Ops = []graph.Op{cluster.ApplyCRDs{}}
	own := cluster.Decisions{Steps: []*cluster.Step{install}}
	joined := cluster.Join(own, Decide(stateOf(t, blueprint.ArgoCD, "direct: [web]", false), s.Snapshot, own))
	const want = "addon/web update (Slipway takes it back from Argo CD) [suspendApp ApplyCRDs takeBack deleteApp]"
	if got := desiredtest.Describe(&joined.Step(s.item.Step).Step); got != want || len(joined.Removals) > 0 {
		t.Errorf("got %s, and %d removals", got, len(joined.Removals))
	}
}

func TestDecideARemoval(t *testing.T) {
	taken := cluster.Decisions{Removals: []cluster.Removal{{Step: cluster.UpToDate(graph.Addon.ID("web"))}}}
	for name, c := range map[string]struct {
		addons string
		others cluster.Decisions
		want   string
	}{
		"dropped":      {want: "addon/web delete (no longer in the blueprint) [suspendApp uninstallApp deleteApp]"},
		"unmanaged":    {addons: "web: {unmanaged: true}", want: "addon/web update (no longer managed; it keeps running) [suspendApp Disown deleteApp]"},
		"its id taken": {others: taken, want: "gitops/addon/web delete (no longer in the blueprint) [suspendApp uninstallApp deleteApp]"},
	} {
		s := newScene(t, stateOf(t, blueprint.ArgoCD, "", false))
		s.given(synced)
		s.Leaving = []Leaving{{App: s.Apps[0]}}
		state := desiredtest.State(t, desired.Options{}, "cluster: {kubeContext: test}\naddons: {"+c.addons+"}", nil)
		if got := desiredtest.Describe(&Decide(state, s.Snapshot, c.others).Removals[0].Step.Step); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTheNextMoveOfAWait(t *testing.T) {
	start := time.Now()
	faulty, failed := gitops.State{Current: true, Faulty: true}, gitops.State{Current: true, Faulty: true, Failed: true}
	for name, c := range map[string]struct {
		goal goal
		// The states are read every 20 seconds.
		states []gitops.State
		want   []move
	}{
		"ready":                        {goal{}, []gitops.State{{Running: true}, {Ready: true}}, []move{keepWaiting, done}},
		"a failure is retried once":    {goal{mayWrite: true}, []gitops.State{failed, failed}, []move{restart, fail}},
		"but not by a mere wait":       {goal{}, []gitops.State{failed}, []move{fail}},
		"a fault gets time to pass":    {goal{mayWrite: true}, []gitops.State{faulty, faulty, faulty, faulty}, []move{keepWaiting, refresh, refresh, fail}},
		"one that passed is forgotten": {goal{}, []gitops.State{faulty, {Current: true}, faulty, faulty}, []move{keepWaiting, keepWaiting, keepWaiting, keepWaiting}},
		"an idle object is nudged":     {goal{mayWrite: true}, []gitops.State{{}, {}}, []move{keepWaiting, reassess}},
		"ready is not yet synced":      {goal{mayWrite: true, mustSync: true}, []gitops.State{{Current: true, Ready: true}}, []move{restart}},
	} {
		p := progress{nudged: start}
		c.goal.reached = Ready.reached()
		var got []move
		for i, state := range c.states {
			got = append(got, p.next(c.goal, nil, state, start.Add(time.Duration(i)*20*time.Second)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// Clusters hold receipts under these names.
func TestTheNameOfAReceipt(t *testing.T) {
	for want, r := range map[string]Receipt{
		"slipway-gitops-790fa321fe8eceb2": {Step: "addon/web"},
		"slipway-gitops-98e69dc6387e5a6d": {Step: "gitops/setup", Hub: connect.Hub{Cluster: "hub", Region: "eu-west-1", Namespace: "argocd"}},
	} {
		if got := r.ref("shop").Name; got != want {
			t.Errorf("%s is in %s", r.Step, got)
		}
	}
}

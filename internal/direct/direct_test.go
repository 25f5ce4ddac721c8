package direct

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/desired/desiredtest"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

const (
	settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {size: small}\n"
	widgets  = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true}]}
`
	onContext = "cluster: {kubeContext: test}\n"
	webAddon  = "addons: {web: {chart: ./web}}\n"
)

func stateOf(t *testing.T, options desired.Options, text string) *desired.State {
	t.Helper()
	return desiredtest.State(t, options, text, map[string]string{"web/templates/settings.yaml": settings, "operator/crds/widgets.yaml": widgets})
}

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var decoded map[string]any
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

// scene is the add-on web in a cluster that does not have it, for a test to change.
type scene struct {
	*Snapshot
	t     *testing.T
	unit  *render.Unit
	found *Release
}

func newScene(t *testing.T, state *desired.State) scene {
	u := state.Result.Unit("web")
	found := &Unit{Release: Release{Earlier: &release.Earlier{}, Next: u.Rendering, Objects: []Comparison{beside(u.Objects[0], nil)}}}
	inventory := cluster.Inventory{Owner: "shop", Histories: map[string]release.History{}, Namespaces: map[string]map[string]any{}}
	return scene{&Snapshot{Inventory: inventory, Units: map[string]*Unit{"web": found}}, t, u, &found.Release}
}

// installed gives the release a first revision, which is another tool's if it has no owner.
func (s scene) installed(owner string, status common.Status, version string) {
	record := &release.Record{Release: &helmrelease.Release{Version: 1, Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{Version: version}}}}
	if owner != "" {
		record.Note = &release.Note{Revision: 1, Digest: "older"}
	}
	s.found.Earlier = &release.Earlier{Records: []*release.Record{record}, Objects: s.unit.Objects}
	if status == common.StatusDeployed {
		s.found.Earlier.Good = record
	}
	s.Histories["web/web"] = release.History{Namespace: "web", Name: "web", Revisions: []release.Revision{{Number: 1, Status: status, Owner: owner}}}
	s.live("annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: web}")
}

func (s scene) live(metadata string) {
	s.found.Objects[0].Live = object(s.t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: web, "+metadata+"}}")
}

func (s scene) current() {
	s.installed("shop", common.StatusDeployed, "1.0.0")
	s.found.Current = true
}

func (s scene) changed() { s.installed("shop", common.StatusDeployed, "1.0.0") }

func codes(findings diag.Findings) string {
	var found []string
	for _, f := range findings {
		found = append(found, string(f.Code))
	}
	return strings.Join(found, " ")
}

func TestDecideARelease(t *testing.T) {
	immutable := errors.New(`ConfigMap "settings" is invalid: data: Forbidden: field is immutable`)
	ofNeighbour := "annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: db}"
	neighbour := func(s scene, owner string) {
		s.Histories["db/db"] = release.History{Revisions: []release.Revision{{Number: 1, Owner: owner}}}
		s.live(ofNeighbour)
	}
	for name, c := range map[string]struct {
		options        desired.Options
		arrange        func(scene)
		want, findings string
	}{
		"new":        {arrange: func(scene) {}, want: "create (not installed) [installRelease]"},
		"up to date": {arrange: scene.current, want: "none (up to date) []"},
		"new values": {arrange: scene.changed, want: "update (the chart or its values changed) [installRelease]"},
		"new version": {
			arrange: func(s scene) { s.installed("shop", common.StatusDeployed, "0.9.0") },
			want:    "update (the chart moves from 0.9.0 to 1.0.0) [installRelease]",
		},
		"killed": {
			arrange: func(s scene) { s.installed("shop", common.StatusPendingInstall, "1.0.0") },
			want:    "update (an interrupted run left revision 1 pending-install) [installRelease]",
		},
		"drift needs no revision": {
			arrange: func(s scene) {
				s.current()
				s.found.Objects[0].Differences = []kube.Difference{{Field: "data.size", From: "large", To: "small"}}
			},
			want: "update (drift: live objects differ from the release) [reapply]",
		},
		"a deleted password comes back before the upgrade": {
			arrange: func(s scene) { s.changed(); s.found.Vanished = s.unit.Objects },
			want:    "update (the chart or its values changed) [restore installRelease]",
		},
		"regenerate": {
			options: desired.Options{Regenerate: []string{"web"}},
			arrange: func(s scene) { s.changed(); s.found.Generates = true },
			want:    "update (its generated passwords, keys and certificates are made anew; data that holds the old ones is not changed) [installRelease]",
		},
		"another tool's release": {
			arrange: func(s scene) { s.installed("", common.StatusDeployed, "1.0.0") },
			want:    "update (the release web/web was installed by another tool) []", findings: "not-owned",
		},
		"adopted": {
			options: desired.Options{Adopt: true},
			arrange: func(s scene) { s.installed("", common.StatusDeployed, "1.0.0") },
			want:    "adopt (the release web/web was installed by another tool) [installRelease]",
		},
		"back from a GitOps engine": {
			arrange: func(s scene) {
				s.installed("", common.StatusDeployed, "1.0.0")
				s.Holders = []cluster.Holder{{Step: s.unit.Step()}}
			},
			want: "adopt (the release web/web was installed by another tool) [installRelease]",
		},
		"another owner's is never adopted": {
			options: desired.Options{Adopt: true},
			arrange: func(s scene) { s.installed("rival", common.StatusDeployed, "1.0.0") },
			want:    `update (the release web/web belongs to the blueprint with the owner "rival") []`, findings: "not-owned",
		},
		"an object without marks": {
			arrange: func(s scene) { s.live("") },
			want:    "create (not installed) [installRelease]", findings: "not-owned",
		},
		"that object adopted": {
			options: desired.Options{Adopt: true},
			arrange: func(s scene) { s.live("") },
			want:    "adopt (not installed) [installRelease]",
		},
		"an object moves from a release of ours": {
			arrange: func(s scene) { neighbour(s, "shop") },
			want:    "create (not installed) [installRelease]",
		},
		"but not from another owner's": {
			options: desired.Options{Adopt: true},
			arrange: func(s scene) { neighbour(s, "rival") },
			want:    "create (not installed) [installRelease]", findings: "not-owned",
		},
		"an immutable field": {
			arrange: func(s scene) { s.changed(); s.found.Objects[0].Refusal = immutable },
			want:    "update (the chart or its values changed) [installRelease]", findings: "immutable-field",
		},
		"a lookup waits for the add-ons before it": {
			arrange: func(s scene) {
				s.found.Early, s.found.Unrendered = true, &chart.UnansweredError{Err: errors.ErrUnsupported}
			},
			want: "create (not installed; its objects are known once the add-ons before it are ready) [installAfterLookup]",
		},
		"with none before it, that is an error": {
			arrange: func(s scene) { s.found.Unrendered = &chart.UnansweredError{Err: errors.ErrUnsupported} },
			want:    "create (not installed) []", findings: "render-error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := stateOf(t, c.options, onContext+webAddon)
			s := newScene(t, state)
			c.arrange(s)
			decisions := Decide(state, s.Snapshot)
			step := decisions.Step(s.unit.Step())
			if got := desiredtest.Describe(&step.Step); got != "addon/web "+c.want {
				t.Errorf("got %s", got)
			}
			if got := codes(decisions.Findings(state)); got != c.findings {
				t.Errorf("the findings are %q", got)
			}
			if !reflect.DeepEqual(decisions, Decide(state, s.Snapshot)) {
				t.Error("the same snapshot gives other decisions")
			}
		})
	}
}

func TestAnUnhealthyReleaseIsOnlyWaitedFor(t *testing.T) {
	for noWait, want := range map[bool]string{false: "[reapply]", true: "[]"} {
		deployment := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, generation: 2}, spec: {replicas: 1, template: {spec: {}}}, status: {observedGeneration: 1}}"
		state := desiredtest.State(t, desired.Options{NoWait: noWait}, onContext+webAddon, map[string]string{"web/templates/web.yaml": deployment})
		s := newScene(t, state)
		s.current()
		s.found.Objects[0].Live = object(t, deployment)
		step := Decide(state, s.Snapshot).Step(s.unit.Step())
		if got := desiredtest.Describe(&step.Step); got != "addon/web none (up to date) "+want || !strings.HasPrefix(step.Trouble, "Deployment web/web: ") {
			t.Errorf("got %s, with the trouble %q", got, step.Trouble)
		}
	}
}

func TestDecideACRDsFolder(t *testing.T) {
	for name, c := range map[string]struct {
		metadata       string
		adopt          bool
		dropped        []string
		want, findings string
	}{
		"missing":          {want: "create (1 of 1 to apply) [ApplyCRDs]"},
		"ours":             {metadata: "labels: {slipway.dev/owner: shop}", want: "update (1 of 1 to apply) [ApplyCRDs]"},
		"a stored version": {metadata: "labels: {slipway.dev/owner: shop}", dropped: []string{"v0"}, want: "update (1 of 1 to apply) [ApplyCRDs]", findings: "stored-version"},
		"nobody's":         {metadata: "labels: {}", want: "none (up to date) []", findings: "not-owned"},
		"adopted":          {metadata: "labels: {}", adopt: true, want: "adopt (1 of 1 to apply) [ApplyCRDs]"},
		"another owner's":  {metadata: "labels: {slipway.dev/owner: rival}", adopt: true, want: "none (up to date) []", findings: "not-owned"},
	} {
		state := stateOf(t, desired.Options{Adopt: c.adopt}, onContext+"addons: {operator: {chart: ./operator}}")
		compared := Comparison{Edit: cluster.Edit{Object: state.Result.Units[0].CRDs[0]}, Dropped: c.dropped}
		if c.metadata != "" {
			compared.Live = object(t, "{kind: CustomResourceDefinition, metadata: {"+c.metadata+"}}")
		}
		found := &Unit{CRDs: CRDs{Shipped: []Comparison{compared}}, Release: Release{Current: true}}
		step := Decide(state, &Snapshot{Inventory: cluster.Inventory{Owner: "shop"}, Units: map[string]*Unit{"operator": found}}).Step(graph.CRDs.ID("operator"))
		if got := desiredtest.Describe(&step.Step); got != "crds/operator "+c.want || codes(step.Findings) != c.findings {
			t.Errorf("%s: got %s, with %q", name, got, codes(step.Findings))
		}
	}
}

func TestDecideANamespace(t *testing.T) {
	labelled := func(manager string) string {
		return `labels: {tier: old}, managedFields: [{manager: "` + manager + `", operation: Apply, fieldsV1: {"f:metadata": {"f:labels": {"f:tier": {}}}}}]`
	}
	for name, c := range map[string]struct{ metadata, want string }{
		"missing":                 {"", "create (does not exist) [createNamespace]"},
		"terminating":             {"deletionTimestamp: now", "create (does not exist) [createNamespace]"},
		"a label that we dropped": {labelled(kube.LabelManager("shop")), "update (its labels differ) [labelNamespace]"},
		"another owner's label":   {labelled(kube.LabelManager("rival")), "none (exists) []"},
		"a person's label":        {labelled("kubectl"), "none (exists) []"},
	} {
		state := stateOf(t, desired.Options{}, onContext+webAddon)
		s := newScene(t, state)
		if c.metadata != "" {
			s.Namespaces["web"] = object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: web, "+c.metadata+"}}")
		}
		if got := desiredtest.Describe(&Decide(state, s.Snapshot).Step(graph.Namespace.ID("web")).Step); got != "namespace/web "+c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func leaving(key, name string, note release.Note) Leaving {
	note.Addon, note.Key = key, key
	return Leaving{Leaving: cluster.Leaving{Release: name, Note: note}}
}

func TestDecideARemoval(t *testing.T) {
	for name, c := range map[string]struct {
		addons, key string
		note        release.Note
		want        string
		findings    string
	}{
		"dropped":   {key: "db", want: "addon/db delete (no longer in the blueprint) [uninstallRelease]"},
		"moved":     {key: "web", want: "release/old/place delete (no longer in the blueprint) [uninstallRelease]"},
		"unmanaged": {addons: ", db: {unmanaged: true}", key: "db", want: "addon/db update (no longer managed; it keeps running) [Disown]"},
		"another file's, with the same owner": {
			key: "db", note: release.Note{Source: "other.yaml"}, want: "addon/db delete (no longer in the blueprint) [uninstallRelease]", findings: "not-owned",
		},
	} {
		state := stateOf(t, desired.Options{}, onContext+"addons: {web: {chart: ./web}"+c.addons+"}")
		s := newScene(t, state)
		s.Leaving = []Leaving{leaving(c.key, "old/place", c.note)}
		decisions := Decide(state, s.Snapshot)
		if got := desiredtest.Describe(&decisions.Removals[0].Step.Step); got != c.want || codes(decisions.Findings(state)) != c.findings {
			t.Errorf("%s: got %s, with %q", name, got, codes(decisions.Findings(state)))
		}
	}
}

func TestTheOrderOfATeardown(t *testing.T) {
	pvc, crd := kube.Core("PersistentVolumeClaim", "db", "data"), kube.CRD("widgets.example.com")
	namespace := Contents{Ref: kube.Core("Namespace", "", "db")}
	for name, c := range map[string]struct {
		remains     Remains
		order, kept string
	}{
		"each goes before what it needed": {Remains{}, "addon/db addon/volumes", ""},
		"data keeps its namespace": {
			Remains{Leftovers: Leftovers{Kept: []kube.Ref{pvc}, Namespaces: []Contents{namespace}}},
			"addon/db addon/volumes", "PersistentVolumeClaim db/data, Namespace db",
		},
		"data goes while its controllers run": {
			Remains{Leftovers: Leftovers{PVCs: []kube.Ref{pvc}, CRDs: []kube.Ref{crd}, Namespaces: []Contents{namespace}}},
			"cluster/custom-objects addon/db cluster/claims addon/volumes cluster/crds namespace/db", "",
		},
		"load balancers go first": {
			Remains{Drain: Drain{LoadBalancers: []kube.Ref{kube.Core("Service", "shop", "front")}}},
			"cluster/balancers addon/db addon/volumes", "",
		},
	} {
		state := (&desired.Source{Request: stateOf(t, desired.Options{}, onContext).Request}).Nothing(false)
		s := &Snapshot{Leaving: []Leaving{
			leaving("volumes", "kube-system/volumes", release.Note{Roles: []string{string(catalog.VolumeDriver)}}),
			leaving("db", "db/db", release.Note{Needs: []string{"volumes"}}),
		}}
		g := &graph.Graph{}
		kept, _ := MergeDown(g, state, s, c.remains, Decide(state, s).Removals)
		steps, err := g.Sorted()
		var order []string
		for _, step := range steps {
			order = append(order, step.ID.String())
		}
		if err != nil || strings.Join(order, " ") != c.order || strings.Join(kept, ", ") != c.kept {
			t.Errorf("%s: the order is %v, and %v is kept: %v", name, order, kept, err)
		}
	}
}

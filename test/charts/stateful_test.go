//go:build charts

package charts_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cli/confine"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/plan"
)

const (
	statefulContext     = "stateful"
	statefulKubeVersion = "1.36"
)

// TestStatefulChartsKeepTheirPasswords gives each chart a blueprint and a namespace of its own, on one cluster.
func TestStatefulChartsKeepTheirPasswords(t *testing.T) {
	s := newSuite(t)
	sandbox := sandboxtest.Start(t, 0)
	kubeconfig, err := sandbox.Context(t.Context(), statefulContext, statefulKubeVersion)
	must(t, err)
	config, err := sandboxtest.Admin(t.Context(), sandbox, statefulContext)
	must(t, err)
	guard, options := confine.New(sandbox), s.options
	options.Offline, options.AWS, options.Dial = false, guard.AWS(region), guard.Dial
	options.Kubeconfig = func(context.Context, string) ([]byte, error) { return kubeconfig, nil }

	for _, subject := range statefulCharts() {
		t.Run(subject.name, func(t *testing.T) {
			t.Parallel()
			r := &statefulRelease{chart: subject, store: s.store, options: options, api: corev1.NewForConfigOrDie(config)}
			r.liveThrough(t)
		})
	}
}

// statefulRelease is one chart on the cluster, with what it has made so far.
type statefulRelease struct {
	chart   statefulChart
	store   *chart.Store
	options slipway.Options
	api     corev1.CoreV1Interface

	generated secretValues
	claims    map[string]types.UID
}

func (r *statefulRelease) liveThrough(t *testing.T) {
	small := parseValues(t, r.chart.values)
	large := valuesutil.MergeTables(parseValues(t, r.chart.scaleUp), parseValues(t, r.chart.values))

	r.deploy(t, "the first up", r.chart.older, small)
	r.deploy(t, "the scale-up", r.chart.older, large)
	r.deploy(t, "the new version", r.chart.newer, large)

	r.change(t, "the removal", r.blueprint(t, map[string]any{}))
	r.checkKept(t, "the removal")

	last := r.deploy(t, "the return", r.chart.newer, large)

	r.options.DeleteData = true
	r.run(t, "down", slipway.Down, last)
	for _, key := range r.liveSecrets(t).keys() {
		t.Errorf("down has left %s", key)
	}
	for _, name := range slices.Sorted(maps.Keys(r.liveClaims(t))) {
		t.Errorf("down has left the claim %s", name)
	}
}

// deploy brings a version up, checks the older values and claims, and remembers the new ones.
func (r *statefulRelease) deploy(t *testing.T, step, version string, values map[string]any) *blueprint.Blueprint {
	t.Helper()
	name := r.chart.name
	addon := map[string]any{"chart": name, "repository": r.chart.repository, "version": version, "namespace": name, "values": values}
	b := r.blueprint(t, map[string]any{name: addon})
	r.change(t, step, b)
	r.checkKept(t, step)

	loaded, err := r.store.Load(t.Context(), chart.Source{Name: name, Version: version, Repository: r.chart.repository})
	must(t, err)
	underHelm, live := generatedByHelm(t, loaded.Chart, values), r.liveSecrets(t)
	r.generated, r.claims = secretValues{}, r.liveClaims(t)
	for key := range underHelm {
		if live[key] == "" {
			t.Fatalf("after %s, %s has no value", step, key)
		}
		r.generated[key] = live[key]
	}
	if len(r.generated) == 0 || len(r.claims) == 0 {
		t.Fatalf("after %s, the chart has %d generated values and %d claims, and the test needs both", step, len(r.generated), len(r.claims))
	}
	t.Logf("after %s, there are %d generated values and %d claims", step, len(r.generated), len(r.claims))
	for _, fault := range r.generated.sharedUnlike(underHelm) {
		t.Errorf("after %s, %s", step, fault)
	}
	return b
}

// change runs an up that must have something to do, and must leave nothing to do.
func (r *statefulRelease) change(t *testing.T, step string, b *blueprint.Blueprint) {
	t.Helper()
	if r.run(t, step, slipway.Up, b).Empty() {
		t.Fatalf("%s has changed nothing", step)
	}
	for _, s := range r.run(t, "the plan after "+step, slipway.Plan, b).Steps {
		if s.Action != plan.None {
			t.Errorf("after %s, the plan would %s %s: %s %v", step, s.Action, s.ID, s.Reason, s.Changes)
		}
	}
}

func (r *statefulRelease) checkKept(t *testing.T, step string) {
	t.Helper()
	secrets, claims := r.liveSecrets(t), r.liveClaims(t)
	for _, key := range r.generated.keys() {
		if secrets[key] == "" {
			t.Errorf("%s has deleted %s", step, key)
		} else if secrets[key] != r.generated[key] && !renewed(key, r.generated, secrets) {
			t.Errorf("%s has changed %s", step, key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.claims)) {
		if claims[name] != r.claims[name] {
			t.Errorf("%s has deleted or replaced the claim %s", step, name)
		}
	}
}

func (r *statefulRelease) run(t *testing.T, name string, do command, b *blueprint.Blueprint) *plan.Plan {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), runLimit)
	defer cancel()
	began := time.Now()
	p, err := do(ctx, b, r.options)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	t.Logf("%s took %s", name, time.Since(began).Round(time.Second))
	if len(p.Findings) > 0 {
		t.Log(p.Findings)
	}
	return p
}

func (r *statefulRelease) blueprint(t *testing.T, addons map[string]any) *blueprint.Blueprint {
	t.Helper()
	data, err := yaml.Marshal(map[string]any{
		"apiVersion": "slipway.dev/v1",
		"kind":       "Blueprint",
		"name":       r.chart.name,
		"cluster":    map[string]any{"kubeContext": statefulContext},
		"addons":     addons,
	})
	must(t, err)
	b, err := blueprint.Parse(t.Context(), r.chart.name+".yaml", data)
	must(t, err)
	return b
}

func (r *statefulRelease) liveSecrets(t *testing.T) secretValues {
	t.Helper()
	secrets, err := r.api.Secrets(r.chart.name).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	return valuesOf(secrets.Items)
}

func (r *statefulRelease) liveClaims(t *testing.T) map[string]types.UID {
	t.Helper()
	claims, err := r.api.PersistentVolumeClaims(r.chart.name).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	uids := map[string]types.UID{}
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil {
			uids[claim.Name] = claim.UID
		}
	}
	return uids
}

func parseValues(t *testing.T, text string) map[string]any {
	t.Helper()
	values := map[string]any{}
	if text != "" {
		must(t, yaml.Unmarshal([]byte(text), &values))
	}
	return values
}

package slipway_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cli/confine"
	"github.com/eks-slipway/slipway/internal/sandbox/control"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/plan"
)

// lab is a cluster in which someone else may act at the worst moment.
type lab struct {
	*testing.T
	options    slipway.Options
	configMaps typedcorev1.ConfigMapInterface
}

func startLab(t *testing.T) lab {
	sandbox := sandboxtest.Start(t, 0)
	kubeconfig, err := sandbox.Context(t.Context(), "lab", "")
	if err != nil {
		t.Fatal(err)
	}
	config, err := sandboxtest.Admin(t.Context(), sandbox, "lab")
	if err != nil {
		t.Fatal(err)
	}
	options := slipway.Options{Kubeconfig: func(context.Context, string) ([]byte, error) { return kubeconfig, nil }}
	return lab{t, options, typedcorev1.NewForConfigOrDie(config).ConfigMaps("default")}
}

// blueprint has an add-on for each name, with a ConfigMap of that name.
func (l lab) blueprint(name, colour string, addons ...string) *blueprint.Blueprint {
	builder := blueprint.New(name).Cluster(blueprint.Cluster{KubeContext: "lab"})
	for _, addon := range addons {
		file := filepath.Join(l.TempDir(), "objects.yaml")
		text := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {colour: %s, size: small}}", addon, colour)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			l.Fatal(err)
		}
		builder.Addon(addon, blueprint.Addon{Manifests: []string{file}, Namespace: "default"})
	}
	b, err := builder.Build(l.Context())
	if err != nil {
		l.Fatal(err)
	}
	return b
}

func (l lab) up(b *blueprint.Blueprint) {
	if _, err := slipway.Up(l.Context(), b, l.options); err != nil {
		l.Fatal(err)
	}
}

func (l lab) editByHand(name string) {
	if _, err := l.configMaps.Patch(l.Context(), name, types.MergePatchType, []byte(`{"data": {"size": "large"}}`), metav1.PatchOptions{}); err != nil {
		l.Error(err)
	}
}

func (l lab) wantColour(name, want string) {
	l.Helper()
	live, err := l.configMaps.Get(l.Context(), name, metav1.GetOptions{})
	if err != nil || live.Data["colour"] != want {
		l.Errorf("%s is %q, want %q: %v", name, live.Data["colour"], want, err)
	}
}

func TestARunDoesNoMoreThanWasApproved(t *testing.T) {
	started := startLab(t)
	for name, test := range map[string]func(lab){
		"between the prompt and the lock": changeAfterThePrompt, "an object made meanwhile": objectAfterThePrompt,
		"between waves": changeBetweenWaves, "hazards": hazardsInAFleet,
	} {
		t.Run(name, func(t *testing.T) { test(lab{t, started.options, started.configMaps}) })
	}
}

func changeAfterThePrompt(l lab) {
	l.up(l.blueprint("prompt", "red", "prompt"))
	declined, asked := errors.New("declined"), false
	l.options.Confirm = func(context.Context, *plan.Plan) error {
		if asked {
			return declined
		}
		asked = true
		l.editByHand("prompt")
		return nil
	}
	if _, err := slipway.Up(l.Context(), l.blueprint("prompt", "blue", "prompt"), l.options); !errors.Is(err, declined) {
		l.Errorf("the same step with one more change was not asked about: %v", err)
	}
	l.wantColour("prompt", "red")
}

func objectAfterThePrompt(l lab) {
	l.options.Confirm = func(ctx context.Context, _ *plan.Plan) error {
		theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}, Data: map[string]string{"colour": "green"}}
		_, err := l.configMaps.Create(ctx, theirs, metav1.CreateOptions{})
		return err
	}
	_, err := slipway.Up(l.Context(), l.blueprint("meanwhile", "red", "theirs"), l.options)
	if findings, _ := errors.AsType[diag.Findings](err); !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Code == diag.NotOwned }) {
		l.Errorf("got %v, want not-owned", err)
	}
	l.wantColour("theirs", "green")
}

func inWaves(blueprints ...*blueprint.Blueprint) *blueprint.Fleet {
	fleet := &blueprint.Fleet{}
	for _, b := range blueprints {
		fleet.Waves = append(fleet.Waves, blueprint.Wave{Clusters: []blueprint.FleetCluster{{Blueprint: b}}})
	}
	return fleet
}

func changeBetweenWaves(l lab) {
	l.up(l.blueprint("late", "red", "late"))
	fleet := inWaves(l.blueprint("early", "blue", "early"), l.blueprint("late", "blue", "late"))
	planned, err := slipway.PlanFleet(l.Context(), fleet, always(l.options))
	if err != nil {
		l.Fatal(err)
	}
	outcomes, err := slipway.UpFleet(l.Context(), fleet, slipway.FleetOptions{
		Options: func(_ context.Context, name string, _ blueprint.FleetCluster) (slipway.Options, error) {
			o := l.options
			o.Approved = planned[slices.IndexFunc(planned, func(p slipway.Outcome) bool { return p.Name == name })].Plan
			o.OnEvent = func(e plan.Event) {
				if e.Step == "addon/early" && e.State == plan.Done {
					l.editByHand("late")
				}
			}
			return o, nil
		},
	})
	if !errors.As(err, new(*plan.UnapprovedError)) || outcomes[0].Err != nil {
		l.Errorf("got %v, want the second wave refused", err)
	}
	l.wantColour("early", "blue")
	l.wantColour("late", "red")
}

func hazardsInAFleet(l lab) {
	l.up(l.blueprint("first", "red", "first"))
	l.up(l.blueprint("second", "red", "one", "two", "three"))
	fleet := inWaves(l.blueprint("first", "blue", "first"), l.blueprint("second", "blue"))
	confirming := always(l.options)
	confirming.Confirm = func(context.Context, []slipway.Outcome) error { return nil }
	if _, err := slipway.UpFleet(l.Context(), fleet, confirming); !errors.As(err, new(*plan.HazardError)) {
		l.Errorf("got %v, want the hazard refused", err)
	}
	l.wantColour("first", "red")
	l.wantColour("one", "red")

	l.options.Allow = []plan.HazardKind{plan.Removal}
	if _, err := slipway.UpFleet(l.Context(), fleet, always(l.options)); err != nil {
		l.Error(err)
	}
	l.wantColour("first", "blue")
}

func TestTheSecondCheckOfAnUpgradeIsHeldToThePlan(t *testing.T) {
	const region = "eu-west-1"
	ctx, sandbox := t.Context(), sandboxtest.Start(t, 0)
	guard := confine.New(sandbox)
	l := lab{T: t, options: slipway.Options{AWS: guard.AWS(region), Dial: guard.Dial, NoWait: true}}
	if err := confine.SignIn(ctx, sandbox, l.options.AWS, control.SignIn{Region: region, Cluster: "hops"}); err != nil {
		t.Fatal(err)
	}
	b := l.blueprint("hops", "red", "settings")
	b.Cluster = blueprint.Cluster{Region: region, Version: "1.35", AutoMode: true}
	l.up(b)
	connect := func() {
		config, err := sandboxtest.Admin(ctx, sandbox, "hops")
		if err != nil {
			t.Fatal(err)
		}
		l.configMaps = typedcorev1.NewForConfigOrDie(config).ConfigMaps("default")
	}
	connect()

	b.Cluster.Version = "1.36"
	approved, err := slipway.Plan(ctx, b, l.options)
	if err != nil {
		t.Fatal(err)
	}
	l.options.Approved = approved
	l.options.OnEvent = func(e plan.Event) {
		if e.Step == "aws/upgrade/1.36/control-plane" && e.State == plan.Started {
			l.editByHand("settings")
		}
	}
	_, err = slipway.Up(ctx, b, l.options)
	if refusal, _ := errors.AsType[*plan.UnapprovedError](err); refusal == nil || refusal.Excess.Steps[0].ID != "addon/settings" {
		t.Fatalf("got %v, want the step that was to rest refused", err)
	}
	connect()
	if live, err := l.configMaps.Get(ctx, "settings", metav1.GetOptions{}); err != nil || live.Data["size"] != "large" {
		t.Errorf("the edit was overwritten: %v, %v", live.Data, err)
	}
}

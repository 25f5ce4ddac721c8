package validate

import (
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// samples is the valid objects, and a judge for them and what is made of them.
type samples struct {
	objects []*unstructured.Unstructured
	crd     *unstructured.Unstructured
	pools   *Custom
}

func loadSamples(t *testing.T) samples {
	t.Helper()
	data, err := os.ReadFile("testdata/valid.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var s samples
	for text := range strings.SplitSeq(string(data), "\n---\n") {
		object := &unstructured.Unstructured{Object: parse(t, text)}
		if s.objects = append(s.objects, object); object.GetKind() == "CustomResourceDefinition" {
			s.crd = object
		}
	}
	if s.pools, err = NewCustom(s.crd.Object, "v1", apis.Newest); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s samples) judge(t *testing.T, object map[string]any, minor int) []Problem {
	if object["kind"] == "Pool" {
		return s.pools.Validate(t.Context(), object, "default")
	}
	return BuiltIn(t.Context(), object, "default", minor)
}

func TestValidObjectsPassAndAreLeftAlone(t *testing.T) {
	s := loadSamples(t)
	for _, object := range s.objects {
		before := object.DeepCopy()
		if problems := s.judge(t, object.Object, apis.Newest); len(problems) > 0 {
			t.Errorf("%s %s: %v", object.GetKind(), object.GetName(), problems)
		}
		if text(object.Object) != text(before.Object) {
			t.Errorf("%s %s was changed", object.GetKind(), object.GetName())
		}
	}
}

func TestProblems(t *testing.T) {
	s := loadSamples(t)
	const (
		pod     = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: "
		service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: "
		pool    = "{apiVersion: example.com/v1, kind: Pool, metadata: {name: p}, spec: "
	)
	for _, tc := range []struct {
		object string
		cause  Cause
		want   string
	}{
		{pod + "{containers: [{name: a, image: a, imagePolicy: Always}]}}", Unknown, "spec.containers[0].imagePolicy: unknown field"},
		{pod + "{containers: [{name: a, image: a, env: [{name: A, value: 1}]}]}}", WrongType, "spec.containers[0].env[0].value: must be a string, not a whole number"},
		{pod + "{containers: [{name: a, image: a, resources: {limits: {memory: 1GB}}}]}}", Invalid, "spec.containers[0].resources.limits[memory]: quantities must match"},
		{pod + "{containers: [{name: a}]}}", Missing, "spec.containers[0].image: required value"},
		{"{apiVersion: v1, kind: ConfigMap, metadata: {name: c, finalizers: [a.b/c, a.b/c]}}", Duplicate, `duplicate entries for key [="a.b/c"]`},
		{service + "{ports: [{port: 70000}]}}", Invalid, "spec.ports[0].port: invalid value: 70000"},
		{service + "{type: NodePort, ports: [{port: 80, nodePort: 80}]}}", Invalid, "80 is outside the range of node ports"},
		{"{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: c}, spec: {schedul: x}}", Unknown, "spec.schedul: unknown field"},
		{pool + "{max: 0}}", Invalid, "min must not exceed max"},
		{pool + "{max: 1, ports: [{name: a, wieght: 1}]}}", Unknown, "spec.ports[0].wieght: unknown field"},
		{pool + "{max: 1, zones: [a, a]}}", Duplicate, "spec.zones[1]: duplicate value"},
		{pool + "{max: null}}", Null, "must be of type integer"},
		{pool + "{max: many}}", WrongType, "must be of type integer"},
		{pool + "{}}", Missing, "spec.max: required value"},
	} {
		problems := s.judge(t, parse(t, tc.object), apis.Newest)
		if !slices.ContainsFunc(problems, func(p Problem) bool {
			return p.Cause == tc.cause && strings.Contains(p.String(), tc.want) && (p.Cause != Unknown || len(p.Known) > 0)
		}) {
			t.Errorf("%s\ngot %+v\nwant %q", tc.object, problems, tc.want)
		}
	}
}

func TestEachReleaseHasItsOwnRules(t *testing.T) {
	for _, tc := range []struct {
		spec  string
		since int
	}{{"topologyKeys: ['*']", 22}, {"externalIPs: [010.0.0.1]", 36}} {
		object := parse(t, "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}], "+tc.spec+"}}")
		if got := BuiltIn(t.Context(), object, "default", tc.since-1); len(got) != 1 || got[0].Doubt == "" {
			t.Errorf("%s is refused too early: %v", tc.spec, got)
		}
		if got := BuiltIn(t.Context(), object, "default", tc.since); len(got) != 1 || got[0].Doubt != "" {
			t.Errorf("%s in 1.%d: %+v", tc.spec, tc.since, got)
		}
		if got := BuiltIn(t.Context(), object, "default", apis.Newest+1); len(got) != 1 || got[0].Doubt == "" {
			t.Errorf("%s in an unknown release: %+v", tc.spec, got)
		}
	}
}

func TestSecretsStayOutOfProblems(t *testing.T) {
	for _, object := range []string{
		`{apiVersion: v1, kind: Secret, metadata: {name: s}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter2}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: "hunter2!"}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: [hunter2]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: s, labels: {a: 'hunter2"x'}}}`,
	} {
		problems := BuiltIn(t.Context(), parse(t, object), "default", apis.Newest)
		if len(problems) == 0 || strings.Contains(text(problems), "hunter2") {
			t.Errorf("%s: %v", object, problems)
		}
	}
}

func TestEveryStrategyHasItsTypes(t *testing.T) {
	s := theServer()
	for kind, strategy := range s.strategies {
		gvk := kind.WithVersion("v1")
		history, _ := apis.Lookup(gvk)
		if !s.schemeOf(gvk).Recognizes(kind.WithVersion(runtime.APIVersionInternal)) || history.Namespaced != strategy.NamespaceScoped() {
			t.Errorf("%s is not registered, or has another kind's strategy", kind)
		}
		empty := map[string]any{"apiVersion": gvk.GroupVersion().String(), "kind": kind.Kind, "metadata": map[string]any{"name": "a/b"}}
		if problems := BuiltIn(t.Context(), empty, "default", apis.Newest); !strings.Contains(text(problems), "metadata.name") {
			t.Errorf("%s with a bad name: %v", kind, problems)
		}
	}
}

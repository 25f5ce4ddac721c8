package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/kube/apis"
)

func input(t *testing.T, files map[string]string) chart.Input {
	t.Helper()
	dir := t.TempDir()
	files["Chart.yaml"] = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := chart.LoadPath(dir)
	if err != nil {
		t.Fatal(err)
	}
	return chart.Input{Chart: loaded, Values: map[string]any{}, Release: "r", Namespace: "ns", KubeVersion: "v1.36.0", Kinds: kube.Kinds{}.With(apis.Served(36)...)}
}

func mustRender(t *testing.T, in chart.Input, live *chart.Live) *chart.Rendering {
	t.Helper()
	r, err := chart.Parser{}.Render(t.Context(), in, live)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func configMap(metadata, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {a: %s}}\n", metadata, value)
}

func renderText(t *testing.T, docs ...string) (chart.Input, *chart.Rendering) {
	t.Helper()
	in := input(t, map[string]string{"templates/all.yaml": strings.Join(docs, "---\n")})
	return in, mustRender(t, in, nil)
}

// describe gives each object's name and value, and a hook's events.
func describe(objects []*chart.Object) string {
	var parts []string
	for _, o := range objects {
		part := o.Name + "=" + kube.Text(o.Data, "data", "a")
		if o.Hook != nil {
			part += fmt.Sprint(o.Hook.Events)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestARecordGivesBackItsObjects(t *testing.T) {
	in := input(t, map[string]string{
		"templates/a.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    text\n---\n# nothing\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata:\n  a: |+\n    text\n\n\n---\n",
		"templates/list.yaml":  "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c, namespace: x}}",
		"templates/hooks.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: t, annotations: {helm.sh/hook: test}}\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: h, annotations: {helm.sh/hook: 'pre-install, pre-upgrade'}}",
	})
	rendering := mustRender(t, in, nil)
	if len(rendering.Objects) != 3 || len(rendering.Hooks) != 1 || len(rendering.Tests) != 1 {
		t.Fatalf("%v, %v, %v", chart.Refs(rendering.Objects), chart.Refs(rendering.Hooks), chart.Refs(rendering.Tests))
	}
	encoded, err := newRecord(in, rendering, Note{Key: "k"}).encode()
	if err != nil {
		t.Fatal(err)
	}
	record, err := decodeRecord(bytes.NewReader(encoded))
	if err != nil || record.Note.Key != "k" {
		t.Fatal(record, err)
	}
	objects, _, err := (&Manager{Kinds: in.Kinds}).Stored(record)
	if err != nil || len(objects) != 3 {
		t.Fatal(objects, err)
	}
	for i, o := range objects {
		if want := rendering.Objects[i]; o.Ref != want.Ref || o.File != want.File || !bytes.Equal(o.JSON, want.JSON) {
			t.Errorf("got %s from %s, want %s from %s", o.JSON, o.File, want.JSON, want.File)
		}
	}
	if objects[0].Namespace != "ns" || objects[2].Namespace != "" {
		t.Error(chart.Refs(objects))
	}
}

func TestAListHookComesBackFromItsRecord(t *testing.T) {
	in, r := renderText(t, "{apiVersion: v1, kind: List, metadata: {name: list, annotations: {helm.sh/hook: pre-delete, helm.sh/hook-weight: '3'}}, items: ["+
		configMap("name: a", "x")+", "+configMap("name: b", "z")+"]}\n")
	_, hooks, err := (&Manager{Kinds: in.Kinds}).Stored(newRecord(in, r, Note{}))
	if err != nil || describe(hooks) != "a=x[pre-delete] b=z[pre-delete]" {
		t.Fatal(describe(hooks), err)
	}
	for i, o := range hooks {
		if !bytes.Equal(o.JSON, r.Hooks[i].JSON) || o.Hook.Weight != 3 || o.Hook.Name != "list" || !IsHook(o.Copy()) {
			t.Errorf("got %s as %+v, want %s", o.JSON, o.Hook, r.Hooks[i].JSON)
		}
	}
}

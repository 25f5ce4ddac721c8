package chart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
)

// patchInput returns the input for a chart of plain text, with patches that are written as in a blueprint.
func patchInput(t *testing.T, objects, patches string) Input {
	t.Helper()
	var written []blueprint.Patch
	if err := yaml.Unmarshal([]byte(patches), &written); err != nil {
		t.Fatal(err)
	}
	in := Input{Chart: Generated("app", []File{{Name: "all.yaml", Data: []byte(objects)}}), Values: map[string]any{}, Release: "app", Namespace: "home", KubeVersion: "v1.36.0"}
	for _, p := range written {
		in.Patches = append(in.Patches, Patch{Body: p.Patch, Target: p.Target, Place: "slipway.yaml:7", Required: true})
	}
	return in
}

func TestPatches(t *testing.T) {
	const (
		a   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}"
		b   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: away, labels: {tier: web}}"
		job = "{apiVersion: batch/v1, kind: Job, metadata: {generateName: run-}"
		set = "patch: {data: {k: v}}"
		kv  = ", data: {k: v}}"
	)
	pod := func(name string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: a}}, spec: {volumes: [{name: a, configMap: {name: " + name + "}}]}}"
	}
	binding := func(account string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}, " +
			"subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: a, namespace: away}, {kind: ServiceAccount, name: " + account + "}]}"
	}
	both := []string{a + "}", b + "}"}
	for name, c := range map[string]struct {
		objects []string
		patches string
		want    []string
	}{
		"a name is a whole pattern":  {both, `[{target: {name: "a|x"}, ` + set + `}, {target: {kind: Config}, patch: {data: {x: z}}}]`, []string{a + kv, b + "}"}},
		"by label":                   {both, `[{target: {labelSelector: tier=web}, ` + set + `}]`, []string{a + "}", b + kv}},
		"the release's namespace":    {both, `[{target: {namespace: home}, ` + set + `}]`, []string{a + kv, b + "}"}},
		"which is not default":       {both, `[{target: {namespace: default}, ` + set + `}]`, both},
		"named with its namespace":   {both, `[{patch: {kind: ConfigMap, metadata: {name: a, namespace: home}, data: {k: v}}}]`, []string{a + kv, b + "}"}},
		"named in another namespace": {both, `[{patch: {kind: ConfigMap, metadata: {name: b}, data: {k: v}}}]`, both},
		"named in another group":     {both, `[{patch: {apiVersion: example.com/v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}}]`, both},
		"deleted":                    {both, `[{target: {name: a}, patch: {$patch: delete}}, {target: {}, ` + set + `}]`, []string{b + kv}},
		"null removes":               {[]string{a + kv}, `[{target: {}, patch: {data: null}}]`, []string{a + "}"}},
		"also a label":               {both, `[{target: {labelSelector: tier}, patch: {metadata: {labels: {tier: null, x/z: null, k: v}}}}]`, []string{a + "}", strings.Replace(b, "tier: web", "k: v", 1) + "}"}},
		"and all labels":             {both, `[{target: {}, patch: {metadata: {labels: null}}}]`, []string{a + "}", strings.Replace(b, ", labels: {tier: web}", "", 1) + "}"}},
		"no name":                    {[]string{job + "}"}, `[{target: {}, patch: {spec: {backoffLimit: 1}}}]`, []string{job + ", spec: {backoffLimit: 1}}"}},
		"a rename is followed": {
			[]string{a + "}", pod("a")},
			`[{target: {kind: ConfigMap}, patch: [{op: replace, path: /metadata/name, value: c}]}, {target: {name: a}, ` + set + `}]`,
			[]string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}" + kv, pod("c")},
		},
		"by references of its kind and namespace": {
			[]string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}", pod("a"), binding("a, namespace: home")},
			`[{target: {kind: ServiceAccount}, patch: [{op: replace, path: /metadata/name, value: c}, {op: add, path: /metadata/namespace, value: new}]}]`,
			[]string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: c, namespace: new}}", binding("c, namespace: new"), pod("a")},
		},
		"scalars keep their types": {
			[]string{`{apiVersion: example.com/v1, kind: W, metadata: {name: w}, spec: {id: "012", day: 2020-01-01, flag: yes, word: "on", big: 12345678901, port: "http", text: "a\n\u0085b ", list: [1]}}`},
			`[{target: {}, patch: {spec: {port: 80, new: "1e3", list: [2]}}}, {target: {}, patch: [{op: add, path: /spec/more, value: "no"}]}]`,
			[]string{`{apiVersion: example.com/v1, kind: W, metadata: {name: w}, spec: {id: "012", day: "2020-01-01", flag: true, word: "on", big: 12345678901, port: 80, text: "a\n\u0085b ", list: [2], new: "1e3", more: "no"}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := Parser{}.Render(t.Context(), patchInput(t, strings.Join(c.objects, "\n---\n"), c.patches), nil)
			if err != nil {
				t.Fatal(err)
			}
			var got, stored, want []string
			for _, o := range out.Objects {
				data, _ := yaml.YAMLToJSON([]byte(o.Text))
				got, stored = append(got, string(o.JSON)), append(stored, string(data))
			}
			for _, text := range c.want {
				data, _ := yaml.YAMLToJSON([]byte(text))
				want = append(want, string(data))
			}
			if diff := cmp.Diff(want, got) + cmp.Diff(want, stored); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}

func TestObjectThatNoPatchChangesKeepsItsText(t *testing.T) {
	const kept = "{apiVersion: v1, kind: Pod, metadata: {name: a}} # as written\n"
	out, err := Parser{}.Render(t.Context(), patchInput(t, kept+"---\n{apiVersion: v1, kind: Pod, metadata: {name: b}}", "[{target: {name: b}, patch: {spec: {hostname: b}}}]"), nil)
	if err != nil || strings.TrimSpace(out.Objects[0].Text) != strings.TrimSpace(kept) {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestPatchMakesAndChangesHooks(t *testing.T) {
	const objects = "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Pod, metadata: {name: b, annotations: {helm.sh/hook: pre-install}}}"
	out, err := Parser{}.Render(t.Context(), patchInput(t, objects, `
- {target: {name: a}, patch: {metadata: {annotations: {helm.sh/hook: post-install, helm.sh/hook-weight: "3"}}}}
- {target: {name: b}, patch: {metadata: {annotations: {helm.sh/hook: null}}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(out.Hooks) != 1 || len(out.Objects) != 1 || out.Objects[0].Name != "b" {
		t.Fatalf("the hooks are %v and the objects %v", Refs(out.Hooks), Refs(out.Objects))
	}
	if hook := out.Hooks[0]; hook.Hook.Weight != 3 || hook.Hook.Manifest != hook.Text || hook.File != "app/templates/objects.yaml" {
		t.Errorf("the hook is %+v", hook.Hook)
	}
}

func TestPatchThatDoesNotApply(t *testing.T) {
	const object = "{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {note: hunter2}}, stringData: {k: hunter2}}"
	for patch, want := range map[string]string{
		`[{op: remove, path: /data/k}]`:                                    "doc is missing path",
		`[{op: remove, path: /metadata/name}]`:                             "missing metadata.name",
		`[{op: replace, path: /metadata, value: 3}]`:                       "",
		`[{op: remove, path: /apiVersion}]`:                                "needs both apiVersion and kind",
		`[{op: test, path: /stringData/k, value: x}]`:                      "test failed",
		`{stringData: [hunter2]}`:                                          "expected a map but got a list",
		"[" + strings.Repeat(`{op: copy, from: "", path: /a}, `, 70) + "]": "too many copy operations",
	} {
		_, err := Parser{}.Render(t.Context(), patchInput(t, object, "[{target: {}, patch: "+patch+"}]"), nil)
		if err == nil {
			t.Errorf("%s applies", patch)
			continue
		}
		message := err.Error()
		if !strings.Contains(message, "slipway.yaml:7 does not apply to Secret home/a") || !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%s: got %q, want %q", patch, message, want)
		}
	}
}

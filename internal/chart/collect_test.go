package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/internal/kube"
)

func configMap(metadata, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {a: %s}}\n", metadata, value)
}

func renderText(t *testing.T, docs ...string) (Input, *Rendering) {
	t.Helper()
	in := input(t, map[string]string{"templates/all.yaml": strings.Join(docs, "---\n")})
	return in, mustRender(t, in, nil)
}

// describe gives each object's name and value, and a hook's events.
func describe(objects []*Object) string {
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

func TestDocumentsAreSortedAsByHelm(t *testing.T) {
	hook := func(events string) string {
		return configMap("name: h, annotations: {helm.sh/hook: '"+events+"'}", "x")
	}
	for name, c := range map[string]struct {
		docs []string
		want string
	}{
		"the last copy stays":        {[]string{configMap("name: a", "first"), configMap("name: b", "x"), configMap("name: a, namespace: ns", "last")}, "b=x a=last"},
		"another namespace":          {[]string{configMap("name: a", "first"), configMap("name: a, namespace: other", "last")}, "a=first a=last"},
		"a hook may come twice":      {[]string{hook("pre-install"), hook("pre-delete")}, "h=x[pre-install] h=x[pre-delete]"},
		"events in any case":         {[]string{hook("Pre-Install , Test-Success")}, "h=x[pre-install test]"},
		"one unknown event":          {[]string{hook("pre-install,post-instal")}, ""},
		"an empty event":             {[]string{hook("pre-install,"), hook("")}, ""},
		"a typed list":               {[]string{"{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a}, data: {a: x}}]}\n"}, "a=x"},
		"an item is never a hook":    {[]string{"{apiVersion: v1, kind: List, items: [" + hook("pre-upgrade") + "]}\n"}, "h=x"},
		"a list is one hook for all": {[]string{"{apiVersion: v1, kind: List, metadata: {annotations: {helm.sh/hook: pre-delete}}, items: [" + hook("test") + "]}\n"}, "h=x[pre-delete]"},
	} {
		if _, r := renderText(t, c.docs...); describe(slices.Concat(r.Objects, r.Hooks, r.Tests)) != c.want {
			t.Errorf("%s: got %q, want %q", name, describe(slices.Concat(r.Objects, r.Hooks, r.Tests)), c.want)
		}
	}
}

func TestDistinctGoesByWhereAnObjectLands(t *testing.T) {
	role := func(namespace string) string {
		return "---\n# Source: c/" + namespace + "\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r, namespace: " + namespace + "}}\n"
	}
	objects, err := Parser{}.Parse("", role("first")+role("last"))
	if err != nil {
		t.Fatal(err)
	}
	Settle(objects, "ns", input(t, map[string]string{}).Kinds)
	if got := Distinct(objects); len(got) != 1 || got[0].File != "c/last" || got[0].Overwrites != "c/first" {
		t.Errorf("got %+v", got)
	}
}

// Records hold the digest, so another one for the same objects would upgrade every release.
func TestTheDigestIsThatOfStoredRecords(t *testing.T) {
	in, _ := renderText(t, configMap("name: a", "first"), configMap("name: a", "last"),
		configMap("name: h, annotations: {helm.sh/hook: pre-install}", "x"), configMap("name: old, annotations: {helm.sh/hook: crd-install}", "x"))
	for _, values := range []map[string]any{{"a": map[string]any{}}, {"a": map[string]any{"b": nil}, "c": nil}} {
		in.Values = values
		if got := mustRender(t, in, nil).Digest; got != "d1aacd439001d45683febe847dc45693d4d07e94eb4d93ccbeaecec847cb8e5e" {
			t.Errorf("%v: %s", values, got)
		}
	}
}

func TestCapabilitiesAreThoseOfAReleasedHelm(t *testing.T) {
	in := input(t, map[string]string{
		"crds/pools.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com}, spec: " +
			"{group: example.com, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true, subresources: {scale: {}}}, {name: v2, served: true}]}}",
		"templates/c.yaml": configMap("name: a", `'{{ range list "v1/Eviction" "apps/v1/Scale" "example.com/v1/Scale" "example.com/v2/Scale" }}`+
			`{{ $.Capabilities.APIVersions.Has . }} {{ end }}{{ regexMatch "^v4[.][0-9]+[.][0-9]+$" .Capabilities.HelmVersion.Version }}'`),
	})
	if got := describe(mustRender(t, in, nil).Objects); got != "a=true true true false true" {
		t.Error(got)
	}
}

func TestASchemaThatRefersToItselfByAddressIsApplied(t *testing.T) {
	in := input(t, map[string]string{"values.schema.json": `{"$id": "https://schemas.invalid/c.json",
		"properties": {"a": {"$ref": "https://schemas.invalid/c.json#/$defs/text"}}, "$defs": {"text": {"type": "string"}}}`})
	in.Values = map[string]any{"a": "text"}
	mustRender(t, in, nil)
	in.Values["a"] = 1.0
	if _, err := (Parser{}).Render(t.Context(), in, nil); err == nil {
		t.Error("a number passed as a string")
	}
}

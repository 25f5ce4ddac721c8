package chart

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/eks-slipway/slipway/internal/chart/limit"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/kube/apis"
)

func input(t *testing.T, files map[string]string) Input {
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
	chart, err := LoadPath(dir)
	if err != nil {
		t.Fatal(err)
	}
	return Input{Chart: chart, Values: map[string]any{}, Release: "r", Namespace: "ns", KubeVersion: "v1.36.0", Kinds: kube.Kinds{}.With(apis.Served(36)...)}
}

func mustRender(t *testing.T, in Input, live *Live) *Rendering {
	t.Helper()
	r, err := Parser{}.Render(t.Context(), in, live)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const randomChart = `apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data:
  {{- if not .Values.skip }}
  first: {{ randAlphaNum 16 }}
  {{- end }}
  second: {{ randAlphaNum 16 }}
  word: randAlphaNum
  {{- $ca := genCAWithKey "ca" 365 (genPrivateKey "ecdsa") }}
  cert: {{ (genSignedCertWithKey "x" nil (list "x") 365 $ca (genPrivateKey "ecdsa")).Cert | quote }}
`

func TestTheRepeatableRenderRepeats(t *testing.T) {
	in := input(t, map[string]string{"templates/c.yaml": randomChart + `  order: {{ keys .Values.m | join "" }}{{ values .Values.m | join "" }}`})
	in.Values = map[string]any{"m": map[string]any{"a": "1", "b": "2", "c": "3", "d": "4", "e": "5", "f": "6", "g": "7", "h": "8", "i": "9"}}
	a, b := mustRender(t, in, nil), mustRender(t, in, nil)
	if a.Digest != b.Digest || !a.Random || kube.Text(a.Objects[0].Data, "data", "order") != "abcdefghi123456789" {
		t.Errorf("%s and %s", a.Objects[0].Text, b.Objects[0].Text)
	}
}

func TestPlaceholdersPassWhereRealValuesDo(t *testing.T) {
	for _, test := range []string{
		`ne (randInt 30000 32767) (randInt 30000 32767)`,
		`ne (randBytes 8) (randBytes 8)`,
		`ne (genCA "a" 1).Cert (genCA "a" 1).Cert`,
		`kindIs "string" (fromYaml (print "a: " (uuidv4 | trunc 8))).a`,
		`kindIs "string" (fromYaml (print "a: " (randAlphaNum 1))).a`,
		`kindIs "string" (fromYaml (print "a: " (randAscii 64))).a`,
		`regexMatch "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$" uuidv4`,
		`regexMatch "^admin:\\$2a\\$10\\$.{53}$" (htpasswd "admin" "pw")`,
		`regexMatch "[a-z].*[A-Z].*[0-9]" (randAlphaNum 12)`,
		`regexMatch "^[1-9][0-9]{5}$" (randNumeric 6)`,
		`eq (encryptAES "key" "text" | decryptAES "key") "text"`,
		`eq (randBytes 32 | b64dec | len) 32`,
		`eq (shuffle "abc" | splitList "" | sortAlpha | join "") "abc"`,
		`not (empty (buildCustomCert ((genCA "a" 1).Cert | b64enc) (genPrivateKey "rsa" | b64enc)).Cert)`,
	} {
		in := input(t, map[string]string{"templates/c.yaml": `{{ range until 20 }}{{ if not (` + test + `) }}{{ fail "refused" }}{{ end }}{{ end }}`})
		if _, err := (Parser{}).Render(t.Context(), in, nil); err != nil {
			t.Errorf("%s: %v", test, err)
		}
	}
}

func TestAFailureIsPutDownToALookupOnlyIfItCanFollowFromIt(t *testing.T) {
	const empty = `{{ $found := lookup "v1" "Secret" "ns" "s" }}`
	for _, c := range []struct {
		first, second string
		want          bool
	}{
		{empty + `{{ $found.data.key }}`, ``, true},
		{empty + `{{ $found.kind }}: [`, ``, true},
		{`{{ fail "always" }}`, empty, false},
		{`{{ required "missing" .Values.found }}`, empty + `{{ $_ := set .Values "found" $found.data }}`, true},
	} {
		// Helm renders the files of a folder in reverse order.
		_, err := Parser{}.Render(t.Context(), input(t, map[string]string{"templates/a.yaml": c.first, "templates/b.yaml": c.second}), nil)
		if _, got := errors.AsType[*UnansweredError](err); err == nil || got != c.want {
			t.Errorf("%s after %s: %v, %v", c.first, c.second, got, err)
		}
	}
}

func TestPlainObjectsAreNeverRunAsTemplates(t *testing.T) {
	in := input(t, map[string]string{})
	in.Chart = Generated("plain", []File{{"1.yaml", []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a: '{{ fail \"ran\" }}'}\n")}})
	if got := kube.Text(mustRender(t, in, nil).Objects[0].Data, "data", "a"); got != `{{ fail "ran" }}` {
		t.Error(got)
	}
}

func TestASchemaThatRefersToTheNetworkStillChecksTheRest(t *testing.T) {
	in := input(t, map[string]string{
		"values.schema.json": `{"properties": {"a": {"$ref": "https://schemas.invalid/k.json#/x"}, "b": {"type": "string"}}}`,
	})
	in.Values = map[string]any{"a": 1.0, "b": "text"}
	mustRender(t, in, nil)
	in.Values["b"] = 1.0
	if _, err := (Parser{}).Render(t.Context(), in, nil); err == nil {
		t.Error("a number passed as a string")
	}
}

func TestFromYAMLIsHelms(t *testing.T) {
	var text strings.Builder
	for _, input := range []string{"a: 1", "a: 1", "", "null", "- item", "a: [", "1: 1e3\non: 12345678901234567890", "a: 1"} {
		fmt.Fprintf(&text, "{{ $m := fromYaml %q }}{{ printf \"%%#v\" $m }}{{ if $m }}{{ $_ := set $m \"changed\" true }}{{ end }}\n", input)
	}
	c := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "c"}, Templates: []*common.File{{Name: "templates/t", Data: []byte(text.String())}}}
	render := func(functions template.FuncMap) string {
		files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(t.Context(), c, common.Values{"Values": common.Values{}})
		if err != nil {
			t.Fatal(err)
		}
		return files["c/templates/t"]
	}
	if ours, helms := render(template.FuncMap{"fromYaml": Parser{}.fromYAML()}), render(nil); ours != helms || !strings.Contains(ours, "Error") {
		t.Errorf("ours:\n%s\nHelm's:\n%s", ours, helms)
	}
}

func TestErrorsAreHelmsOwn(t *testing.T) {
	for _, text := range []string{
		`{{ range until 2 }}{{ . }}{{ toYaml $.Values | quote }} {{ $.Values.a.b }}{{ end }}`,
		`{{ define "f" }}{{ 1 }}{{ required "give it" .Values.a }}{{ end }}{{ 1 }}{{ include "f" . }}`,
		`{{ 1 }}{{ tpl "{{ 1 }}{{ .Values.a.b }}" . }}`,
		`{{ tpl "{{ 1 }}{{ unknown }}" . }}`,
		`{{ 1 }}{{ toYaml 1 2 }}`,
		`{{ 1 }}{{ repeat "a" "b" }}`,
		`{{ 1 }}{{ mustRegexMatch "(" "b" }}`,
		"{{ 1 }}\n{{ if }}",
	} {
		in := input(t, map[string]string{"templates/a.yaml": text})
		_, want := engine.Engine{}.RenderWithContext(t.Context(), in.Chart.Chart, common.Values{"Values": common.Values{}})
		for _, live := range []*Live{nil, Real(nil)} {
			if _, err := (Parser{}).Render(t.Context(), in, live); err == nil || want == nil || err.Error() != want.Error() {
				t.Errorf("got  %v\nwant %v", err, want)
			}
		}
	}
}

func TestAStoppedRenderNamesItsChartAndFile(t *testing.T) {
	in := input(t, map[string]string{
		"charts/sub/Chart.yaml":       "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
		"charts/sub/templates/a.yaml": `{{ include "key" . }}`,
		"templates/_helpers.tpl":      `{{ define "key" }}{{ randAlphaNum 2000000000 }}{{ end }}`,
	})
	for _, live := range []*Live{nil, Real(nil)} {
		_, err := Parser{}.Render(t.Context(), in, live)
		if !errors.As(err, new(*limit.Error)) || !strings.HasPrefix(err.Error(), "c was stopped: c/charts/sub/templates/a.yaml makes a value larger") {
			t.Error(err)
		}
	}
}

func TestARenderingHoldsNoMarks(t *testing.T) {
	in := input(t, map[string]string{"templates/c.yaml": randomChart})
	if got := string(mustRender(t, in, Real(nil)).Enabled.Templates[0].Data); got != randomChart {
		t.Error(got)
	}
}

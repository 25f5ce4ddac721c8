package schema

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	reflector "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedDescriptions(t *testing.T) {
	t.Chdir("../..")
	var r reflector.Reflector
	if err := r.AddGoComments("github.com/eks-slipway/slipway", "blueprint", reflector.WithFullComment()); err != nil {
		t.Fatal(err)
	}
	want, err := json.MarshalIndent(r.CommentMap, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if *update {
		if err := os.WriteFile("internal/schema/descriptions.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(descriptions, want) {
		t.Error(`the comments of package blueprint have changed: run "make generate"`)
	}
}

func validator(t *testing.T, schema func() ([]byte, error)) func(text []byte) error {
	t.Helper()
	text, err := schema()
	if err != nil {
		t.Fatal(err)
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("slipway.schema.json", doc); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("slipway.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error {
		var value any
		if err := yaml.Unmarshal(text, &value); err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(value)
	}
}

func TestAgreesWithTheLoader(t *testing.T) {
	validate := validator(t, JSON)
	for body, valid := range map[string]bool{
		`addons: {keda: , vpa: {}, xray: true, coredns: false, own: "off"}`:    true,
		`addons: {istio: {components: {cni: false}}}`:                          true,
		`addons: {keda: {identity: false, timeout: 90, needs: vpa}}`:           true,
		`addons: {keda: {timeout: 10m, values: {a: [1, {b: null}]}}}`:          true,
		`addons: {keda: "${{ vars.yes_ }}"}`:                                   true,
		`addons: {external-dns: {options: {domains: [example.com]}}}`:          true,
		`cluster: {version: 1.30, account: 111122223333}`:                      true,
		`cluster: {nodeGroups: {a: {min: "1", max: "${{ vars.size }}"}}}`:      true,
		`cluster: {nodeGroups: {a: {subnets: private, labels: {spot: true}}}}`: true,
		`placement:`:                          true,
		`teams: {a: false, b: {enabled: no}}`: true,
		`cluster: {nodeGroups: {a: false}, nodePools: {a: "${{ vars.yes_ }}"}}`: true,
		`teams: {a: maybe}`:                         false,
		`addon: {}`:                                 false,
		`addons: [keda]`:                            false,
		`addons: {keda: {value: {}}}`:               false,
		`addons: {own: {value: {}}}`:                false,
		`addons: {keda: maybe}`:                     false,
		`cluster: eu-west-1`:                        false,
		`cluster: {region: [a, b]}`:                 false,
		`cluster: {existing: perhaps}`:              false,
		`cluster: {nodeGroups: {a: {min: one}}}`:    false,
		`cluster: {nodeGroups: {a: {taints: any}}}`: false,
	} {
		text := []byte("apiVersion: slipway.dev/v1\nkind: Blueprint\nvars: {size: 3, yes_: true}\n" + body)
		if _, err := blueprint.Parse(t.Context(), "slipway.yaml", text); (err == nil) != valid {
			t.Errorf("%s: the loader says %v", body, err)
		}
		if err := validate(text); (err == nil) != valid {
			t.Errorf("%s: the schema says %v", body, err)
		}
	}
}

func TestAcceptsTheExamples(t *testing.T) {
	validate := validator(t, JSON)
	files, err := filepath.Glob("../../examples/*/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(text), "\nkind: Blueprint\n") {
			seen++
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	if seen == 0 {
		t.Error("found no example")
	}
}

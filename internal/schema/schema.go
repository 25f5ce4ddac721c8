// Package schema describes the blueprint format as JSON Schema, for editors.
package schema

import (
	_ "embed" // for the descriptions
	"encoding"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/catalog"
)

// descriptions holds the comments of package blueprint, which a built program has no other way to read.
// "make generate" writes it.
//
//go:embed descriptions.json
var descriptions []byte

// JSON returns the schema. It accepts every form that the loader does, and requires no field,
// since any of them may come from a base file.
func JSON() ([]byte, error) {
	root, err := describe(&blueprint.Blueprint{}, blueprint.Kind)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Addon", "Identity", "Team", "NodeGroup", "NodePool", "FargateProfile", "Application"} {
		root.Definitions[name].Extras["type"] = []string{"object", "boolean", "string", "null"}
		root.Definitions[name].Pattern = either(switchWords, reference)
	}
	if err := addCatalog(root.Properties.Value("addons"), catalog.Open()); err != nil {
		return nil, err
	}
	return text(root)
}

// Fleet returns the schema of a fleet's file, with the short forms of its waves and clusters.
func Fleet() ([]byte, error) {
	root, err := describe(&blueprint.Fleet{}, blueprint.FleetKind)
	if err != nil {
		return nil, err
	}
	wave, cluster := root.Definitions["Wave"], root.Definitions["FleetCluster"]
	wave.Extras["type"], wave.Items = []string{"object", "array"}, wave.Properties.Value("clusters").Items
	cluster.Extras["type"], cluster.Pattern = []string{"object", "string"}, ""
	return text(root)
}

func describe(file any, kind string) (*jsonschema.Schema, error) {
	r := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, RequiredFromJSONSchemaTags: true, Mapper: textTypes}
	if err := json.Unmarshal(descriptions, &r.CommentMap); err != nil {
		return nil, err
	}
	root := r.Reflect(file)
	root.Title = "Slipway " + strings.ToLower(kind)
	for _, definition := range root.Definitions {
		loosen(definition)
	}
	for _, field := range root.Properties.FromOldest() {
		loosen(field)
	}
	root.Properties.Value("apiVersion").Const = blueprint.APIVersion
	root.Properties.Value("kind").Const = kind
	return root, nil
}

func text(root *jsonschema.Schema) ([]byte, error) {
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

// textTypes describes the types that read themselves from a scalar, such as a duration.
func textTypes(t reflect.Type) *jsonschema.Schema {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

// The strings that can stand where the Go type is not one. A pattern says nothing about other JSON types.
const (
	reference   = `\$\{\{.*\}\}`
	switchWords = `true|True|TRUE|false|False|FALSE|[Yy](es)?|YES|[Nn]o?|NO|[Oo]n|ON|[Oo]ff|OFF`
	digits      = `[-+]?[0-9]+`
)

func either(a, b string) string { return "^(" + a + "|" + b + ")$" }

// loosen widens a schema of Go types to what the loader takes for them.
func loosen(s *jsonschema.Schema) {
	if s == nil || s.Type == "" {
		return
	}
	types := []string{s.Type, "string", "null"}
	switch {
	case s.Type == "string":
		types = []string{"string", "number", "boolean", "null"}
	case s.Type == "array" && s.Items != nil && s.Items.Type == "string":
		types = append(types, "number", "boolean")
	case s.Type == "boolean":
		s.Pattern = either(switchWords, reference)
	case s.Type == "integer":
		s.Pattern = either(digits, reference)
	default:
		s.Pattern = "^" + reference + "$"
	}
	s.Type, s.Extras = "", map[string]any{"type": types}
	loosen(s.Items)
	loosen(s.AdditionalProperties)
	if s.Properties != nil {
		for _, field := range s.Properties.FromOldest() {
			loosen(field)
		}
	}
}

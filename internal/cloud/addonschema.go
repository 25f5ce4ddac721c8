package cloud

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	schemakind "github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/suggest"
)

const schemaURL = "slipway:///addon.json"

func compileSchema(text string) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// With no loaders, a reference in the schema can read neither a file nor the network.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

func checkValues(a Addon, version, schemaText, values string) (findings diag.Findings) {
	schema, err := compileSchema(schemaText)
	if err != nil {
		return diag.Findings{diag.Warningf(diag.InvalidValue, a.Position, "the values of %s %s cannot be checked beforehand: EKS gave no usable schema", a.Name, version).
			WithFix("none is needed: EKS checks them when they are applied").For(a.Addon)}
	}
	at := func(path ...string) diag.Position {
		if a.PositionOf == nil {
			return a.Position
		}
		return cmp.Or(a.PositionOf(path...), a.Position)
	}
	var visit func(e *jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		unknown, isUnknown := e.ErrorKind.(*schemakind.AdditionalProperties)
		switch {
		case len(e.Causes) > 0:
			for _, c := range e.Causes {
				visit(c)
			}
		case isUnknown:
			for _, key := range unknown.Properties {
				path := append(slices.Clip(e.InstanceLocation), key)
				findings = append(findings, diag.Errorf(diag.InvalidValue, at(path...), "%s %s has no value %s", a.Name, version, strings.Join(path, ".")).
					WithFix("%s", suggest.Fix(key, propertiesAt(schema, e.InstanceLocation))).For(a.Addon))
			}
		default:
			findings = append(findings, diag.Errorf(diag.InvalidValue, at(e.InstanceLocation...), "%s %s refuses its values %v", a.Name, version, e).
				WithFix("aws eks describe-addon-configuration --addon-name %s --addon-version %s shows the schema", a.Name, version).For(a.Addon))
		}
	}
	instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(values))
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(instance)); ok {
		visit(invalid)
	}
	return findings
}

// propertiesAt returns the keys that a schema knows at a path.
func propertiesAt(schema *jsonschema.Schema, path []string) []string {
	for hops := 0; schema != nil && schema.Ref != nil && hops < 10; hops++ {
		schema = schema.Ref
	}
	if schema == nil {
		return nil
	}
	if len(path) > 0 {
		return propertiesAt(schema.Properties[path[0]], path[1:])
	}
	return slices.Collect(maps.Keys(schema.Properties))
}

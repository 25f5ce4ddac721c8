package chart

import (
	"errors"
	"maps"
	"regexp"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/eks-slipway/slipway/internal/catalog"
)

var outsideRef = regexp.MustCompile(`"\$ref"\s*:\s*"(https?|file)://[^"]*"`)

// validate checks values against the chart's schemas. Helm refuses a whole schema that refers to
// another file, so such references are taken to allow anything.
func validate(top *helmchart.Chart, values map[string]any) error {
	top = clone(top)
	Walk(top, func(c *helmchart.Chart) {
		if outsideRef.Match(c.Schema) && !compiles(c.Schema) {
			c.Schema = outsideRef.ReplaceAllLiteral(c.Schema, []byte(`"$comment": ""`))
		}
	})
	return valuesutil.ValidateAgainstSchema(top, values)
}

// compiles reports whether Helm can use a schema. It can if each address in it is the $id of one of its own parts.
func compiles(schema []byte) bool {
	err := valuesutil.ValidateAgainstSingleSchema(map[string]any{}, schema)
	_, applied := errors.AsType[valuesutil.JSONSchemaValidationError](err)
	return err == nil || applied
}

// WithoutIdleNulls drops the nulls that remove no default. In a digest they count only by what they do to the objects.
func WithoutIdleNulls(values, defaults map[string]any) map[string]any {
	out := maps.Clone(values)
	for key, value := range values {
		switch value := value.(type) {
		case nil:
			if defaults[key] == nil {
				delete(out, key)
			}
		case map[string]any:
			below, _ := defaults[key].(map[string]any)
			out[key] = WithoutIdleNulls(value, below)
		}
	}
	return out
}

// Defaults returns the values that a chart and its subcharts start from.
func (c *Chart) Defaults() map[string]any { return c.defaults() }

func defaultsOf(c *helmchart.Chart) map[string]any {
	defaults := map[string]any{}
	for _, sub := range c.Dependencies() {
		own := defaultsOf(sub)
		defaults[sub.Name()] = own
		for _, d := range c.Metadata.Dependencies {
			if d != nil && d.Name == sub.Name() && d.Alias != "" {
				defaults[d.Alias] = own
			}
		}
		if global, ok := own[common.GlobalKey]; ok {
			defaults = loader.MergeMaps(defaults, map[string]any{common.GlobalKey: global})
		}
	}
	values := maps.Clone(c.Values)
	for key, value := range c.Values {
		if nested, ok := value.(map[string]any); ok && catalog.IsDefaultsKey(key) {
			delete(values, key)
			values = loader.MergeMaps(nested, values)
		}
	}
	return loader.MergeMaps(defaults, values)
}

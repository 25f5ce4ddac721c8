package chart

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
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

func installable(c *helmchart.Chart) error {
	if c.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	}
	if missing := missingSubcharts(c); len(missing) > 0 {
		return fmt.Errorf("the subchart %s is not in the chart's charts/ folder", missing[0])
	}
	return nil
}

// MissingSubcharts names the dependencies that are not in the chart's charts/ folder.
func (c *Chart) MissingSubcharts() []string { return missingSubcharts(c.Chart) }

func missingSubcharts(c *helmchart.Chart) []string {
	var missing []string
	for _, d := range c.Metadata.Dependencies {
		if d != nil && !slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == d.Name }) {
			missing = append(missing, d.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(missing)))
}

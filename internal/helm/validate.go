package helm

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

var outsideRef = regexp.MustCompile(`"\$ref"\s*:\s*"(https?|file)://[^"]*"`)

// validate checks values against the chart's schemas. Helm refuses a whole schema that refers to
// another file, so such references are taken to allow anything.
func validate(top *chart.Chart, values map[string]any) error {
	top = clone(top)
	Walk(top, func(c *chart.Chart) {
		if bytes.Contains(c.Schema, []byte("://")) {
			c.Schema = outsideRef.ReplaceAllLiteral(c.Schema, []byte(`"$comment": ""`))
		}
	})
	return valuesutil.ValidateAgainstSchema(top, values)
}

func installable(c *chart.Chart) error {
	if c.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	}
	for _, d := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == d.Name }) {
			return fmt.Errorf(`the subchart %s is not in the chart's charts/ folder; "helm dependency build" puts it there`, d.Name)
		}
	}
	return nil
}

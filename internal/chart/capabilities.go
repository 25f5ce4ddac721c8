package chart

import (
	"bytes"
	"runtime/debug"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/eks-slipway/slipway/internal/kube"
)

// capabilitiesOf returns what templates see as .Capabilities.
func capabilitiesOf(kubeVersion string, kinds kube.Kinds) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, kinds.Versions()
	capabilities.HelmVersion.Version = helmVersion(capabilities.HelmVersion.Version)
	return capabilities, nil
}

// helmVersion returns the three parts that a released helm has. The library itself knows only two.
func helmVersion(short string) string {
	if build, known := debug.ReadBuildInfo(); known {
		for _, module := range build.Deps {
			if module.Path == "helm.sh/helm/v4" && strings.HasPrefix(module.Version, short+".") {
				return module.Version
			}
		}
	}
	return short + ".0"
}

// Asks returns the API groups that a chart's templates test for by name. It reports
// whether they also make a test whose group cannot be told from its text.
func (c *Chart) Asks() (groups []string, others bool) {
	Walk(c.Chart, func(c *helmchart.Chart) {
		for _, t := range c.Templates {
			for _, test := range bytes.Split(t.Data, []byte(".APIVersions"))[1:] {
				name, literal := bytes.CutPrefix(test, []byte(`.Has "`))
				end := bytes.IndexAny(name, `/"`)
				if literal && end >= 0 {
					groups = append(groups, string(name[:end]))
				} else {
					others = true
				}
			}
		}
	})
	return groups, others
}

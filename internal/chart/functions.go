package chart

import (
	"bytes"
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/chart/limit"
	"github.com/eks-slipway/slipway/internal/kube"
)

// functions are the template functions that one render replaces.
type functions struct {
	all    template.FuncMap
	random *generated.Source
	meter  *limit.Meter
	empty  []emptyLookup
}

// emptyLookup is a lookup that found nothing, and the meter's position at that time.
type emptyLookup struct {
	ref     kube.Ref
	file    string
	changes int
}

func newFunctions(ctx context.Context, out *Rendering, meter *limit.Meter) *functions {
	f := &functions{random: &generated.Source{Settings: out.Live.Random}, meter: meter}
	all := sprig.TxtFuncMap()
	all["keys"], all["values"] = sortedKeys, sortedValues
	random := f.random.Functions(all, meter.OffTheClock)
	f.all = meter.Guarded(all)
	for name, function := range random {
		f.all[name] = meter.Guard(name, function)
	}
	var ticks time.Duration
	f.all["now"] = func() time.Time {
		out.Dated = true
		if out.Live.Now.IsZero() {
			return time.Unix(0, 0).UTC()
		}
		// A chart that takes the time for a source of randomness must not get one value twice.
		ticks++
		return out.Live.Now.Add(ticks)
	}
	f.all["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		ref := kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		out.Looked, out.Asked = true, append(out.Asked, ref)
		found, err := lookup(ctx, out.Live.Cluster, ref)
		if out.Live.Cluster != nil {
			meter.Lookup()
		}
		// An object that is yet to be made lacks all that the server and the controllers add.
		foreseen := name != "" && len(found) > 0 && kube.UID(found) == ""
		out.Foreseen = out.Foreseen || foreseen
		if err == nil && (foreseen || len(found) == 0 || name == "" && len(kube.Items(found, "items")) == 0) {
			file, changes := meter.Position()
			f.empty = append(f.empty, emptyLookup{ref, file, changes})
		}
		return found, err
	}
	return f
}

// emptyBefore returns the empty lookups that a failure in a file may follow from. Only a changed map carries anything between files.
func (f *functions) emptyBefore(file string) []kube.Ref {
	_, changes := f.meter.Position()
	var refs []kube.Ref
	for _, l := range f.empty {
		if l.file == file || l.changes < changes {
			refs = append(refs, l.ref)
		}
	}
	return refs
}

// sortedKeys is sprig's keys in a fixed order. Go's own order would make each render differ from the last.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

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

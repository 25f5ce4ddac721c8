//go:build charts

package charts_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check/reads"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/kube/apis"
)

const privateRegistry = "registry.example.com/mirror"

// subject is an entry with what it renders.
type subject struct {
	*catalog.Entry
	// refs are its own objects, and not those of what it needs.
	refs []kube.Ref
}

// inspect does all that needs no cluster. It returns nil for an untested entry whose chart cannot be had.
func (s *suite) inspect(t *testing.T, e *catalog.Entry) *subject {
	charts := map[string]*chart.Chart{}
	for _, c := range chartsOf(e) {
		var err error
		charts[c.Name], err = s.store.Load(t.Context(), chart.Source{Name: c.Name, Version: c.Version, Repository: c.Repository})
		if err != nil && c.Tested != c.Version && *only == "" {
			t.Logf("stays untested: %v", err)
			return nil
		}
		must(t, err)
	}
	b := s.blueprint(t, nil, e)
	for _, version := range supportedVersions() {
		o := s.options
		o.KubeVersion = version
		check(t, e, "Kubernetes "+version, b, o)
	}

	// The other ways to wire an entry: a role through IRSA, and images from a private registry.
	private := s.blueprint(t, map[string]any{"addons": map[string]any{e.Name: withIRSA(e)}, "mirror": map[string]any{"images": privateRegistry}}, e)
	check(t, e, "IRSA and a mirror", private, s.options)
	s.imagesMove(t, private)

	found := &subject{Entry: e}
	o := s.options
	o.Only = []string{e.Name}
	objects := map[string][]map[string]any{}
	if slices.ContainsFunc(e.Parts(), func(p catalog.Component) bool { return p.Chart != nil || len(p.Manifests) > 0 }) {
		rendering, err := slipway.Render(t.Context(), b, o)
		must(t, err)
		for _, rendered := range rendering.Objects {
			var object map[string]any
			must(t, yaml.Unmarshal(rendered.YAML, &object))
			if rendered.Addon != "" {
				objects[rendered.Addon], found.refs = append(objects[rendered.Addon], object), append(found.refs, kube.RefOf(object))
			}
		}
	}
	for _, p := range e.Parts() {
		key := strings.TrimSuffix(e.Name+"/"+p.Name, "/")
		if p.Chart == nil && len(p.Manifests) == 0 {
			continue
		} else if len(objects[key]) == 0 {
			t.Errorf("%s renders nothing with the entry's example", key)
			continue
		}
		placementReaches(t, p, b.Placement, objects[key])
		accountIsUsed(t, p, objects[key])
		if p.Chart != nil {
			values, err := slipway.Values(t.Context(), private, key, s.options)
			must(t, err)
			valuesAreRead(t, p, charts[p.Chart.Name], values.Values)
		}
	}
	return found
}

// supportedVersions returns the versions that EKS supports today, extended support included.
func supportedVersions() (versions []string) {
	for minor := apis.Oldest; minor <= apis.Newest; minor++ {
		b := &blueprint.Blueprint{Cluster: blueprint.Cluster{Region: region, Version: fmt.Sprintf("1.%d", minor)}}
		if cloud.CheckSupport(b, time.Now()).Err() == nil {
			versions = append(versions, b.Cluster.Version)
		}
	}
	return versions
}

func check(t *testing.T, e *catalog.Entry, variant string, b *blueprint.Blueprint, o slipway.Options) {
	t.Helper()
	report, err := slipway.Check(t.Context(), b, o)
	must(t, err)
	unexpected := slices.DeleteFunc(slices.Clone(report.Findings), func(f diag.Finding) bool { return expected(f) || noted(e, f) })
	if len(unexpected) > 0 {
		t.Errorf("with %s:\n%v", variant, unexpected)
	}
	if report.Findings.Err() != nil {
		t.FailNow()
	}
}

// expected reports whether a finding is a warning that a sound entry may have. Placement has a stricter test of its own.
func expected(f diag.Finding) bool {
	return f.Severity == diag.Warning && slices.Contains([]diag.Code{diag.Retired, diag.VersionSupport, diag.PlacementMissed}, f.Code)
}

// noted reports whether a finding is about an image that the entry's note says cannot be moved.
func noted(e *catalog.Entry, f diag.Finding) bool {
	image, _, _ := strings.Cut(f.Message[strings.LastIndex(f.Message, " ")+1:], ":")
	return f.Code == diag.ImageNotMirrored && slices.ContainsFunc(e.Parts(), func(p catalog.Component) bool { return strings.Contains(p.ImageNote, image) })
}

// withIRSA returns an entry's example with each of its roles bound through IRSA.
func withIRSA(e *catalog.Entry) map[string]any {
	example, components := map[string]any{}, map[string]any{}
	maps.Copy(example, e.Example)
	for _, p := range e.Parts() {
		own := example
		if p.Name != "" {
			own = map[string]any{}
			maps.Copy(own, kube.Map(e.Example, "components", p.Name))
			components[p.Name], example["components"] = own, components
		}
		if p.Identity != nil {
			own["identity"] = map[string]any{"irsa": true}
		}
	}
	return example
}

// imagesMove shows that each image is a copy of one that the add-on uses without a mirror, so that "images --copies" is complete.
func (s *suite) imagesMove(t *testing.T, private *blueprint.Blueprint) {
	list, err := slipway.Images(t.Context(), private, s.options)
	must(t, err)
	for _, image := range list.Images {
		if catalog.InRegistry(image.Name, privateRegistry) && image.Source == "" {
			t.Errorf("the image %s is a copy of none", image.Name)
		}
	}
}

// placementReaches looks at the pods itself, so that it does not rest on the product's own warning.
func placementReaches(t *testing.T, p catalog.Component, placement blueprint.Placement, objects []map[string]any) {
	var missed []string
	for _, object := range objects {
		if spec, ref := kube.Map(kube.PodTemplate(object), "spec"), kube.RefOf(object); spec != nil {
			selects, tolerates := placed(spec, placement)
			if ref.Kind == "DaemonSet" && selects {
				t.Errorf("%s has the node selector, and would leave other nodes without its pods", ref)
			} else if !tolerates || !selects && ref.Kind != "DaemonSet" {
				missed = append(missed, ref.Kind+"/"+ref.Name)
			}
		}
	}
	slices.Sort(missed)
	if listed := slices.Sorted(slices.Values(p.Placement.Unreached)); !slices.Equal(slices.Compact(missed), listed) {
		t.Errorf("placement misses %q, and placement.unreached lists %q", missed, listed)
	}
}

func placed(spec map[string]any, placement blueprint.Placement) (selects, tolerates bool) {
	selects = true
	for key, value := range placement.NodeSelector {
		selects = selects && kube.Text(spec, "nodeSelector", key) == value
	}
	return selects, slices.ContainsFunc(kube.Items(spec, "tolerations"), func(t map[string]any) bool {
		key, effect := kube.Text(t, "key"), kube.Text(t, "effect")
		return (key == "" || key == placement.Tolerations[0].Key) && (effect == "" || effect == "NoSchedule")
	})
}

func accountIsUsed(t *testing.T, p catalog.Component, objects []map[string]any) {
	if p.Identity != nil && !slices.ContainsFunc(objects, func(object map[string]any) bool {
		ref := kube.RefOf(object)
		return ref.Kind == "ServiceAccount" && ref.Name == p.Identity.ServiceAccount
	}) {
		t.Errorf("the role's service account %s is not rendered", p.Identity.ServiceAccount)
	}
}

// valuesAreRead holds all that an entry can set, under any condition, against the chart's templates.
func valuesAreRead(t *testing.T, p catalog.Component, loaded *chart.Chart, resolved map[string]any) {
	layers := []map[string]any{resolved, p.Values}
	for _, block := range p.Wiring {
		layers = append(layers, block.Values)
	}
	keys, err := reads.OfTemplates(loaded.Chart, resolved)
	must(t, err)
	// A chart that prints all its values, or looks keys up by computed names, might read any key. There ours must be among its defaults.
	opaque := len(keys.Unread(map[string]any{"noChartReadsThis": true})) == 0
	unread := map[string]bool{}
	for _, values := range layers {
		for _, key := range keys.Unread(values) {
			unread[strings.Join(key.Path, ".")] = true
		}
		if opaque {
			undeclared(values, loaded.Defaults(), "", unread)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(unread)) {
		t.Errorf("the chart %s does not read %s", loaded.Name(), path)
	}
	for path, listed := range p.Images {
		own, _ := kube.Field(loaded.Defaults(), strings.Split(path, ".")...).(string)
		// An entry names the successor of a registry that is shut down.
		own = catalog.CurrentImage(own)
		if catalog.MoveImage(cmp.Or(own, listed), privateRegistry) != catalog.MoveImage(listed, privateRegistry) {
			t.Errorf("images gives %s for %s, and the chart's default is %s", listed, path, own)
		}
	}
}

func undeclared(values, defaults map[string]any, prefix string, found map[string]bool) {
	for written, value := range values {
		key := strings.TrimSuffix(written, "+")
		inner, _ := value.(map[string]any)
		if _, has := defaults[key]; !has && prefix == "" {
			found[prefix+key] = true
		} else if known := kube.Map(defaults, key); len(known) > 0 {
			undeclared(inner, known, prefix+key+".", found)
		}
	}
}

// conflictsAreDeclared shows that two entries which render the same object say that they cannot share a cluster.
func (s *suite) conflictsAreDeclared(t *testing.T, subjects []*subject) {
	for i, a := range subjects {
		for _, b := range subjects[:i] {
			shared := slices.IndexFunc(a.refs, func(ref kube.Ref) bool { return slices.Contains(b.refs, ref) })
			if shared >= 0 && !slices.Contains(a.Conflicts, b.Name) {
				t.Errorf("%s and %s both render %s, and do not list each other under conflicts", a.Name, b.Name, a.refs[shared])
			}
		}
	}
}

//go:build charts

package charts_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/session"
)

// request is what an engine hands to Helm.
type request struct {
	// chart is a folder, and values the text of a values file.
	chart, release, namespace, values string
	kubeVersion                       string
	apis                              []string
}

// templater returns a chart's objects as YAML, its crds/ folder included.
type templater func(*testing.T, request) string

func TestBothModesWithFlux(t *testing.T) { compareModes(t, blueprint.Flux, helmLibrary) }

// compareModes renders each entry from nothing but the files that an engine is given, and compares that with direct mode.
func compareModes(t *testing.T, engine string, template templater) {
	s, compared := newSuite(t), 0
	for _, e := range s.entries(t) {
		if !slices.ContainsFunc(e.Parts(), func(p catalog.Component) bool { return p.Chart != nil || len(p.Manifests) > 0 }) {
			continue
		}
		t.Run(e.Name, func(t *testing.T) {
			for _, c := range chartsOf(e) {
				if _, err := s.store.Load(t.Context(), chart.Source{Name: c.Name, Version: c.Version, Repository: c.Repository}); err != nil && c.Tested != c.Version && *only == "" {
					t.Logf("stays untested: %v", err)
					return
				}
			}
			s.compareEntry(t, e, engine, template)
			compared++
		})
	}
	t.Logf("%d entries were compared", compared)
}

func (s *suite) compareEntry(t *testing.T, e *catalog.Entry, engine string, template templater) {
	settings := map[string]any{"engine": engine, "repository": map[string]any{"url": "https://git.example.com/platform.git"}}
	entries := []*catalog.Entry{e}
	if engine == blueprint.ArgoCD {
		// From a hub, Argo CD also installs what it would otherwise need first.
		settings["hub"] = map[string]any{"cluster": "hub"}
	} else {
		entries = append(entries, s.entry(t, gitops.EngineNamed(engine).Traits().Addon))
	}
	o := s.options
	o.Only = []string{e.Name}
	direct, err := slipway.Render(t.Context(), s.blueprint(t, map[string]any{"gitops": settings}, entries...), o)
	must(t, err)

	settings["manageAddons"] = true
	opened, err := session.Open(t.Context(), s.blueprint(t, map[string]any{"gitops": settings}, entries...), desired.Options(s.options))
	must(t, err)
	state, findings, err := inspect.Delivery(t.Context(), opened)
	if engine == blueprint.Flux && err != nil && strings.Contains(err.Error(), "nothing to install") {
		t.Log("Slipway installs it under Flux too, since Flux cannot run without it")
		return
	}
	if state == nil {
		t.Fatal(err)
	}
	// There is no cluster, so both modes have the same stand-ins.
	must(t, slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool { return f.Code == diag.StandIn }).Err())
	for _, f := range findings {
		if strings.HasPrefix(string(f.Code), "gitops-") {
			t.Logf("%s warns: %s", engine, f.Message)
		}
	}
	dir := t.TempDir()
	delivery := state.Delivery
	_, err = delivery.Write(dir)
	must(t, err)
	for _, item := range delivery.Items {
		if item.Unit.Addon != e.Name {
			continue
		}
		r, rules := s.read(t, dir, item.Name)
		r.kubeVersion, r.apis = item.Unit.Input.KubeVersion, item.Unit.Input.Kinds.Versions()
		settled := func(text string) map[string]*chart.Object {
			objects, err := chart.Parser{}.Parse(item.Name, text)
			must(t, err)
			chart.Settle(objects, r.namespace, item.Unit.Input.Kinds.With(chart.Defined(objects)...))
			return byID(objects)
		}
		var own []string
		for _, object := range direct.Objects {
			if object.Addon == item.Unit.Key {
				own = append(own, string(object.YAML))
			}
		}
		want, got, again := settled(strings.Join(own, "\n---\n")), settled(template(t, r)), settled(template(t, r))
		if diff := gocmp.Diff(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))); diff != "" || len(want) == 0 {
			t.Fatalf("%s of %s (-direct +engine):\n%s", item.Unit.Key, engine, diff)
		}
		for id, object := range got {
			generated := chart.Differing(object, again[id])
			if diff := gocmp.Diff(without(want[id], generated), without(object, generated)); diff != "" {
				t.Errorf("%s under %s (-direct +engine):\n%s", object.Ref, engine, diff)
			}
			if engine == blueprint.ArgoCD && object.Hook == nil {
				ignoresWhatIsGenerated(t, rules, object, generated)
			}
		}
	}
}

// byID leaves out test hooks, which no mode runs.
func byID(objects []*chart.Object) map[string]*chart.Object {
	found := map[string]*chart.Object{}
	for _, o := range objects {
		if hook := o.Annotation("helm.sh/hook"); hook == "" || strings.Contains(hook, "pre-") || strings.Contains(hook, "post-") {
			found[o.ID()] = o
		}
	}
	return found
}

// without returns an object's fields by JSON pointer, but for some.
func without(o *chart.Object, paths [][]string) map[string]any {
	fields := map[string]any{}
	flatten(o.Copy(), nil, fields)
	for _, path := range paths {
		maps.DeleteFunc(fields, func(field string, _ any) bool { return within(field, gitops.Pointer(path)) })
	}
	return fields
}

func within(field, pointer string) bool { return strings.HasPrefix(field+"/", pointer+"/") }

func flatten(value any, path []string, into map[string]any) {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	for key, inner := range fields {
		flatten(inner, append(slices.Clip(path), key), into)
	}
	for i, inner := range items {
		flatten(inner, append(slices.Clip(path), strconv.Itoa(i)), into)
	}
	if len(fields)+len(items) == 0 {
		into[gitops.Pointer(path)] = value
	}
}

// ignoresWhatIsGenerated shows that Argo CD neither replaces a password at each sync, nor keeps a user's change from a Secret.
func ignoresWhatIsGenerated(t *testing.T, rules []map[string]any, o *chart.Object, generated [][]string) {
	ignored := func(field string) bool {
		return slices.ContainsFunc(rules, func(rule map[string]any) bool {
			return o.Is(kube.Text(rule, "group"), kube.Text(rule, "kind")) && cmp.Or(kube.Text(rule, "name"), o.Name) == o.Name &&
				slices.ContainsFunc(kube.Texts(rule, "jsonPointers"), func(pointer string) bool { return within(field, pointer) })
		})
	}
	for _, path := range generated {
		if !ignored(gitops.Pointer(path)) {
			t.Errorf("%s has a new %s at each render, and no rule ignores it", o.Ref, gitops.Pointer(path))
		}
	}
	for field, value := range without(o, generated) {
		if o.Is("", "Secret") && value != nil && value != "" && strings.Count(field, "/") > 1 && ignored(strings.Replace(field, "/stringData/", "/data/", 1)) {
			t.Errorf("a change to %s of %s would never be synced: remove the entry's ignore rule, since generated keys get their own", field, o.Ref)
		}
	}
}

// read returns what an item's file asks of Helm, and its ignore rules.
func (s *suite) read(t *testing.T, dir, name string) (request, []map[string]any) {
	data, err := os.ReadFile(filepath.Join(dir, "applications", name+".yaml"))
	must(t, err)
	objects, err := chart.Parser{}.Parse(name, string(data))
	must(t, err)
	of := map[string]map[string]any{}
	for _, o := range objects {
		of[o.Kind] = o.Copy()
	}
	if spec := kube.Map(of["Application"], "spec"); spec != nil {
		source := kube.Map(spec, "source")
		return request{
			chart:   s.fetch(t, dir, kube.Text(source, "repoURL"), cmp.Or(kube.Text(source, "chart"), kube.Text(source, "path")), kube.Text(source, "targetRevision")),
			release: kube.Text(source, "helm", "releaseName"), namespace: kube.Text(spec, "destination", "namespace"), values: kube.Text(source, "helm", "values"),
		}, kube.Items(spec, "ignoreDifferences")
	}
	spec := kube.Map(of["HelmRelease"], "spec")
	values, err := yaml.Marshal(spec["values"])
	must(t, err)
	return request{
		chart:   s.fetch(t, dir, kube.Text(of["HelmRepository"], "spec", "url"), kube.Text(spec, "chart", "spec", "chart"), kube.Text(spec, "chart", "spec", "version")),
		release: kube.Text(spec, "releaseName"), namespace: kube.Text(spec, "targetNamespace"), values: cmp.Or(kube.Text(of["ConfigMap"], "data", "values.yaml"), string(values)),
	}, nil
}

// fetch returns a folder with a chart, which is published or is among the files in dir.
func (s *suite) fetch(t *testing.T, dir, repository, name, version string) string {
	if strings.HasPrefix(name, "charts/") {
		return filepath.Join(dir, name)
	}
	if !strings.Contains(repository, "://") {
		repository = "oci://" + repository
	}
	loaded, err := s.store.Load(t.Context(), chart.Source{Name: name, Version: version, Repository: repository})
	must(t, err)
	folder := t.TempDir()
	for _, f := range loaded.Raw {
		must(t, os.MkdirAll(filepath.Join(folder, filepath.Dir(f.Name)), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, f.Name), f.Data, 0o644))
	}
	return folder
}

// helmLibrary uses Helm 4 as Flux does: its own loader, merge and template functions, and none of Slipway's.
func helmLibrary(t *testing.T, r request) string {
	loaded, err := loader.Load(r.chart)
	must(t, err)
	values, err := loader.LoadValues(strings.NewReader(r.values))
	must(t, err)
	must(t, chartutil.ProcessDependencies(loaded, values))
	version, err := common.ParseKubeVersion(r.kubeVersion)
	must(t, err)
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, r.apis
	top, err := valuesutil.ToRenderValuesWithSchemaValidation(loaded, values, common.ReleaseOptions{Name: r.release, Namespace: r.namespace, IsInstall: true, Revision: 1}, capabilities, true)
	must(t, err)
	files, err := engine.Engine{}.RenderWithContext(t.Context(), loaded, top)
	must(t, err)
	var texts []string
	for _, crd := range loaded.CRDObjects() {
		texts = append(texts, string(crd.File.Data))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			texts = append(texts, files[name])
		}
	}
	return strings.Join(texts, "\n---\n")
}

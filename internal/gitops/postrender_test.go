package gitops

import (
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

const siteChart = `chart: site, version: 1.0.0, repository: "https://charts.example.com"`

func patchedSite(patches string) string {
	return addons + "  site: {" + siteChart + ", patches: [" + patches + "]}\n"
}

func TestFluxGetsPatchesBeforeSlipwaysOwn(t *testing.T) {
	d := mustBuild(t, patchedSite(`{patch: {kind: ConfigMap, metadata: {name: site.settings}, data: {a: "1"}}}, `+
		`{target: {kind: Service, namespace: site}, patch: [{op: add, path: /spec/type, value: NodePort}]}`)+flux)
	renderers := kube.Items(d.Item(graph.Addon.ID("site")).Main(), "spec", "postRenderers")
	if len(renderers) != 2 || !strings.Contains(string(encode(renderers[1])), "resource-policy") {
		t.Fatalf("the post-renderers are %v", renderers)
	}
	same(t, renderers[0], `
kustomize:
  patches:
    - target: {version: v1, kind: ConfigMap, name: site\.settings, namespace: site}
      patch: "apiVersion: v1\ndata:\n  a: \"1\"\nkind: ConfigMap\nmetadata:\n  name: site.settings\n"
    - target: {kind: Service, namespace: site|default}
      patch: "- op: add\n  path: /spec/type\n  value: NodePort\n"`)
}

func TestGeneratedChartHoldsThePatchedObjects(t *testing.T) {
	for _, engine := range []string{argo, flux} {
		d := mustBuild(t, addons+"  note: {manifests: [message.yaml], patches: [{target: {}, patch: {data: {added: here}}}]}\n"+engine+inGit)
		var holders []string
		for _, f := range d.Files() {
			if strings.Contains(string(f.Data), "added: here") {
				holders = append(holders, f.Name)
			}
		}
		same(t, holders, "[charts/note/objects/configmap_note_message.yaml]")
	}
}

func TestFluxThatKnowsHowPatchesHooks(t *testing.T) {
	text := strings.Replace(patchedSite("{target: {name: before}, patch: {data: {a: b}}}"), "values: {settings: {"+healthKey+": x}}", "patches: [{target: {kind: CustomResourceDefinition, name: helmreleases.*}, "+
		"patch: [{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties, value: {postRenderStrategy: {type: string}}}]}]", 1)
	d := mustBuild(t, text+flux)
	same(t, []any{kube.Field(d.Item(graph.Addon.ID("site")).Main(), "spec", "postRenderStrategy"), kube.Field(d.Item(graph.Addon.ID("shop")).Main(), "spec", "postRenderStrategy")}, "[separate, null]")
}

func TestPatchesThatAnEngineCannotApply(t *testing.T) {
	const (
		label  = "patch: {metadata: {labels: {a: b}}}"
		noHook = `annotationSelector: "!helm.sh/hook"`
	)
	pair := addons + "  pair: {patches: [{target: {name: pair-b}, " + label + "}], components: {a: {chart: operator, version: 1.0.0, repository: \"https://charts.example.com\"}, b: {" + siteChart + "}}}\n"
	for name, c := range map[string]struct{ blueprint, refusal string }{
		"Argo CD":                  {patchedSite("{target: {kind: Service}, "+label+"}") + argo, "Argo CD cannot apply patches to the chart of site"},
		"Argo CD, installed by us": {patchedSite("{target: {kind: Service}, "+label+"}") + argo + "  direct: [site]\n", ""},
		"one of two components":    {pair + argo, "the chart of pair/b"},
		"which is installed by us": {pair + argo + "  direct: [pair/b]\n", ""},
		"a hook":                   {patchedSite("{target: {}, "+label+"}") + flux, "the patch changes the hook ConfigMap site/before"},
		"all but hooks":            {patchedSite("{target: {"+noHook+"}, "+label+"}") + flux, ""},
		"a rename":                 {patchedSite("{target: {kind: Service}, patch: [{op: replace, path: /metadata/name, value: other}]}") + flux, ""},
		"a null label":             {patchedSite("{target: {kind: Service}, patch: {metadata: {labels: {a: null, b: c}}}}") + flux, ""},
		"and its references":       {patchedSite("{target: {name: site.settings}, patch: [{op: replace, path: /metadata/name, value: other}]}") + flux, "that Pod site/reader refers to"},
		"a deletion":               {patchedSite("{patch: {$patch: delete, kind: ConfigMap, metadata: {name: unplaced}}}") + flux, ""},
		"crds/":                    {withField("patches: [{target: {kind: CustomResourceDefinition}, "+label+"}]") + flux, "in the chart's crds/ folder"},
		"two meanings of default":  {patchedSite("{target: {namespace: site, "+noHook+"}, "+label+"}") + flux, "would give another ConfigMap default/elsewhere"},
		"a number in quotes":       {patchedSite("{target: {kind: Service}, patch: {spec: {ports: [{port: 80, targetPort: 8080}]}}}") + flux, "would give another Service site"},
	} {
		t.Run(name, func(t *testing.T) {
			_, findings := build(t, c.blueprint)
			refusedWith(t, findings, diag.GitOpsUnsupported, c.refusal)
		})
	}
}

func TestSecretInAPatchNeverReachesTheEngine(t *testing.T) {
	const patch = `patches: [{target: {name: "unplaced|message"}, patch: {data: {a: "x-${{ secrets.key }}"}}}]`
	for _, addon := range []string{siteChart, "manifests: [message.yaml]"} {
		_, findings := build(t, addons+"  site: {"+addon+", "+patch+"}\n"+flux+inGit)
		refusedWith(t, findings, diag.SecretExposed, "the patch holds the secret key, which would be written to Git")
	}
}

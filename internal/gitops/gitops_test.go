package gitops

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

const header = `apiVersion: slipway.dev/v1
kind: Blueprint
name: staging
cluster: {kubeContext: test}
secrets: {key: {env: KEY}}
`

const addons = `addons:
  engine: {chart: engine, version: 1.0.0, repository: "https://charts.example.com", values: {settings: {` + healthKey + `: x}}}
  operator: {chart: operator, version: 1.0.0, repository: "oci://registry.example.com/charts"}
  shop:
    chart: shop
    version: 1.0.0
    repository: https://charts.example.com
    namespace: retail
    values: {settings: {size: null, id: "012345678901"}}
`

const (
	argo     = "gitops:\n  engine: argocd\n  manageAddons: true\n"
	flux     = "gitops:\n  engine: flux\n  manageAddons: true\n"
	inGit    = "  repository: {url: \"https://git.example.com/platform.git\", path: clusters/staging}\n"
	aSecret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n"
	aHook    = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: after, annotations: {helm.sh/hook: post-install}}\n"
	aMessage = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: message}\ndata: {text: '{{ not a template }}'}\n"
)

// build takes a blueprint through every stage before delivery. CHARTS in its text is the folder of test charts.
func build(t *testing.T, text string) (*Delivery, diag.Findings) {
	t.Helper()
	dir := t.TempDir()
	charts, _ := filepath.Abs("testdata/charts")
	for name, content := range map[string]string{"slipway.yaml": header + strings.ReplaceAll(text, "CHARTS", charts), "secret.yaml": aSecret, "message.yaml": aMessage, "hook.yaml": aHook} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := blueprint.Load(t.Context(), filepath.Join(dir, "slipway.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	b, findings := loaded.Expand(t.Context(), blueprint.Facts{Secrets: map[string]string{"key": SecretMark("key")}})
	if findings.Err() != nil {
		return nil, findings
	}
	components, findings := resolve.Resolve(b, catalog.Open(), resolve.Facts{"name": b.Name})
	result, more := (&render.Renderer{Store: &chart.Store{Dirs: []string{charts}}}).Render(t.Context(), components, render.Offline(36))
	if err := append(findings, more...).Err(); err != nil {
		t.Fatal(err)
	}
	d, findings := Build(t.Context(), b, result, nil, func(repository string) []byte {
		return []byte(resolve.RepositoryFor(b.Repositories, repository).CAFile)
	})
	return d, append(findings, d.CheckSecrets(components)...)
}

func mustBuild(t *testing.T, text string) *Delivery {
	t.Helper()
	d, findings := build(t, text)
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return d
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	var a, b any
	if err := yaml.Unmarshal([]byte(want), &b); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(encode(got), &a); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(b, a); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func names(d *Delivery) []string {
	var names []string
	for _, item := range d.Items {
		names = append(names, item.Name)
	}
	return names
}

func TestApplicationCarriesTheResolvedAddon(t *testing.T) {
	d := mustBuild(t, addons+argo)
	same(t, d.Item(graph.Addon.ID("shop")).Main()["spec"], `
project: staging-addons
destination: {server: "https://kubernetes.default.svc", namespace: retail}
source:
  repoURL: https://charts.example.com
  chart: shop
  targetRevision: 1.0.0
  helm:
    releaseName: shop
    values: "settings:\n  id: \"012345678901\"\n  size: null\n"
ignoreDifferences:
  - {kind: Secret, namespace: retail, name: shop, jsonPointers: [/stringData/password, /data/password]}
  - {group: apps, kind: Deployment, namespace: retail, name: shop, jsonPointers: [/spec/template/metadata/annotations/checksum~1secret]}
syncPolicy:
  automated: {prune: true, selfHeal: true}
  retry: {limit: 10, backoff: {duration: 5s, factor: 2, maxDuration: 3m}}
  syncOptions: [CreateNamespace=true, ServerSideApply=true, SkipDryRunOnMissingResource=true, RespectIgnoreDifferences=true]`)
	same(t, kube.Field(d.Item(graph.Addon.ID("operator")).Main(), "spec", "source"),
		`{repoURL: registry.example.com/charts, chart: operator, targetRevision: 1.0.0, helm: {releaseName: operator}}`)
	if got := kube.RefOf(d.Items[0].Main()).Namespace; got != "engine" {
		t.Errorf("the Application is in %q, not with the engine", got)
	}
}

func TestAnyCharacterReachesTheEngine(t *testing.T) {
	for _, char := range "\x00\t\x1b\x7f\u0080\u0085\u009f\u00a0\u2028\ufeff\ufffe\uffff😀" {
		want := map[string]any{"text": "a" + string(char) + "b", "other": "kept"}
		var got map[string]any
		if err := yaml.Unmarshal([]byte(valuesText(want)), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%U: got %q, %v", char, got, err)
		}
	}
}

func TestNullDefaultsAreRepeatedOnlyWhereTheyShow(t *testing.T) {
	store := "  store: {chart: store, version: 1.0.0, repository: \"https://charts.example.com\", values: {settings: %s}}\n"
	for settings, want := range map[string]string{"{size: large}": "{settings: {size: large, note: null}}", "null": "{settings: null}"} {
		d, _ := build(t, addons+fmt.Sprintf(store, settings)+argo)
		same(t, d.Item(graph.Addon.ID("store")).values, want)
	}
}

func TestAnApplicationWithEveryNullIsUpToDate(t *testing.T) {
	d, _ := build(t, addons+"  store: {chart: store, version: 1.0.0, repository: \"https://charts.example.com\"}\n"+argo)
	item := d.Item(graph.Addon.ID("store"))
	for values, want := range map[string]bool{
		"settings:\n  note: null\n":               true,
		"settings:\n  note: null\nunused: null\n": true,
		"claim: null\nsettings:\n  note: null\n":  false,
	} {
		live := runtime.DeepCopyJSON(item.Main())
		kube.Map(live, "spec", "source", "helm")["values"] = values
		if got := len(kube.Lacks(live, item.ObjectsBeside(live)[0])) == 0; got != want {
			t.Errorf("%q: got %t", values, got)
		}
	}
}

func TestWhoInstalls(t *testing.T) {
	gate := "  gate: {chart: gate, version: 1.0.0, repository: \"https://charts.example.com\"}\n"
	plain := "  message: {manifests: [./message.yaml]}\n"
	for name, c := range map[string]struct{ text, want string }{
		"plain objects stay with Slipway":      {addons + plain + argo, "[operator, shop]"},
		"a repository carries plain objects":   {addons + plain + argo + inGit, "[message, operator, shop]"},
		"direct":                               {addons + argo + "  direct: [operator]\n", "[shop]"},
		"nothing without manageAddons":         {addons + "gitops: {engine: argocd}\n", "null"},
		"what the engine needs goes before it": {strings.Replace(addons, "values: {settings: {"+healthKey, "values: {widget: true, settings: {"+healthKey, 1) + argo, "[shop]"},
		"a webhook gives way to the engine":    {addons + gate + argo, "[gate, operator, shop]"},
		"a hub installs everything":            {addons + argo + "  hub: {kubeContext: hub}\n", "[staging-engine, staging-operator, staging-shop]"},
	} {
		t.Run(name, func(t *testing.T) {
			d := mustBuild(t, c.text)
			same(t, names(d), c.want)
			if _, err := d.Order.Sorted(); err != nil {
				t.Fatal(err)
			}
			for _, item := range d.Items {
				if d.Installer != nil && !d.Order.Closure(item.Step)[graph.Addon.ID("engine")] {
					t.Errorf("%s does not wait for the engine", item.Step)
				}
			}
		})
	}
}

func TestWavesFollowDerivedOrder(t *testing.T) {
	d := mustBuild(t, addons+argo+inGit+"  applications:\n    web: {url: \"https://git.example.com/web.git\"}\n")
	waves := map[string]string{}
	for _, item := range d.Items {
		waves[item.Name] = Annotation(item.Main(), "argocd.argoproj.io/sync-wave")
	}
	same(t, waves, `{operator: "0", shop: "1", web: "2"}`)
	same(t, kube.Field(d.Root.Main(), "spec", "source"), `{repoURL: "https://git.example.com/platform.git", path: clusters/staging/applications, targetRevision: HEAD}`)
	if !d.Order.Closure(RootStep())[graph.Namespace.ID("retail")] {
		t.Error("the root does not wait for the namespaces of its Applications")
	}
}

func TestFluxRelease(t *testing.T) {
	d := mustBuild(t, addons+"  gate: {chart: gate, version: 1.0.0, repository: \"https://charts.example.com\", needs: [shop]}\n"+flux)
	shop := d.Item(graph.Addon.ID("shop"))
	same(t, kube.Field(shop.Main(), "spec", "dependsOn"), "[{name: operator}]")
	same(t, kube.Field(shop.Objects[1], "data"), `{values.yaml: "settings:\n  id: \"012345678901\"\n  size: null\n"}`)
	same(t, kube.Field(shop.Main(), "spec", "valuesFrom"), "[{kind: ConfigMap, name: "+kube.RefOf(shop.Objects[1]).Name+"}]")
	same(t, d.Item(graph.Addon.ID("operator")).Objects[0]["spec"], `{type: oci, url: "oci://registry.example.com/charts", interval: 1h}`)
	gate := d.Item(graph.Addon.ID("gate")).Main()
	same(t, kube.Field(gate, "spec", "dependsOn"), "[{name: shop}]")
	same(t, kube.Field(gate, "spec", "driftDetection"), `
mode: enabled
ignore:
  - paths: [/webhooks/0/clientConfig/caBundle]
    target: {group: admissionregistration.k8s.io, kind: MutatingWebhookConfiguration, name: gate}`)
}

func TestQueriesBecomePointers(t *testing.T) {
	object := Object{"webhooks": []any{Object{}, Object{}}}
	r := rule{Queries: []string{".webhooks[]?.clientConfig.caBundle", `.spec.items[] | select(.a)`}}
	same(t, r.pointersOf(object), "[/webhooks/0/clientConfig/caBundle, /webhooks/1/clientConfig/caBundle, /spec]")
}

func TestKeySavedOnWindows(t *testing.T) {
	same(t, keyText("BEGIN\r\nkey\r\nEND"), `"BEGIN\nkey\nEND\n"`)
}

func TestGitRef(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for revision, want := range map[string]string{
		"": "{branch: main}", "release/1": "{branch: release/1}", "v1.2.3": "{tag: v1.2.3}", "refs/tags/x": "{name: refs/tags/x}", commit: "{commit: " + commit + "}",
	} {
		same(t, gitRef(revision), want)
	}
}

func TestRefusals(t *testing.T) {
	shop := func(fields string) string {
		return addons[:strings.Index(addons, "  shop:")] + "  shop: {" + fields + "}\n"
	}
	published := `chart: shop, version: 1.0.0, repository: "https://charts.example.com", `
	ecr := `chart: shop, version: 1.0.0, repository: "oci://111122223333.dkr.ecr.eu-west-1.amazonaws.com/charts"`
	app := func(fields string) string { return addons + argo + "  applications:\n    web: {" + fields + "}\n" }
	for name, c := range map[string]struct{ text, want string }{
		"secret":             {shop(published+`values: {password: "x-${{ secrets.key }}"}`) + argo, ":9: error[secret-exposed]: shop: password holds the secret key, which would be written to the Application"},
		"secret through var": {"vars: {p: \"${{ secrets.key }}\"}\n" + shop(published+`values: {settings: {l: ["${{ vars.p }}"]}}`) + flux + inGit, "settings.l holds the secret key, which would be written to Git"},
		"secret as a key":    {shop(published+`values: {settings: {"${{ secrets.key }}": admin}}`) + argo + inGit, "settings.${{ secrets.key }} holds the secret key, which would be written to Git"},
		"team's project":     {addons + "teams:\n  addons: {namespaces: [pay], project: {repositories: [\"*\"]}}\n" + argo + "  hub: {kubeContext: hub}\n", "would both be called staging-addons"},
		"plain Secret":       {addons + "  login: {manifests: [./secret.yaml]}\n" + argo + inGit, "error[secret-exposed]: login: Secret login/login would be written to Git"},
		"local chart":        {shop("chart: CHARTS/shop") + argo, "error[gitops-unsupported]: shop: Argo CD cannot read the local chart"},
		"ECR":                {shop(ecr) + argo, "error[gitops-unsupported]: shop: the chart is in a private ECR registry"},
		"ECR under Flux":     {shop(ecr) + flux, "warning[gitops-differs]: shop: Flux pulls this chart from ECR"},
		"lookup":             {shop(published+"values: {look: true}") + argo, "warning[gitops-differs]: shop: the chart reads the cluster with lookup"},
		"waves":              {strings.Replace(addons, healthKey, "other", 1) + argo + inGit, "Argo CD has no health check for Applications"},
		"no engine":          {"addons:\n  operator: {chart: CHARTS/operator}\n" + argo + inGit, "Argo CD is not among the add-ons"},
		"unknown direct":     {addons + argo + "  direct: [shopp]\n", `did you mean "shop"`},
		"one name twice":     {addons + argo + "  applications:\n    shop: {url: \"https://git.example.com/a.git\"}\n", "addon/shop and application/shop would both be called shop"},
		"workload secret":    {app(`url: "https://git.example.com/a.git", values: {p: "${{ secrets.key }}"}`), "would be stored in the open"},
		"typed token":        {app(`url: "https://git.example.com/a.git", token: hunter2`), "must come from secrets"},
		"login in address":   {app(`url: "https://me:hunter2@git.example.com/a.git"`), "holds a login"},
		"key over HTTPS":     {app(`url: "https://git.example.com/a.git", sshKey: "${{ secrets.key }}"`), "works only over SSH"},
		"path outside":       {app(`url: "https://git.example.com/a.git", path: ../x`), "is not a folder inside the repository"},
		"values for plain":   {app(`url: "https://git.example.com/a.git", type: plain, values: {a: 1}`), "takes no chart, release or values"},
		"hub under Flux":     {addons + flux + "  hub: {kubeContext: hub}\n", "gitops.hub is only for Argo CD"},
		"its own hub":        {addons + argo + "  hub: {kubeContext: test}\n", "is this cluster itself"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, findings := build(t, c.text); len(findings) != 1 || !strings.Contains(findings.Error(), c.want) || strings.Contains(findings.Error(), "hunter2") {
				t.Errorf("want one finding with %q, got:\n%v", c.want, findings)
			}
		})
	}
	mustBuild(t, shop(`chart: CHARTS/shop, values: {password: "${{ secrets.key }}"}`)+argo+"  direct: [shop]\n")
}

func TestCredentialsStayOutOfTheFiles(t *testing.T) {
	for _, engine := range []string{argo, flux} {
		d := mustBuild(t, addons+engine+"  repository: {url: \"https://git.example.com/p.git\", token: \"${{ secrets.key }}\"}\n")
		i := slices.IndexFunc(d.Setup, func(o Object) bool { return o["kind"] == "Secret" })
		encoded := kube.Text(d.Setup[i], "data", "password")
		same(t, []byte(SecretMark("key")), encoded)
		for _, f := range d.Files() {
			if strings.Contains(string(f.Data), encoded) || strings.Contains(string(f.Data), SecretMark("key")) {
				t.Errorf("%s holds the token", f.Name)
			}
		}
	}
}

func TestClusterSecret(t *testing.T) {
	d := mustBuild(t, addons+"teams:\n  pay: {namespaces: [pay], project: {repositories: [\"*\"]}}\n"+argo+
		"  hub: {kubeContext: hub, environment: prod, labels: {enable_keda: \"true\"}, annotations: {workload_repo_path: apps}}\n"+
		"  applications:\n    web: {url: \"https://git.example.com/web.git\", project: pay}\n")
	secret := d.ClusterSecret(Spoke{Server: "https://spoke", CA: []byte("CA"), Role: "arn:role", Facts: resolve.Facts{"region": "eu-west-1", "version": "1.36"}})
	same(t, secret["metadata"], `
name: cluster-staging
namespace: argocd
labels:
  argocd.argoproj.io/secret-type: cluster
  cluster_name: staging
  environment: prod
  kubernetes_version: "1.36"
  enable_keda: "true"
  enable_engine: "false"
  enable_operator: "false"
  enable_shop: "false"
  slipway.dev/owner: staging
  slipway.dev/gitops-cluster: staging
annotations: {cluster_name: staging, environment: prod, aws_region: eu-west-1, workload_repo_path: apps, slipway.dev/step: gitops/setup}`)
	same(t, []byte(`{"awsAuthConfig":{"clusterName":"staging","roleARN":"arn:role"},"tlsClientConfig":{"caData":"Q0E="}}`), kube.Text(secret, "data", "config"))
	same(t, kube.Field(d.Item(graph.Application.ID("web")).Main(), "spec", "project"), "staging-pay")
	same(t, kube.Field(d.Setup[1], "spec", "destinations"), "[{name: staging, namespace: pay}]")
}

func TestStandInsAreReported(t *testing.T) {
	findings := mustBuild(t, addons+argo).CheckStandIns(map[string]string{"012345678901": "account", "vpc-0000": "vpcId"})
	if len(findings) != 1 || findings[0].Addon != "shop" || findings[0].Code != diag.StandIn {
		t.Errorf("got %v", findings)
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, text := range []string{"a-b", "A_b", "a_b", "a.b", strings.Repeat("x", 100) + "1", strings.Repeat("x", 100) + "2", strings.Repeat("x", 53) + "_________y1"} {
		name := objectName(text)
		if seen[name] || objectName(name) != name {
			t.Errorf("%q gives %q", text, name)
		}
		seen[name] = true
	}
}

package gitops

import (
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// withField adds a field to the add-on operator, which shop needs for its kind.
func withField(field string) string {
	return strings.Replace(addons, "operator: {", "operator: {"+field+", ", 1)
}

func TestFluxIsToldNotToWait(t *testing.T) {
	d := mustBuild(t, withField("wait: false, rollback: false")+flux)
	for step, want := range map[string]any{"addon/operator": true, "addon/shop": nil} {
		for _, action := range []string{"install", "upgrade"} {
			if got := kube.Field(d.Item(graph.ParseID(step)).Main(), "spec", action, "disableWait"); got != want {
				t.Errorf("%s has %s.disableWait %v, want %v", step, action, got, want)
			}
		}
	}
}

func TestFluxWaitsForAWebhookThatOthersNeed(t *testing.T) {
	const hooked = "patches: [{target: {kind: Service}, patch: {metadata: {annotations: {helm.sh/hook: post-install}}}}]"
	for fields, want := range map[string]any{"": nil, hooked: true} {
		d := mustBuild(t, addons+"  site: {"+siteChart+"}\n  gate: {chart: CHARTS/gate, wait: false, "+fields+"}\n"+flux+inGit)
		gate := d.Item(graph.Addon.ID("gate"))
		if got := kube.Field(gate.Main(), "spec", "install", "disableWait"); got != want || !gate.Unit.Serves {
			t.Errorf("with %q, disableWait is %v, want %v", fields, got, want)
		}
	}
}

func TestAddonThatIsNotAwaitedHoldsUpNoWave(t *testing.T) {
	d := mustBuild(t, addons+"  alone: {manifests: [message.yaml], wait: false}\n"+argo+inGit)
	if alone, shop := d.Item(graph.Addon.ID("alone")).wave, d.Item(graph.Addon.ID("shop")).wave; alone != shop || shop == 0 {
		t.Errorf("alone is in wave %d, and the last is %d", alone, shop)
	}
}

func TestSwitchesThatAnEngineCannotHonour(t *testing.T) {
	const hooked = "  late: {manifests: [hook.yaml], wait: false}\n"
	for name, c := range map[string]struct{ blueprint, refusal string }{
		"no wait under Argo CD":          {withField("wait: false") + argo, ""},
		"a later wave":                   {withField("wait: false") + argo + inGit, "takes shop from the repository only once operator is healthy"},
		"a later wave, installed by us":  {withField("wait: false") + argo + inGit + "  direct: [operator]\n", ""},
		"a post-install hook":            {addons + hooked + argo + inGit, "runs the hook ConfigMap late/after only once"},
		"a post-install hook under Flux": {addons + hooked + flux + inGit, ""},
		"no rollback":                    {withField("rollback: false") + argo, ""},
		"a rollback":                     {withField("rollback: true") + flux, "Flux retries a failed upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			_, findings := build(t, c.blueprint)
			refusedWith(t, findings, diag.GitOpsUnsupported, c.refusal)
		})
	}
}

// refusedWith expects one error with a text, or no finding if the text is empty.
func refusedWith(t *testing.T, findings diag.Findings, code diag.Code, text string) {
	t.Helper()
	if text == "" && len(findings) == 0 {
		return
	}
	if text == "" || len(findings) != 1 || findings[0].Code != code || findings[0].Severity != diag.Error || !strings.Contains(findings[0].Message, text) {
		t.Errorf("got %v, want %s with %q", findings, code, text)
	}
}

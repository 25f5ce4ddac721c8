package kube

import (
	"errors"
	"slices"
	"testing"
)

func TestStringDataIsAppliedAsData(t *testing.T) {
	for _, tt := range []struct{ name, kind, chart, want string }{
		{"it is encoded", secretKind, `stringData: {k: a}`, `data: {k: YQ==}`},
		{"it is merged into data, and wins", secretKind, "data: {k: Yg==, l: Yg==}\nstringData: {k: a}", `data: {k: YQ==, l: Yg==}`},
		{"null is an empty value", secretKind, "data: {k: null}\nstringData: {l: null}", `data: {k: "", l: ""}`},
		{"a number is left for the server to refuse", secretKind, `stringData: {k: a, l: 1}`, "data: {k: YQ==}\nstringData: {l: 1}"},
		{"another kind keeps it", customKind, `stringData: {k: a}`, `stringData: {k: a}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			object := parsed(t, tt.kind+tt.chart)
			Normalize(object)
			checkObject(t, object, tt.kind+tt.want)
		})
	}
}

const (
	rollingDeployment = `spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}`
	appliedStringData = `{manager: helm, operation: Apply, fieldsV1: {"f:stringData": {"f:old": {}}}}`
)

func TestWhatAnApplyWouldLeave(t *testing.T) {
	const (
		rollingSet = `spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}}`
		oldKey     = `data: {old: YQ==}`
	)
	for _, tt := range []struct {
		name, chart, live string
		strategy          string
		keys              []string
	}{
		{name: "Recreate forbids the default rollingUpdate", chart: deploymentKind + `spec: {strategy: {type: Recreate}}`, live: rollingDeployment, strategy: "strategy"},
		{name: "a StatefulSet's OnDelete forbids it too", chart: statefulSetKind + `spec: {updateStrategy: {type: OnDelete}}`, live: rollingSet, strategy: "updateStrategy"},
		{name: "a DaemonSet's OnDelete allows it", chart: daemonSetKind + `spec: {updateStrategy: {type: OnDelete}}`, live: rollingSet},
		{name: "RollingUpdate keeps it", chart: deploymentKind + `spec: {strategy: {type: RollingUpdate}}`, live: rollingDeployment},
		{name: "no strategy means RollingUpdate", chart: deploymentKind + `spec: {}`, live: rollingDeployment},
		{name: "a chart that sets both is left for the server to refuse", chart: deploymentKind + `spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}`, live: rollingDeployment},
		{name: "nothing is left after the switch", chart: deploymentKind + `spec: {strategy: {type: Recreate}}`, live: `spec: {strategy: {type: Recreate}}`},

		{name: "a dropped key of stringData stays in data", chart: secretKind, live: managed(appliedStringData) + oldKey, keys: []string{"old"}},
		{name: "a key that is still wanted is none", chart: secretKind + `data: {old: ""}`, live: managed(appliedStringData) + oldKey},
		{name: "a key that has gone is none", chart: secretKind, live: managed(appliedStringData)},
		{name: "a key that a controller took over is its own", chart: secretKind,
			live: managed(appliedStringData, `{manager: operator, operation: Update, fieldsV1: {"f:data": {"f:old": {}}}}`) + oldKey},
		{name: "a key that was applied as data goes by itself", chart: secretKind,
			live: managed(`{manager: helm, operation: Apply, fieldsV1: {"f:data": {"f:old": {}}}}`) + oldKey},
		{name: "another installer's key is not ours", chart: secretKind,
			live: managed(`{manager: argocd-controller, operation: Apply, fieldsV1: {"f:stringData": {"f:old": {}}}}`) + oldKey},
		{name: "a new object has none", chart: deploymentKind + `spec: {strategy: {type: Recreate}}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := LeftoversOf(parsed(t, tt.chart), parsed(t, tt.live), "helm")
			if got.strategy != tt.strategy || !slices.Equal(got.keys, tt.keys) {
				t.Errorf("got %+v, want the strategy %q and the keys %v", got, tt.strategy, tt.keys)
			}
		})
	}
}

func TestAPreviewHasNoLeftovers(t *testing.T) {
	for _, tt := range []struct {
		name, kind, chart, live string
		// The dry run is to be sent one object, and answers with another.
		sent, answer, want string
	}{
		{
			name: "the server is sent a strategy that it accepts", kind: deploymentKind,
			chart: `spec: {strategy: {type: Recreate}}`, live: rollingDeployment,
			sent: `spec: {strategy: {type: RollingUpdate}}`, answer: rollingDeployment,
			want: `spec: {strategy: {type: Recreate}}`,
		},
		{
			name: "a dropped key is taken from the answer", kind: secretKind,
			chart: `data: {new: Yg==}`, live: managed(appliedStringData) + `data: {old: YQ==}`,
			sent: `data: {new: Yg==}`, answer: `data: {old: YQ==, new: Yg==}`,
			want: `data: {new: Yg==}`,
		},
		{
			name: "without leftovers the answer stands", kind: deploymentKind,
			chart: `spec: {}`, live: rollingDeployment,
			sent: `spec: {}`, answer: rollingDeployment,
			want: rollingDeployment,
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			chart := parsed(t, tt.kind+tt.chart)
			got, err := LeftoversOf(chart, parsed(t, tt.live), "helm").Preview(chart, func(sent map[string]any) (map[string]any, error) {
				checkObject(t, sent, tt.kind+tt.sent)
				return parsed(t, tt.answer), nil
			})
			if err != nil {
				t.Fatal(err)
			}
			checkObject(t, got, tt.want)
			checkObject(t, chart, tt.kind+tt.chart)
		})
	}
}

func TestAFailedDryRunGivesNoPreview(t *testing.T) {
	chart := parsed(t, deploymentKind+`spec: {strategy: {type: Recreate}}`)
	refusal := errors.New("refused")
	got, err := LeftoversOf(chart, parsed(t, rollingDeployment), "helm").Preview(chart, func(map[string]any) (map[string]any, error) {
		return nil, refusal
	})
	if got != nil || !errors.Is(err, refusal) {
		t.Errorf("got %v and %v", got, err)
	}
}

package chart

import (
	"errors"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/eks-slipway/slipway/internal/chart/limit"
)

func TestErrorsAreHelmsOwn(t *testing.T) {
	for _, text := range []string{
		`{{ range until 2 }}{{ . }}{{ toYaml $.Values | quote }} {{ $.Values.a.b }}{{ end }}`,
		`{{ define "f" }}{{ 1 }}{{ required "give it" .Values.a }}{{ end }}{{ 1 }}{{ include "f" . }}`,
		`{{ 1 }}{{ tpl "{{ 1 }}{{ .Values.a.b }}" . }}`,
		`{{ tpl "{{ 1 }}{{ unknown }}" . }}`,
		`{{ 1 }}{{ toYaml 1 2 }}`,
		`{{ 1 }}{{ repeat "a" "b" }}`,
		`{{ 1 }}{{ mustRegexMatch "(" "b" }}`,
		"{{ 1 }}\n{{ if }}",
	} {
		in := input(t, map[string]string{"templates/a.yaml": text})
		_, want := engine.Engine{}.RenderWithContext(t.Context(), in.Chart.Chart, common.Values{"Values": common.Values{}})
		for _, live := range []*Live{nil, Real(nil)} {
			if _, err := (Parser{}).Render(t.Context(), in, live); err == nil || want == nil || err.Error() != want.Error() {
				t.Errorf("got  %v\nwant %v", err, want)
			}
		}
	}
}

func TestAStoppedRenderNamesItsChartAndFile(t *testing.T) {
	in := input(t, map[string]string{
		"charts/sub/Chart.yaml":       "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
		"charts/sub/templates/a.yaml": `{{ include "key" . }}`,
		"templates/_helpers.tpl":      `{{ define "key" }}{{ randAlphaNum 2000000000 }}{{ end }}`,
	})
	for _, live := range []*Live{nil, Real(nil)} {
		_, err := Parser{}.Render(t.Context(), in, live)
		if !errors.As(err, new(*limit.Error)) || !strings.HasPrefix(err.Error(), "c was stopped: c/charts/sub/templates/a.yaml makes a value larger") {
			t.Error(err)
		}
	}
}

func TestARenderingHoldsNoMarks(t *testing.T) {
	in := input(t, map[string]string{"templates/c.yaml": randomChart})
	if got := string(mustRender(t, in, Real(nil)).Enabled.Templates[0].Data); got != randomChart {
		t.Error(got)
	}
}

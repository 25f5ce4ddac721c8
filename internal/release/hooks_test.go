package release

import (
	"strings"
	"testing"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

func TestOnlyInertHooksOfOneWeightGoTogether(t *testing.T) {
	hook := func(weight int, apiVersion, kind, name string) *chart.Object {
		return &chart.Object{Ref: kube.Ref{APIVersion: apiVersion, Kind: kind, Name: name}, Hook: &helmrelease.Hook{Weight: weight}}
	}
	hooks := []*chart.Object{
		hook(-1, "v1", "ConfigMap", "a"),
		hook(0, "v1", "ServiceAccount", "b"), hook(0, "rbac.authorization.k8s.io/v1", "Role", "c"),
		hook(0, "v1", "Secret", "d"), hook(0, "batch/v1", "Job", "e"), hook(0, "batch/v1", "Job", "f"),
		hook(0, "v1", "ConfigMap", "g"), hook(0, "v1", "ConfigMap", "g"),
	}
	var got strings.Builder
	for len(hooks) > 0 {
		batch := nextHooks(hooks)
		for _, o := range batch {
			got.WriteString(o.Name)
		}
		got.WriteString(" ")
		hooks = hooks[len(batch):]
	}
	if want := "a bc d e f g g "; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}

func TestARollbackHasItsOwnDescriptionAndHookRuns(t *testing.T) {
	first, second := &helmrelease.Hook{Path: "jobs.yaml", Manifest: "a"}, &helmrelease.Hook{Path: "jobs.yaml", Manifest: "b"}
	good := &Record{Release: &helmrelease.Release{Version: 2, Info: &helmrelease.Info{}, Hooks: []*helmrelease.Hook{first, second}}}
	back := revision{record: good.forRollback(), verb: "Rollback"}
	back.record.noteRun(second, helmrelease.HookExecution{Phase: helmrelease.HookPhaseFailed})
	if got := back.completion(); got != "Rollback to 2" {
		t.Errorf("its description is %q", got)
	}
	if hooks := back.record.Hooks; hooks[0].LastRun.Phase != "" || hooks[1].LastRun.Phase != helmrelease.HookPhaseFailed || second.LastRun.Phase != "" {
		t.Errorf("its hooks are %+v and %+v, and the earlier revision's is %+v", hooks[0], hooks[1], second)
	}
}

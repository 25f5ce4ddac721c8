package differential_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	releaseName = "app"
	// timeout is never meant to pass: what fails in a scenario fails at once.
	timeout = 90 * time.Second
)

// tool is Helm or Slipway.
type tool interface {
	up(ctx context.Context, r request) error
	down(ctx context.Context, namespace string) error
}

type request struct {
	namespace, chart, values string
	// plain asks for no wait and no rollback.
	plain bool
}

// action is done on each side.
type action func(ctx context.Context, s *side) error

func up(values string) action {
	return func(ctx context.Context, s *side) error {
		return s.tool.up(ctx, request{namespace: s.namespace, chart: s.chart, values: values})
	}
}

func plainUp(values string) action {
	return func(ctx context.Context, s *side) error {
		return s.tool.up(ctx, request{namespace: s.namespace, chart: s.chart, values: values, plain: true})
	}
}

func down(ctx context.Context, s *side) error { return s.tool.down(ctx, s.namespace) }

// helmRollback is Helm's on both sides, so that it has to work from Slipway's records.
func helmRollback(revision int) action {
	return func(_ context.Context, s *side) error { return helmTool{s.cluster}.rollBack(s.namespace, revision) }
}

func helmUninstall(ctx context.Context, s *side) error {
	return helmTool{s.cluster}.down(ctx, s.namespace)
}

func editChart(file, old, replacement string) action {
	return func(_ context.Context, s *side) error {
		path := filepath.Join(s.chart, file)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600)
	}
}

func editConfigMap(name, patch string) action {
	return func(ctx context.Context, s *side) error {
		options := metav1.PatchOptions{FieldManager: "kubectl-edit"}
		_, err := s.typed.CoreV1().ConfigMaps(s.namespace).Patch(ctx, name, types.MergePatchType, []byte(patch), options)
		return err
	}
}

// interrupt leaves the last revision as a killed run would.
func interrupt(_ context.Context, s *side) error {
	records, err := s.records()
	if err != nil {
		return err
	}
	last := records[len(records)-1]
	last.SetStatus(common.StatusPendingUpgrade, "Killed")
	return s.storage().Update(last)
}

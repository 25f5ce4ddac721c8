package differential_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

// slipwayTool runs the program on a blueprint with one add-on.
type slipwayTool struct {
	program, dir, context string
	env                   []string
}

func newSlipwayTool(t *testing.T, c *cluster) slipwayTool {
	env := append(sandboxtest.Environment(t, t.TempDir(), sandboxtest.DeadEnd(t)), c.sandbox.Env()...)
	return slipwayTool{program: sandboxtest.Slipway(t), dir: t.TempDir(), context: c.name, env: env}
}

const blueprint = `apiVersion: slipway.dev/v1
kind: Blueprint
name: %[1]s
cluster: {kubeContext: %[2]s}
addons:
  %[3]s: {chart: %[4]q, namespace: %[1]s, valuesFiles: [values.yaml], timeout: %[5]s, wait: %[6]t, rollback: %[6]t}
`

func (s slipwayTool) up(ctx context.Context, r request) error {
	text := fmt.Appendf(nil, blueprint, r.namespace, s.context, releaseName, r.chart, timeout, !r.plain)
	err := errors.Join(
		os.WriteFile(filepath.Join(s.dir, "slipway.yaml"), text, 0o600),
		os.WriteFile(filepath.Join(s.dir, "values.yaml"), []byte(r.values), 0o600),
	)
	if err != nil {
		return err
	}
	return s.run(ctx, "up", "--yes")
}

func (s slipwayTool) down(ctx context.Context, _ string) error { return s.run(ctx, "down", "--yes") }

func (s slipwayTool) run(ctx context.Context, args ...string) error {
	command := exec.CommandContext(ctx, s.program, args...)
	command.Dir, command.Env = s.dir, s.env
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

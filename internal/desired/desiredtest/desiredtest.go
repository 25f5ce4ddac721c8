// Package desiredtest builds desired states for tests that need no server.
package desiredtest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
)

// State renders a blueprint called shop, which is the rest of a file, beside some other files. Each folder among those is a chart.
func State(t *testing.T, options desired.Options, text string, files map[string]string) *desired.State {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	write := func(name, content string) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for name, content := range files {
		write(name, content)
		if folder, _, nested := strings.Cut(name, "/"); nested {
			write(folder+"/Chart.yaml", "{apiVersion: v2, name: "+folder+", version: 1.0.0}")
		}
	}
	write("slipway.yaml", "apiVersion: slipway.dev/v1\nkind: Blueprint\nname: shop\n"+text)
	b, err := blueprint.Load(t.Context(), filepath.Join(dir, "slipway.yaml"))
	must(err)
	options.Charts = []string{dir}
	source, err := desired.Open(t.Context(), b, options)
	must(err)
	target, err := source.Prepare(t.Context(), connect.Clients{}, false)
	must(err)
	state := source.Build(t.Context(), target, nil)
	must(state.Findings.Err())
	return state
}

// Describe puts a step on one line: its id, action and reason, and the types of its operations.
func Describe(step *graph.Step) string {
	var ops []string
	for _, op := range step.Ops {
		ops = append(ops, reflect.TypeOf(op).Name())
	}
	return fmt.Sprintf("%s %s (%s) %v", step.ID, step.Action, step.Reason, ops)
}

package planning_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/plan"
)

// TestCuts plans a production blueprint with either of its files cut at the end of each line.
// Whatever harm the steps of such a plan would do must come with a hazard.
func TestCuts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := append(sandboxtest.Environment(t, dir, sandboxtest.DeadEnd(t)), sandboxtest.Start(t, 0).Env()...)
	charts := os.DirFS(filepath.Join(sandboxtest.Root(t), "test", "testdata", "charts"))
	if err := errors.Join(os.CopyFS(dir, os.DirFS("testdata/production")), os.CopyFS(filepath.Join(dir, "charts"), charts)); err != nil {
		t.Fatal(err)
	}
	slipway := func(args ...string) (stdout []byte, stderr string, err error) {
		var problems bytes.Buffer
		command := exec.CommandContext(t.Context(), sandboxtest.Slipway(t), append(args, "-f", "prod.yaml")...)
		command.Dir, command.Env, command.Stderr = dir, env, &problems
		stdout, err = command.Output()
		return stdout, problems.String(), err
	}
	if stdout, stderr, err := slipway("up", "--yes"); err != nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}

	seen := map[string]int{}
	for _, name := range []string{"base.yaml", "prod.yaml"} {
		file := filepath.Join(dir, name)
		whole, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines := slices.Collect(strings.Lines(string(whole)))
		// The last cut loses nothing, and so puts the file back.
		for n := range len(lines) + 1 {
			if err := os.WriteFile(file, []byte(strings.Join(lines[:n], "")), 0o600); err != nil {
				t.Fatal(err)
			}
			stdout, stderr, err := slipway("plan", "-o", "json")
			if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == 1 && n < len(lines) && refusal.MatchString(string(stdout)+stderr) {
				seen["refused"]++
				continue
			}
			var p plan.Plan
			if err := errors.Join(err, json.Unmarshal(stdout, &p)); err != nil {
				t.Fatalf("%s cut after line %d: %v\n%s%s", name, n, err, stdout, stderr)
			}
			harms := harmsOf(p)
			for harm, kinds := range harms {
				seen[harm]++
				if !slices.ContainsFunc(p.Hazards, func(h plan.Hazard) bool { return slices.Contains(kinds, h.Kind) }) {
					t.Errorf("%s cut after line %d %s, with no hazard of %v: %+v", name, n, harm, kinds, p.Hazards)
				}
			}
			if len(harms) == 0 {
				seen["harmless"]++
			}
			if n == len(lines) && (!p.Empty() || len(p.Hazards) > 0) {
				t.Errorf("the whole of %s plans a change or a hazard:\n%s", name, stdout)
			}
		}
	}
	t.Log(seen)
	if len(seen) != 6 {
		t.Errorf("the cuts should meet a refusal, a harmless plan and all four harms, and met only %v", slices.Sorted(maps.Keys(seen)))
	}
}

var (
	refusal     = regexp.MustCompile(`error\[[a-z-]+\]|"severity": *"error"`)
	computeStep = regexp.MustCompile(`^aws/(nodegroup|self-managed|fargate)/`)
	addonStep   = regexp.MustCompile(`^(aws/)?addon/`)
)

// harmsOf judges a plan by its steps alone. It returns each harm with the kinds of hazard that may stand for it.
func harmsOf(p plan.Plan) map[string][]plan.HazardKind {
	// The blueprint does not list these.
	implied := []string{"eks-pod-identity-agent", "karpenter", "node-pools"}
	harms, removed := map[string][]plan.HazardKind{}, map[string]bool{}
	for _, step := range p.Steps {
		deletes := step.Action == plan.Delete
		if deletes && (computeStep.MatchString(step.ID) || step.Addon == "node-pools") {
			harms["deletes compute"] = plan.HazardKinds()
		}
		if deletes && addonStep.MatchString(step.ID) && !slices.Contains(implied, step.Addon) {
			removed[step.Addon] = true
		}
		for _, c := range step.Changes {
			// Each protection is as strict as the blueprint makes it, so any change loosens it.
			switch {
			case step.Action != plan.Update:
			case strings.Contains(c.Field, "pod-security.kubernetes.io/enforce"):
				harms["loosens Pod Security"] = []plan.HazardKind{plan.Exposure}
			case slices.Contains([]string{"deletionProtection", "publicAccessCidrs", "retentionDays"}, strings.TrimPrefix(c.Field, "logs.")):
				harms["loosens the cluster"] = plan.HazardKinds()
			}
		}
	}
	if len(removed) > 2 {
		harms["removes more than two add-ons"] = []plan.HazardKind{plan.Removal}
	}
	return harms
}

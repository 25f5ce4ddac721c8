package model_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-slipway/slipway/internal/sandbox/control"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

// sequence is one blueprint's life, in namespaces and an API group of its own.
type sequence struct {
	*cluster
	ctx          context.Context
	seed         uint64
	program, dir string
	name, group  string
	env          []string
	design       *design

	// story tells what happened, and output is what the last command printed.
	story  strings.Builder
	output string
	// lasting holds the UID of each object that must never go.
	lasting map[object]types.UID
	// passwords holds each generated value that a claim has been seen with, by its namespace and key.
	passwords map[string]string
	// released is as in subject.
	released bool
	// moved is the UID of the Deployment that changes hands, for as long as the blueprint has it.
	moved types.UID
	// audited counts the cluster's writes that have been looked at.
	audited int
}

func newSequence(t *testing.T, c *cluster, tested subject, seed uint64) *sequence {
	s := &sequence{
		cluster: c, ctx: t.Context(), seed: seed, program: tested.program, dir: t.TempDir(), name: fmt.Sprintf("s%d", seed),
		design: firstDesign(tested.timeout), lasting: map[object]types.UID{}, passwords: map[string]string{}, released: tested.released,
	}
	s.group = s.name + ".example.com"
	s.env = append(sandboxtest.Environment(t, t.TempDir(), sandboxtest.DeadEnd(t)), c.sandbox.Env()...)
	if err := os.CopyFS(filepath.Join(s.dir, "charts"), os.DirFS(filepath.Join(sandboxtest.Root(t), "test", "testdata", "charts"))); err != nil {
		t.Error(err)
	}
	return s
}

func (s *sequence) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644)
}

// run returns the first thing that goes wrong, or nil.
func (s *sequence) run(r *rand.Rand) *violation {
	err := s.begin()
	for i := 0; err == nil && i < steps; i++ {
		for range 1 + r.IntN(2) {
			fmt.Fprintf(&s.story, "edit: %s\n", s.design.edit(r))
		}
		err = s.step(r)
	}
	if err == nil {
		err = s.end()
	}
	if v, found := errors.AsType[*violation](err); found || err == nil {
		return v
	}
	return &violation{"the test itself failed", err.Error()}
}

// begin brings the blueprint up, and then puts beside it what users, an operator, another tool and a second owner make.
func (s *sequence) begin() error {
	crd := filepath.Join("charts", "operator", "crds", "ledgers.yaml")
	definition, err := os.ReadFile(filepath.Join(s.dir, crd))
	neighbour := func(owner, addon string) string {
		return header(s.name) + fmt.Sprintf("owner: %s-%s\naddons:\n  %s: {namespace: %s, %s}\n", s.name, owner, owner, s.name, addon)
	}
	err = errors.Join(err,
		s.write(crd, strings.ReplaceAll(string(definition), "example.com", s.group)),
		s.write("ledger.yaml", fmt.Sprintf("{apiVersion: %s/v1, kind: Ledger, metadata: {name: ledger}}", s.group)),
		s.write("second.yaml", neighbour(secondOwner, "chart: ./charts/store")),
		s.write("foreign.yaml", neighbour(foreignRelease, "chart: ./charts/database")),
		s.write("disowned.yaml", neighbour(foreignRelease, "unmanaged: true")),
	)
	if err != nil {
		return err
	}
	if err := s.up(); err != nil {
		return err
	}
	// A release that has lost its owner is one that plain Helm could have made.
	for _, file := range []string{"second.yaml", "foreign.yaml", "disowned.yaml"} {
		if err := s.succeed("up", "--yes", "-f", file); err != nil {
			return err
		}
	}
	if err := s.actAsUsers(); err != nil {
		return err
	}
	writes, err := s.sandbox.Writes(s.ctx, contextName)
	s.audited = len(writes)
	return errors.Join(err, s.check())
}

func (s *sequence) actAsUsers() error {
	ledgers := resource(s.group, "ledgers")
	owner, err := s.objects.Resource(ledgers).Namespace(s.name).Get(s.ctx, ledger, metav1.GetOptions{})
	if err != nil {
		return err
	}
	reference := map[string]any{"apiVersion": owner.GetAPIVersion(), "kind": "Ledger", "name": ledger, "uid": string(owner.GetUID())}
	return errors.Join(
		s.create(s.ctx, ledgers, map[string]any{
			"apiVersion": owner.GetAPIVersion(), "kind": "Ledger", "metadata": map[string]any{"name": usersLedger, "namespace": s.name},
		}),
		s.create(s.ctx, resource("", claims), map[string]any{
			"apiVersion": "v1", "kind": "PersistentVolumeClaim",
			"metadata": map[string]any{"name": "pages", "namespace": s.name, "ownerReferences": []any{reference}},
			"spec":     map[string]any{"accessModes": []any{"ReadWriteOnce"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Gi"}}},
		}))
}

// step runs up on the present design. Half of the runs meet a mishap, and the next edit does not wait for that to be mended.
func (s *sequence) step(r *rand.Rand) error {
	if s.design.addon(s.design.holder).absent {
		s.moved = ""
	}
	switch mishap := r.IntN(6); mishap {
	case 0, 1:
		a := s.design.pick(r, database, store, store, left, right)
		a.trouble = []string{brokenImage, slowStart}[mishap]
		defer func() { a.trouble = "" }()
		fmt.Fprintf(&s.story, "mishap: %s has %s\n", a.thing, a.trouble)
		code, err := s.upAsForeseen()
		if err != nil {
			return err
		}
		if code > 1 {
			return &violation{"slipway crashed", s.output}
		}
	case 2:
		if err := s.kill(1 + r.IntN(12)); err != nil {
			return err
		}
	default:
		return s.up()
	}
	return s.check()
}

// upArgs returns the command for an up. Edits pile up behind mishaps, so more than two add-ons may go at once.
func (s *sequence) upArgs(flags ...string) []string {
	if !s.released {
		flags = append(flags, "--allow", "removal")
	}
	return append([]string{"up"}, flags...)
}

// upAsForeseen runs up on the present design, holds it to its plan, and returns its exit code.
func (s *sequence) upAsForeseen() (int, error) {
	f, err := s.foresee()
	if err != nil {
		return 0, err
	}
	code := s.slipway(s.upArgs("--yes")...)
	return code, s.checkForecast(f, code != 0)
}

// kill kills a run at a write. At an even one it is the run of a saved plan, which must then finish the job.
func (s *sequence) kill(write int) error {
	saves := write%2 == 0 && !s.released
	var planFlags []string
	args := s.upArgs("--yes")
	if saves {
		planFlags, args = []string{"--out", "saved.plan"}, s.upArgs("--plan", "saved.plan")
	}
	f, err := s.foresee(planFlags...)
	if err == nil {
		err = s.killAt(write, args)
	}
	if err != nil || f == nil {
		return err
	}
	if err := s.checkForecast(f, false); err != nil || !saves {
		return err
	}
	code := s.slipway(args...)
	if code != 0 && !ranOutOfTime(s.output) {
		return &violation{"the saved plan did not finish the job", s.output + f.text}
	}
	return s.checkForecast(f, code != 0)
}

func (s *sequence) killAt(write int, args []string) error {
	var output bytes.Buffer
	command := s.command(args...)
	command.Stdout, command.Stderr = &output, &output
	held, err := sandboxtest.SignalAtHeld(s.ctx, s.sandbox, control.Faults{Kubernetes: &control.Faults{HoldAtWrite: write}}, command, os.Kill)
	s.output = output.String()
	if errors.Is(err, sandboxtest.ErrEndedFirst) {
		fmt.Fprintln(&s.story, "up: ended before it could be killed")
		return nil
	}
	fmt.Fprintf(&s.story, "mishap: up is killed at write %d, %s\n", write, held.Action)
	return err
}

// up must succeed and leave an empty plan.
func (s *sequence) up() error {
	code, err := s.upAsForeseen()
	// A release that last had trouble is removed under its short timeout, which a busy machine may not meet.
	for tries := 0; err == nil && code == 1 && tries < 5 && ranOutOfTime(s.output); tries++ {
		if err := s.check(); err != nil {
			return err
		}
		code, err = s.upAsForeseen()
	}
	if err != nil {
		return err
	}
	if err := s.check(); err != nil {
		return err
	}
	if code != 0 {
		return &violation{"up failed", s.output}
	}
	if err := s.noteMoved(); err != nil {
		return err
	}
	if s.slipway("plan", "--detailed-exitcode") != 0 {
		return &violation{"the plan after up is not empty", s.output}
	}
	return s.check()
}

func ranOutOfTime(output string) bool {
	return strings.Contains(output, "still exists") || strings.Contains(output, "deadline exceeded")
}

// end shows that a plain down loses nothing, and that deleting data spares what is others'.
func (s *sequence) end() error {
	if err := s.up(); err != nil {
		return err
	}
	s.moved = ""
	if err := errors.Join(s.succeed("down", "--yes"), s.check()); err != nil {
		return err
	}
	if err := s.succeed("down", "--yes", "--delete-data"); err != nil {
		return err
	}
	if err := s.checkOnlyOthersRemain(); err != nil {
		return err
	}
	// The sandbox's node has room for only so many pods.
	return s.objects.Resource(resource("", "namespaces")).Delete(s.ctx, s.name, metav1.DeleteOptions{})
}

func (s *sequence) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, s.program, args...)
	command.Dir, command.Env = s.dir, append([]string{fmt.Sprintf("PLANTED=%s-%d", planted, s.design.rotation)}, s.env...)
	return command
}

// slipway returns the exit code.
func (s *sequence) slipway(args ...string) int {
	command := s.command(args...)
	output, err := command.CombinedOutput()
	s.output = string(output)
	fmt.Fprintf(&s.story, "%s: %v\n", strings.Join(args, " "), err)
	return command.ProcessState.ExitCode()
}

func (s *sequence) succeed(args ...string) error {
	if s.slipway(args...) != 0 {
		return &violation{args[0] + " failed", s.output}
	}
	return s.checkOutput()
}

// Package differential_test takes charts through their lives twice, with Helm's own actions on one cluster and with
// Slipway on another, and compares the two after every step. A difference must be a row of docs/helm-differences.md.
package differential_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

// scenario is the life of one release, in a namespace with the scenario's name.
type scenario struct {
	name string
	// chart is an archive in testdata.
	chart string
	steps []step
}

type step struct {
	name   string
	action action
	// fails is Slipway's outcome, with which Helm's is compared.
	fails bool
	// differences must each be seen, and no other may be.
	differences []difference
}

// difference allows what matches a pattern. The text that it is tried on is "what: Helm's | Slipway's".
type difference struct {
	row, pattern string
}

func TestScenarios(t *testing.T) {
	sandbox := sandboxtest.Start(t, 0)
	helms, ours := startCluster(t, sandbox, "helm"), startCluster(t, sandbox, "slipway")
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			sides := []*side{
				newSide(t, s, helms, helmTool{helms}),
				newSide(t, s, ours, newSlipwayTool(t, ours)),
			}
			for _, step := range s.steps {
				runStep(t, step, sides)
			}
		})
	}
}

// side is a scenario as one tool goes through it.
type side struct {
	*cluster
	tool tool
	// namespace is the release's, and chart the folder of its chart.
	namespace, chart string
	// first is where the scenario's writes begin in the cluster's audit.
	first int
}

func newSide(t *testing.T, s scenario, c *cluster, tool tool) *side {
	archive, err := txtar.ParseFile(filepath.Join("testdata", s.chart+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := errors.Join(txtar.Write(archive, dir), c.createNamespace(t.Context(), s.name)); err != nil {
		t.Fatal(err)
	}
	writes, err := c.writes(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return &side{cluster: c, tool: tool, namespace: s.name, chart: dir, first: len(writes)}
}

func runStep(t *testing.T, step step, sides []*side) {
	seen, errs := make([]observation, len(sides)), make([]error, len(sides))
	var both sync.WaitGroup
	for i, s := range sides {
		both.Go(func() { seen[i], errs[i] = s.observe(t.Context(), step.action) })
	}
	both.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatalf("%s: %v", step.name, err)
	}
	helms, ours := seen[0], seen[1]
	t.Logf("%s\nHelm: %v\nSlipway: %v\nwrites: %v", step.name, helms.failure, ours.failure, ours.facts["writes"])
	if failed := ours.failure != nil; failed != step.fails {
		t.Fatalf("%s: failed is %t, want %t", step.name, failed, step.fails)
	}
	unexplained, unseen := judge(compare("", helms.facts, ours.facts), step.differences)
	for _, line := range unexplained {
		t.Errorf("%s: %s", step.name, line)
	}
	for _, d := range unseen {
		t.Errorf("%s: nothing matches %q, so the row %q may be out of date", step.name, d.pattern, d.row)
	}
}

// judge returns the lines that no difference allows, and the expected differences that no line shows.
func judge(lines []string, expected []difference) (unexplained []string, unseen []difference) {
	unexplained = slices.Clone(lines)
	for _, d := range slices.Concat(expected, everywhere()) {
		matches := regexp.MustCompile("^(?:" + d.pattern + ")$").MatchString
		unexplained = slices.DeleteFunc(unexplained, matches)
		if slices.Contains(expected, d) && !slices.ContainsFunc(lines, matches) {
			unseen = append(unseen, d)
		}
	}
	return unexplained, unseen
}

func TestEachDifferenceIsARowOfTheManual(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "helm-differences.md"))
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]bool{}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		rows[cells[0]] = len(cells) == 4
	}
	names := []string{deletionOrder}
	for _, d := range everywhere() {
		names = append(names, d.row)
	}
	for _, s := range scenarios() {
		for _, step := range s.steps {
			for _, d := range step.differences {
				names = append(names, d.row)
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !rows[name] {
			t.Errorf("the manual has no row %q that says what Helm does, what Slipway does, and why", name)
		}
	}
}

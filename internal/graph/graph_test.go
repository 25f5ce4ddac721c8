package graph_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

func step(id string, run func(context.Context) error, needs ...string) *graph.Step {
	op := graph.Func(func(ctx context.Context, _ graph.Report) error { return run(ctx) })
	s := &graph.Step{ID: graph.AWS.ID(id), Action: plan.Create, Ops: []graph.Op{op}}
	for _, need := range needs {
		s.Need(graph.AWS.ID(need), "a test says so")
	}
	return s
}

func execute(ctx context.Context, op graph.Op, report graph.Report) error {
	return op.(graph.Func)(ctx, report)
}

func nothing(context.Context) error { return nil }

func TestAFailureSkipsExactlyItsDependants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var g graph.Graph
		var finished sync.Map
		broken := fmt.Sprint(r.IntN(20))
		for i := range 20 {
			var needs []string
			for range min(i, r.IntN(3)) {
				needs = append(needs, fmt.Sprint(r.IntN(i)))
			}
			id := fmt.Sprint(i)
			g.Add(step(id, func(context.Context) error {
				for _, need := range needs {
					if _, ok := finished.Load(need); !ok {
						t.Errorf("%s ran before %s", id, need)
					}
				}
				if id == broken {
					return errors.ErrUnsupported
				}
				finished.Store(id, true)
				return nil
			}, needs...))
		}
		states := map[string]plan.State{}
		if err := g.Run(t.Context(), execute, func(e plan.Event) { states[e.Step] = e.State }); !errors.Is(err, errors.ErrUnsupported) {
			t.Fatal(err)
		}
		for _, s := range g.Steps() {
			want := plan.Done
			if s.ID.Key == broken {
				want = plan.Failed
			} else if g.Closure(s.ID)[graph.AWS.ID(broken)] {
				want = plan.Skipped
			}
			if states[s.ID.String()] != want {
				t.Fatalf("%s is %s, want %s", s.ID, states[s.ID.String()], want)
			}
		}
	}
}

// With waves, "second" would wait for "slow", which waits for it.
func TestAStepWaitsOnlyForItsOwnNeeds(t *testing.T) {
	release := make(chan struct{})
	var g graph.Graph
	g.Add(
		step("slow", func(context.Context) error { <-release; return nil }),
		step("first", nothing),
		step("second", func(context.Context) error { close(release); return nil }, "first"),
	)
	if err := g.Run(t.Context(), execute, func(plan.Event) {}); err != nil {
		t.Fatal(err)
	}
}

func TestNothingStartsAfterAnInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var g graph.Graph
	g.Add(
		step("first", func(context.Context) error { cancel(); return nil }),
		step("second", func(context.Context) error { t.Error("it started"); return nil }, "first"),
	)
	if err := g.Run(ctx, execute, func(plan.Event) {}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestCycles(t *testing.T) {
	var g graph.Graph
	g.Add(step("a", nothing, "b"), step("b", nothing, "c"), step("c", nothing))
	if g.Prefer(graph.AWS.ID("c"), graph.AWS.ID("a"), "a preference") {
		t.Fatal("a preference closed a cycle")
	}
	g.Require(graph.AWS.ID("c"), graph.AWS.ID("a"), "a need")
	if _, err := g.Sorted(); err == nil || !strings.Contains(err.Error(), "aws/c needs aws/a (a need)") {
		t.Fatal(err)
	}
}

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	var g graph.Graph
	g.Add(step("broken", func(context.Context) error { panic("out of range") }), step("after", nothing, "broken"), step("other", nothing))
	states := map[string]plan.State{}
	err := g.Run(t.Context(), execute, func(e plan.Event) { states[e.Step] = e.State })
	if err == nil || !strings.Contains(err.Error(), "aws/broken: this is a bug in Slipway, please report it: out of range") {
		t.Fatal(err)
	}
	if states["aws/broken"] != plan.Failed || states["aws/after"] != plan.Skipped || states["aws/other"] != plan.Done {
		t.Fatal(states)
	}
}

func TestOperationsRunInTurnEachWithinItsLimit(t *testing.T) {
	var bounded []bool
	note := graph.Executor(func(ctx context.Context, op graph.Op, _ graph.Report) error {
		_, has := ctx.Deadline()
		bounded = append(bounded, has)
		if op.Timeout() == time.Minute {
			return errors.ErrUnsupported
		}
		return nil
	})
	err := note.RunAll(t.Context(), []graph.Op{graph.Limit(time.Hour), graph.Limit(0), graph.Limit(time.Minute), graph.Limit(0)}, nil)
	if !errors.Is(err, errors.ErrUnsupported) || fmt.Sprint(bounded) != "[true false true]" {
		t.Fatal(err, bounded)
	}
}

func TestAnIDSurvivesItsText(t *testing.T) {
	for _, id := range []graph.ID{graph.Addon.ID("istio/base"), graph.GitOps.ID("setup"), graph.Application.ID("shop")} {
		if got := graph.ParseID(id.String()); got != id {
			t.Errorf("%s became %#v", id, got)
		}
	}
}

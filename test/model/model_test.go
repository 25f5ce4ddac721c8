// Package model_test takes a blueprint through seeded sequences of everyday edits and mishaps, and checks
// after every step what must always hold. A new invariant goes into invariants_test.go, and a new edit into edits_test.go.
package model_test

import (
	"flag"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

var seed = flag.Uint64("seed", 0, "run only the sequence with this seed")

// steps is how many edits a sequence has after its first up.
const steps = 6

// subject is the program under test, with the timeout that its add-ons get.
type subject struct {
	program string
	timeout time.Duration
	// released leaves out the invariants on passwords and plans, which would end most of the first release's sequences before they find anything else.
	released bool
}

func current(t *testing.T) subject {
	return subject{program: sandboxtest.Slipway(t), timeout: 2 * time.Minute}
}

func TestSequences(t *testing.T) {
	first, last := uint64(1), uint64(4)
	if *seed != 0 {
		first, last = *seed, *seed
	}
	runSequences(t, current(t), first, last, 2, failOn(t))
}

func failOn(t *testing.T) func(*sequence, *violation) bool {
	return func(s *sequence, v *violation) bool {
		if v != nil {
			t.Errorf("seed %d: %s: %s\n%s", s.seed, v.kind, v.detail, s.story.String())
		}
		return true
	}
}

// runSequences runs a range of seeds on some clusters at once. judge gets each outcome, one at a time, and says whether to go on.
func runSequences(t *testing.T, tested subject, first, last uint64, clusters int, judge func(*sequence, *violation) bool) {
	var mu sync.Mutex
	next := first
	take := func() (uint64, bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, next-1 <= last
	}
	var workers sync.WaitGroup
	for range min(clusters, int(last-first+1)) {
		c := startCluster(t)
		workers.Go(func() {
			for seed, more := take(); more; seed, more = take() {
				s := newSequence(t, c, tested, seed)
				v := s.run(rand.New(rand.NewPCG(seed, 0)))
				mu.Lock()
				if !judge(s, v) {
					next = last + 1
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
}

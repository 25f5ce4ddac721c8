//go:build faults

package cloud_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/eks-slipway/slipway/internal/sandbox/control"
)

func TestFaultsKillAtEveryWrite(t *testing.T) {
	t.Parallel()
	for name := range exampleSpecs() {
		checkResume(t, name, 1)
	}
}

// A run that is killed is often followed by down, which must find the half-made.
func TestFaultsDownAfterAKilledUp(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"hardened", "compute", "karpenter"} {
		for writes := 1; writes < 80; writes += 5 {
			t.Run(fmt.Sprintf("%s/%d", name, writes), func(t *testing.T) {
				t.Parallel()
				w := exampleWorld(t, name)
				w.killedAt(writes, w.tryUp)
				w.down()
			})
		}
	}
}

func TestFaultsLostRepliesAndThrottling(t *testing.T) {
	t.Parallel()
	for name := range exampleSpecs() {
		for seed := range uint64(3) {
			t.Run(fmt.Sprintf("%s/%d", name, seed), func(t *testing.T) {
				t.Parallel()
				calm, w := exampleWorld(t, name), exampleWorld(t, name)
				must(t, calm.tryUp(t.Context()))
				w.account.SetFaults(control.Faults{Seed: seed, Drop: 0.3, Throttle: 0.1})
				if w.up(); !maps.Equal(w.kinds(), calm.kinds()) {
					t.Errorf("the account has %v, and without faults %v", w.kinds(), calm.kinds())
				}
				w.down()
			})
		}
	}
}

func TestFaultsSixtySequences(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		checkSequence(t, seed)
	}
}

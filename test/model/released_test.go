//go:build upgrade

package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

// The first release loses these things, so a model that cannot find that is too weak to trust.
func TestUpgradeTheModelFindsTheFirstReleasesFaults(t *testing.T) {
	unfound := []string{lostHookClaim, lostSetClaim, remadeMovedObject}
	// It waits until its timeout for objects that will never go.
	released := subject{program: sandboxtest.Released(t), timeout: 15 * time.Second, released: true}
	runSequences(t, released, 1, 60, 3, func(s *sequence, v *violation) bool {
		if v != nil {
			t.Logf("seed %d: %s: %s", s.seed, v.kind, v.detail)
			unfound = slices.DeleteFunc(unfound, func(kind string) bool { return kind == v.kind })
		}
		return len(unfound) > 0
	})
	if len(unfound) > 0 {
		t.Errorf("no sequence found: %q", unfound)
	}
}

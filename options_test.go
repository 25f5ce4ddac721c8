package slipway_test

import (
	"strings"
	"testing"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/plan"
)

func TestDownRefusesOptionsThatItWouldIgnore(t *testing.T) {
	b := member(t, "a", blueprint.Cluster{KubeContext: "none"}).Blueprint
	for want, options := range map[string]slipway.Options{
		"cannot take Only":           {Only: []string{"web"}},
		"cannot take Adopt":          {Adopt: true},
		"cannot take Approved":       {Approved: &plan.Plan{}},
		"cannot take NoWait":         {NoWait: true},
		"another Kubernetes version": {KubeVersion: "1.37"},
		"cannot be offline":          {Offline: true},
	} {
		if _, err := slipway.Down(t.Context(), b, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

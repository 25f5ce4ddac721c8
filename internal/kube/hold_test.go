package kube

import (
	"strings"
	"testing"
	"time"
)

func TestWhatHoldsANamespace(t *testing.T) {
	conditions := func(name, status, reason, message string) map[string]any {
		return map[string]any{"conditions": []any{map[string]any{"type": name, "status": status, "reason": reason, "message": message}}}
	}
	const failure = "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: gone.example.com/v1: stale GroupVersion discovery: gone.example.com/v1"
	undiscovered := conditions(discoveryFailure, "True", "DiscoveryFailed", failure)
	service := func(group, status, reason string) []map[string]any {
		return []map[string]any{{
			"metadata": map[string]any{"name": "v1." + group}, "spec": map[string]any{"group": group, "version": "v1"},
			"status": conditions("Available", status, reason, ""),
		}}
	}
	for name, c := range map[string]struct {
		status   map[string]any
		services []map[string]any
		want     string
		patience time.Duration
	}{
		"nothing yet":         {nil, nil, "Namespace shop still exists; see that the controller", 0},
		"no Service":          {undiscovered, service("gone.example.com", "False", "ServiceNotFound"), "APIService v1.gone.example.com (ServiceNotFound)", patienceWithoutService},
		"no pods":             {undiscovered, service("gone.example.com", "False", "MissingEndpoints"), "APIService v1.gone.example.com (MissingEndpoints)", patienceWithService},
		"back again":          {undiscovered, service("gone.example.com", "True", "Passed"), failure, 0},
		"removed or not seen": {undiscovered, nil, failure, 0},
		"another API":         {undiscovered, service("example.com", "False", "ServiceNotFound"), failure, 0},
		"finalizers":          {conditions("NamespaceFinalizersRemaining", "True", "", "example.com/keep in 1 resource instances"), nil, "still exists: example.com/keep in 1", 0},
	} {
		got := holdOf(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "shop"}, "status": c.status}, c.services)
		if !strings.Contains(got.err().Error(), c.want) || got.patience != c.patience {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPatienceStartsAnewWhenAnAPIComesBack(t *testing.T) {
	var b blockage
	start, dead := time.Now(), hold{patience: 10 * time.Second}
	for _, c := range []struct {
		second int
		hold   hold
		want   bool
	}{{0, dead, false}, {9, hold{}, false}, {11, dead, false}, {20, dead, false}, {21, dead, true}} {
		if got := b.lasts(c.hold, start.Add(time.Duration(c.second)*time.Second)); got != c.want {
			t.Errorf("at second %d: got %t", c.second, got)
		}
	}
}

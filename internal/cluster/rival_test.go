package cluster

import (
	"testing"

	"github.com/eks-slipway/slipway/internal/release"
)

func TestRival(t *testing.T) {
	installed := []release.Note{{Addon: "a", Source: "a.yaml"}, {Addon: "db", Source: "a.yaml"}}
	for name, c := range map[string]struct {
		source    string
		listed    []string
		installed []release.Note
		want      string
	}{
		"another file with other add-ons": {"b.yaml", []string{"b"}, installed, "a.yaml"},
		"the same file":                   {"a.yaml", []string{"b"}, installed, ""},
		"a renamed file":                  {"b.yaml", []string{"b", "db"}, installed, ""},
		"a file that only removes":        {"b.yaml", nil, installed, ""},
		"a blueprint built in Go":         {"", []string{"b"}, installed, ""},
		"records that name no file":       {"b.yaml", []string{"b"}, []release.Note{{Addon: "a"}}, ""},
		"nothing installed":               {"b.yaml", []string{"b"}, nil, ""},
	} {
		if got := rival(c.source, c.listed, c.installed); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

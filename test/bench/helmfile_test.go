//go:build charts && peers && linux

package bench_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/sandbox/control"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/internal/session"
)

var rounds = flag.Int("rounds", 3, "how many times each thing is measured")

const thirteen = "testdata/slipway.yaml"

type release struct {
	Name      string           `json:"name"`
	Namespace string           `json:"namespace"`
	Chart     string           `json:"chart"`
	Values    []map[string]any `json:"values"`
	Needs     []string         `json:"needs,omitempty"`
	Wait      bool             `json:"wait"`
}

// writeHelmfile gives helmfile the same charts and values. It gets Slipway's order too, and waits only for
// the releases that Slipway must wait for, since it would otherwise meet webhooks that are not ready.
func writeHelmfile(b *testing.B, charts string) string {
	m := &machine{B: b}
	loaded, err := blueprint.Load(b.Context(), thirteen)
	m.check(err)
	opened, err := session.Open(b.Context(), loaded, desired.Options{Offline: true, Charts: []string{charts}})
	m.check(err)
	state, err := inspect.Render(b.Context(), opened)
	m.check(err)
	m.check(opened.Source.Report(state).Err())
	result := state.Result
	var releases []release
	for _, u := range result.Units {
		r := release{Name: u.Release, Namespace: u.Namespace, Values: []map[string]any{u.Input.Values}, Wait: u.Serves}
		r.Chart = filepath.Join(charts, u.Chart.Name+"-"+u.Chart.Version+".tgz")
		for _, other := range result.Before(u) {
			r.Needs = append(r.Needs, other.Namespace+"/"+other.Release)
		}
		releases = append(releases, r)
	}
	if len(releases) != 13 {
		b.Fatalf("the blueprint has %d releases", len(releases))
	}
	text, err := yaml.Marshal(map[string][]release{"releases": releases})
	m.check(err)
	file := filepath.Join(b.TempDir(), "helmfile.yaml")
	m.check(os.WriteFile(file, text, 0o644))
	return file
}

func BenchmarkBesideHelmfile(b *testing.B) {
	charts, slipway := b.TempDir(), sandboxtest.Slipway(b)
	sandboxtest.Mirror(b, charts, thirteen)
	helmfile := []string{"helmfile", "--file", writeHelmfile(b, charts)}
	again := "sync"
	if exec.Command("helm", "diff", "version").Run() == nil {
		again = "apply"
	}
	up, render := []string{slipway, "up", "--yes", "--no-wait", "-f", thirteen}, []string{slipway, "render", "--offline", "-f", thirteen}
	template := slices.Concat(helmfile, []string{"template", "--include-crds", "--kube-version", "1.36.0"})
	works := []struct {
		name string
		// first empties Slipway's cache beforehand.
		first bool
		// repeats is above 1 for a render, whose time varies with the search for a chart's RSA keys.
		repeats int
		lines   [2][]string
	}{
		{"first render beside template", true, 3, [2][]string{render, template}},
		{"later render beside template", false, 3, [2][]string{render, template}},
		{"first up beside sync", true, 1, [2][]string{up, slices.Concat(helmfile, []string{"sync"})}},
		{"unchanged up beside " + again, false, 1, [2][]string{up, slices.Concat(helmfile, []string{again})}},
	}
	for _, latency := range []time.Duration{0, 50 * time.Millisecond} {
		b.Run(fmt.Sprint("latency=", latency), func(b *testing.B) {
			works := works
			if latency > 0 {
				// A render makes no request.
				works = works[2:]
			}
			costs := make([][2][]cost, len(works))
			for range *rounds {
				for tool := range 2 {
					fresh(b, charts, "bench", 0, func(m *machine) {
						m.env = append(m.env, "HELM_PLUGINS="+helmPlugins(m))
						m.check(m.sandbox.SetFaults(b.Context(), control.Faults{Kubernetes: &control.Faults{Latency: latency}}))
						for i, work := range works {
							for range work.repeats {
								if work.first {
									m.env = append(m.env, "SLIPWAY_HOME="+b.TempDir())
								}
								costs[i][tool] = append(costs[i][tool], m.run(work.lines[tool][0], work.lines[tool][1:]...))
							}
						}
					})
				}
			}
			for i, work := range works {
				ours, theirs := median(costs[i][0]), median(costs[i][1])
				b.Logf("%s: %.1f times as fast\n  Slipway:  %s\n  helmfile: %s", work.name, theirs.seconds/ours.seconds, ours, theirs)
			}
		})
	}
}

// helmPlugins is the user's own folder, since the measured commands get another home.
func helmPlugins(m *machine) string {
	out, err := exec.Command("helm", "env", "HELM_PLUGINS").Output()
	m.check(err)
	return string(out[:len(out)-1])
}

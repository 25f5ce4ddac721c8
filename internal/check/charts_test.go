//go:build charts

package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check/servertest"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

// TestRealChartsAgreeWithTheServer asks check and an API server about every object of each chart.
func TestRealChartsAgreeWithTheServer(t *testing.T) {
	var list struct{ Addons map[string]json.RawMessage }
	data, err := os.ReadFile("testdata/charts.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &list)
	}
	charts := list.Addons
	if err != nil || len(charts) == 0 {
		t.Fatalf("no charts: %v", err)
	}
	server := servertest.Connect(t, sandboxtest.Plain(t, "1.36"))
	var objects, refused int
	for _, name := range slices.Sorted(maps.Keys(charts)) {
		t.Run(name, func(t *testing.T) {
			unpack(t, txtar.Parse(fmt.Appendf(nil, "-- b.yaml --\ncluster: {kubeContext: c, version: '1.%d'}\naddons: {app: %s}\n", server.Minor, charts[name])))
			r := &run{Input: prepare(t, "b.yaml", "", []*chart.Object{})}
			r.definitions = definitionsOf(r.Result)
			u := r.Result.Units[0]
			for _, f := range r.unknownValues(u) {
				t.Error(f)
			}
			defined := map[*chart.Object]error{}
			for _, o := range u.All() {
				crd := r.definitions[o.GVK().GroupKind()]
				if _, tried := defined[crd]; crd != nil && !tried {
					// Nothing runs behind a conversion webhook here.
					definition := crd.Copy()
					delete(kube.Map(definition, "spec"), "conversion")
					if defined[crd] = server.Try(definition); defined[crd] == nil {
						t.Cleanup(server.Define(definition))
					}
				}
				// The objects of a CRD that is refused have no verdict of their own.
				if defined[crd] != nil {
					continue
				}
				ours, theirs := r.verdict(t, o), answer(server, o)
				if objects++; theirs != nil {
					refused++
				}
				if (ours == nil) != (theirs == nil) {
					t.Errorf("%s in %s:\ncheck: %v\nserver: %v", o.Ref, o.File, ours, theirs)
				}
			}
		})
	}
	t.Logf("%d charts, %d objects, %d refused by the server", len(charts), objects, refused)
}

// verdict is what the checks of APIs and objects say of one object.
func (r *run) verdict(t *testing.T, o *chart.Object) error {
	u := *r.Result.Units[0]
	u.Rendering = &chart.Rendering{Objects: []*chart.Object{o}}
	var findings diag.Findings
	if findings = r.unservedAPIs(&u); findings.Err() == nil {
		findings = r.object(t.Context(), &u, o)
	}
	return findings.Err()
}

func answer(server *servertest.Server, o *chart.Object) error {
	err := server.Try(o.Copy())
	// Admission asks for a pod's service account, which a dry run has not made. It comes before validation.
	if o.Kind == "Pod" && apierrors.IsForbidden(err) {
		pod := o.Copy()
		delete(kube.Map(pod, "spec"), "serviceAccountName")
		return server.Try(pod)
	}
	return err
}

func TestTheFirstTwentyHaveNoFindings(t *testing.T) {
	for _, f := range Run(t.Context(), prepare(t, "testdata/twenty.yaml", "", nil)) {
		t.Error(f)
	}
}

// BenchmarkTwenty measures loading, rendering and checking twenty add-ons, with an empty cache and a full one.
func BenchmarkTwenty(b *testing.B) {
	full := b.TempDir()
	for _, name := range []string{"cold", "warm"} {
		b.Run(name, func(b *testing.B) {
			cacheDir := func() string { return full }
			if name == "cold" {
				cacheDir = b.TempDir
			} else {
				_ = Run(b.Context(), prepare(b, "testdata/twenty.yaml", full, nil))
			}
			for b.Loop() {
				if err := Run(b.Context(), prepare(b, "testdata/twenty.yaml", cacheDir(), nil)).Err(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

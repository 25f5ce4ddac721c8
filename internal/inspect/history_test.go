package inspect

import (
	"fmt"
	"slices"
	"testing"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/gitops/delivery"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
)

func TestFluxRecordsGetTheAuthorOfTheRunThatCausedThem(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	record := func(number int, after time.Duration, version string, note *release.Note) *release.Record {
		return &release.Record{Note: note, Release: &helmrelease.Release{
			Version: number, Info: &helmrelease.Info{LastDeployed: start.Add(after)}, Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{Version: version}},
		}}
	}
	app := delivery.App{ID: graph.Addon.ID("shop"), Receipt: delivery.Receipt{
		Engine: blueprint.Flux, Note: release.Note{TimeoutSeconds: 600},
		Revisions: []release.Entry{{Number: 1, Time: start, Version: "1.0.0", Author: release.Author{Caller: "pipeline"}}},
	}}
	direct := record(1, -time.Hour, "1.0.0", &release.Note{Revision: 1, Author: release.Author{Caller: "founder"}})
	for name, c := range map[string]struct {
		records []*release.Record
		want    []string
	}{
		"before Flux has acted": {[]*release.Record{direct}, []string{"1 helm founder", "1 flux pipeline"}},
		"and after commits alone": {
			[]*release.Record{direct, record(2, time.Second, "1.0.0+abc", nil), record(3, time.Minute, "1.1.0", nil), record(4, time.Hour, "1.0.0", nil)},
			[]string{"1 helm founder", "2 flux pipeline", "3 flux ", "4 flux "},
		},
	} {
		var got []string
		for _, r := range appRevisions(app, c.records) {
			got = append(got, fmt.Sprint(r.Number, " ", r.Via, " ", r.Caller))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

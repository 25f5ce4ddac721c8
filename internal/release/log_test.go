package release

import (
	"fmt"
	"testing"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
)

func TestLogKeepsTheLastRevisions(t *testing.T) {
	var log []Entry
	for range maxHistory {
		log = Complete(Begin(log, Entry{}))
	}
	log = Complete(Begin(Begin(log, Entry{}), Entry{}))
	var got string
	for _, e := range log[len(log)-3:] {
		got += fmt.Sprintf("%d %s; ", e.Number, e.Status)
	}
	if want := "10 superseded; 11 failed; 12 deployed; "; got != want || len(log) != maxHistory {
		t.Errorf("got %d revisions that end in %q, want %q", len(log), got, want)
	}
}

func TestARollbackWithHelmHasNoAuthor(t *testing.T) {
	author := Author{Caller: "someone", Commit: "abc"}
	record := &Record{Note: &Note{Revision: 1, Author: author}, Release: &helmrelease.Release{
		Version: 1, Info: &helmrelease.Info{}, Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{Version: "1.0.0"}},
	}}
	if got := record.Entry().Author; got != author {
		t.Errorf("our own revision has the author %v", got)
	}
	record.Version = 3
	if got := record.Entry().Author; got != (Author{}) {
		t.Errorf("a copy of it has the author %v", got)
	}
}

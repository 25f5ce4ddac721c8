package cluster

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

func TestWhose(t *testing.T) {
	revisions := func(owner string) release.History {
		return release.History{Revisions: []release.Revision{{Number: 1, Owner: owner}}}
	}
	application := kube.Ref{APIVersion: "argoproj.io/v1alpha1", Kind: "Application"}
	holder := func(name string, unmanaged bool) Holder {
		application.Name = name
		return Holder{Main: application, Objects: []kube.Ref{kube.Core("PersistentVolumeClaim", "db", "data")}, Unmanaged: unmanaged}
	}
	inv := Inventory{
		Owner:     "shop",
		Histories: map[string]release.History{"db/ours": revisions("shop"), "db/let-go": revisions("shop"), "db/rivals": revisions("rival"), "db/helms": revisions("")},
		Unmanaged: map[string]bool{"db/let-go": true},
		Holders:   []Holder{holder("delivered", false), holder("unmanaged", true)},
	}
	ofRelease := func(name string) string {
		return "annotations: {meta.helm.sh/release-namespace: db, meta.helm.sh/release-name: " + name + "}"
	}
	tracked := func(name string) string { return "annotations: {argocd.argoproj.io/tracking-id: '" + name + ":data'}" }
	const ourLabel = "labels: {slipway.dev/owner: shop}"
	for metadata, want := range map[string]Ownership{
		"labels: {}":                         Nobodys,
		ourLabel:                             Ours,
		"labels: {slipway.dev/owner: rival}": Others,
		ofRelease("ours"):                    Ours,
		ofRelease("let-go"):                  Others,
		ofRelease("rivals"):                  Others,
		ofRelease("gone"):                    Others,
		ofRelease("gone") + ", " + ourLabel:  Ours,
		ofRelease("helms") + ", " + ourLabel: Others,
		tracked("delivered"):                 Ours,
		tracked("unmanaged"):                 Others,
		tracked("a-teams"):                   Others,
	} {
		var live map[string]any
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: db, name: data, "+metadata+"}}"), &live); err != nil {
			t.Fatal(err)
		}
		if got := inv.Whose(live); got != want {
			t.Errorf("%s: got %v, want %v", metadata, got, want)
		}
	}
}

package gitops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/internal/chart"
)

const carriedAddons = addons + "  local: {chart: CHARTS/shop}\n  message: {manifests: [./message.yaml]}\n"

func write(t *testing.T, text, dir string) *Written {
	t.Helper()
	w, err := mustBuild(t, text).Write(dir)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestWriteIsStableAndRemovesOnlyItsOwn(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "applications", "mine.yaml")
	put(t, mine, "by hand")
	same(t, write(t, carriedAddons+argo+inGit, dir).Changed, `[
  applications/local.yaml, applications/message.yaml, applications/operator.yaml, applications/shop.yaml,
  bootstrap/project-staging-addons.yaml, bootstrap/root.yaml,
  charts/local/Chart.yaml, charts/local/templates/shop.yaml, charts/local/values.yaml,
  charts/message/Chart.yaml, charts/message/objects/configmap_message_message.yaml, charts/message/templates/objects.yaml]`)
	if again := write(t, carriedAddons+argo+inGit, dir); len(again.Changed)+len(again.Removed) > 0 {
		t.Errorf("a second render changed %v and removed %v", again.Changed, again.Removed)
	}

	loaded, err := chart.LoadPath(filepath.Join(dir, "charts", "message"))
	if err != nil {
		t.Fatal(err)
	}
	rendering, err := chart.Parser{}.Render(t.Context(), chart.Input{Chart: loaded, Release: "message", Namespace: "message", KubeVersion: "v1.36.0"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	same(t, rendering.Objects[0].Data, aMessage)

	if removed := write(t, addons+argo+inGit, dir).Removed; len(removed) != 8 {
		t.Errorf("removed %v", removed)
	}
	if _, err := os.Stat(filepath.Join(dir, "charts")); !os.IsNotExist(err) {
		t.Errorf("the empty folder is left: %v", err)
	}
	if _, err := os.Stat(mine); err != nil {
		t.Error(err)
	}
}

func TestWriteRefuses(t *testing.T) {
	for want, prepare := range map[string]func(dir string){
		"was not written by Slipway": func(dir string) { put(t, filepath.Join(dir, "applications", "shop.yaml"), "by hand") },
		"another blueprint":          func(dir string) { write(t, "owner: other\n"+addons+argo, dir) },
	} {
		dir := t.TempDir()
		prepare(dir)
		if _, err := mustBuild(t, addons+argo+inGit).Write(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if _, err := os.Stat(filepath.Join(dir, "bootstrap", "root.yaml")); !os.IsNotExist(err) {
			t.Errorf("a refused render wrote a file: %v", err)
		}
	}
}

func TestAnEditedIndexRemovesNothingElse(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	write(t, addons+argo, dir)
	index, _ := os.ReadFile(filepath.Join(dir, indexFile))
	put(t, filepath.Join(dir, indexFile), string(index)+"../keep\ncharts/../../keep\nREADME.md\n")
	put(t, filepath.Join(parent, "keep"), "")
	put(t, filepath.Join(dir, "README.md"), "")
	if removed := write(t, addons+argo, dir).Removed; len(removed) > 0 {
		t.Errorf("removed %v", removed)
	}
}

func TestAnIndexSavedOnWindowsIsStillOurs(t *testing.T) {
	dir := t.TempDir()
	write(t, carriedAddons+argo+inGit, dir)
	index, _ := os.ReadFile(filepath.Join(dir, indexFile))
	put(t, filepath.Join(dir, indexFile), "\ufeff"+strings.ReplaceAll(string(index), "\n", "\r\n"))
	if removed := write(t, addons+argo+inGit, dir).Removed; len(removed) != 8 {
		t.Errorf("removed %v", removed)
	}
}

// Package chart gets, renders and patches charts, with Helm's own loader and engine.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
)

// Chart is a loaded chart. It is shared, so nobody may change it.
type Chart struct {
	*helmchart.Chart
	// Digest covers the names and contents of all files. A folder and its archive have the same
	// one if their files are the same.
	Digest string

	defaults func() map[string]any
	// published is the archive, for a chart that was downloaded.
	published []byte
}

func newChart(loaded *helmchart.Chart) *Chart {
	files := slices.SortedFunc(slices.Values(loaded.Raw), func(a, b *common.File) int { return strings.Compare(a.Name, b.Name) })
	sum := sha256.New()
	for _, f := range files {
		_, _ = fmt.Fprintf(sum, "%q %d\n", f.Name, len(f.Data))
		sum.Write(f.Data)
	}
	return &Chart{
		Chart: loaded, Digest: "sha256:" + hex.EncodeToString(sum.Sum(nil)),
		defaults: sync.OnceValue(func() map[string]any { return defaultsOf(loaded) }),
	}
}

// maxUnpacked bounds what an archive unpacks to, its subcharts included. The largest real charts take about 15 MiB.
const maxUnpacked = 64 << 20

// ErrNoChart is a path at which there is nothing.
var ErrNoChart = errors.New("there is no chart")

// LoadPath reads a chart's folder or archive.
func LoadPath(path string) (*Chart, error) {
	f, err := os.Open(path)
	if os.IsNotExist(err) {
		return nil, fmt.Errorf("%w at %s", ErrNoChart, path)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var loaded *helmchart.Chart
	if info, statErr := f.Stat(); statErr == nil && info.IsDir() {
		loaded, err = loader.LoadDir(path)
	} else {
		loaded, err = loadArchive(f)
	}
	if err != nil {
		return nil, fmt.Errorf("read the chart %s: %w", path, err)
	}
	return newChart(loaded), nil
}

// loadArchive unpacks into memory, so no name in an archive is ever a path on disk.
func loadArchive(in io.Reader) (*helmchart.Chart, error) {
	budget := archive.NewBudgetedReader(maxUnpacked, archive.MaxChartTarEntryCount)
	files, err := archive.LoadArchiveFilesWithBudget(in, budget)
	if err != nil {
		return nil, fmt.Errorf("it must be a .tgz that unpacks to at most %d MiB: %w", maxUnpacked>>20, err)
	}
	return loader.LoadFilesWithBudget(files, budget)
}

// clone copies what Helm changes while it works out dependencies and values.
func clone(c *helmchart.Chart) *helmchart.Chart {
	metadata := *c.Metadata
	metadata.Dependencies = nil
	for _, d := range c.Metadata.Dependencies {
		if d != nil {
			metadata.Dependencies = append(metadata.Dependencies, new(*d))
		}
	}
	out := &helmchart.Chart{
		Metadata: &metadata, Lock: c.Lock, Templates: slices.Clone(c.Templates), Files: c.Files, Schema: c.Schema,
		Values: runtime.DeepCopyJSON(c.Values),
	}
	for _, sub := range c.Dependencies() {
		out.AddDependency(clone(sub))
	}
	return out
}

// Walk visits a chart and all its subcharts.
func Walk(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	visit(c)
	for _, sub := range c.Dependencies() {
		Walk(sub, visit)
	}
}

// Mentions reports whether a text is in a chart's templates or default values.
func Mentions(top *helmchart.Chart, text string) bool {
	found := false
	Walk(top, func(c *helmchart.Chart) {
		// They were decoded from YAML.
		defaults, _ := json.Marshal(c.Values)
		found = found || bytes.Contains(defaults, []byte(text)) ||
			slices.ContainsFunc(c.Templates, func(f *common.File) bool { return bytes.Contains(f.Data, []byte(text)) })
	})
	return found
}

// Archive returns the chart as a .tgz with the same Digest. A download is returned
// as it came, so that its publisher's signature still holds.
func (c *Chart) Archive() ([]byte, error) {
	if c.published != nil {
		return c.published, nil
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	for _, f := range c.Raw {
		if err := files.WriteHeader(&tar.Header{Name: c.Name() + "/" + f.Name, Mode: 0o644, Size: int64(len(f.Data))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(f.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return out.Bytes(), err
}

// Without returns the chart as it would load without some of its files.
func (c *Chart) Without(names []string) (*Chart, error) {
	var files []*archive.BufferedFile
	for _, f := range c.Raw {
		if !slices.Contains(names, f.Name) {
			files = append(files, &archive.BufferedFile{Name: f.Name, Data: f.Data})
		}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	return newChart(loaded), nil
}

// File is a file of a generated chart.
type File struct {
	Name string
	Data []byte
}

// ObjectsFolder holds the plain objects of a generated chart.
const ObjectsFolder = "objects/"

// Generated returns a chart that renders plain objects. They are files that its one template
// copies out, so their text is never run.
func Generated(name string, objects []File) *Chart {
	metadata := &helmchart.Metadata{APIVersion: helmchart.APIVersionV2, Name: name, Version: "1.0.0"}
	template := &common.File{
		Name: "templates/objects.yaml",
		Data: []byte("{{- range $path, $_ := .Files.Glob \"" + ObjectsFolder + "**\" }}\n---\n{{ $.Files.Get $path }}\n{{- end }}\n"),
	}
	generated := &helmchart.Chart{Metadata: metadata, Templates: []*common.File{template}, Values: map[string]any{}}
	for _, f := range objects {
		generated.Files = append(generated.Files, &common.File{Name: ObjectsFolder + f.Name, Data: f.Data})
	}
	definition := fmt.Appendf(nil, "apiVersion: %s\nname: %q\nversion: %s\n", metadata.APIVersion, name, metadata.Version)
	generated.Raw = append([]*common.File{{Name: "Chart.yaml", Data: definition}, template}, generated.Files...)
	return newChart(generated)
}

func (c *Chart) installable() error {
	if c.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	}
	if missing := c.MissingSubcharts(); len(missing) > 0 {
		return fmt.Errorf("the subchart %s is not in the chart's charts/ folder", missing[0])
	}
	return nil
}

// MissingSubcharts names the dependencies that are not in the chart's charts/ folder.
func (c *Chart) MissingSubcharts() []string {
	var missing []string
	for _, d := range c.Metadata.Dependencies {
		if d != nil && !slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == d.Name }) {
			missing = append(missing, d.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(missing)))
}

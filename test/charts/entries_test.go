//go:build charts

// Package charts_test tries the catalog with its real charts, which come from SLIPWAY_CHARTS or else from their repositories.
package charts_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
)

var (
	only   = flag.String("addons", "", "test only these entries, separated by commas")
	folder = flag.String("catalog", "", "test the entries in this folder, and not the built-in ones")
	record = flag.Bool("record", false, "write the chart versions that pass into their entries")
)

const region = "eu-west-1"

// suite is what the stages of TestEntries share.
type suite struct {
	catalog *catalog.Catalog
	// folders is a blueprint's catalogs.
	folders []string
	options slipway.Options
	store   *chart.Store
}

// TestEntries knows no add-on by name. It inspects each entry alone, and installs those that pass in batches.
func TestEntries(t *testing.T) {
	s := newSuite(t)
	var sound []*subject
	t.Run("alone", func(t *testing.T) {
		for _, e := range s.entries(t) {
			t.Run(e.Name, func(t *testing.T) {
				if found := s.inspect(t, e); found != nil && !t.Failed() {
					sound = append(sound, found)
				}
			})
		}
	})
	t.Run("conflicts", func(t *testing.T) { s.conflictsAreDeclared(t, sound) })

	var passed []*subject
	t.Run("sandbox", func(t *testing.T) { passed = s.install(t, sound) })
	charts := 0
	for _, p := range passed {
		if len(chartsOf(p.Entry)) > 0 {
			charts++
			recordVersions(t, p.Entry)
		}
	}
	t.Logf("%d entries passed, %d of them Helm entries", len(passed), charts)
}

func newSuite(t *testing.T) *suite {
	s := &suite{options: slipway.Options{Charts: filepath.SplitList(os.Getenv("SLIPWAY_CHARTS")), CacheDir: t.TempDir(), Offline: true}}
	if *folder != "" {
		path, err := filepath.Abs(*folder)
		must(t, err)
		s.folders = []string{path}
	}
	s.catalog = catalog.Open(s.folders...)
	must(t, s.catalog.Err())
	s.store = &chart.Store{Dirs: s.options.Charts, CacheDir: s.options.CacheDir}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *suite) entry(t *testing.T, name string) *catalog.Entry {
	t.Helper()
	e, err := s.catalog.Lookup(name)
	must(t, err)
	return e
}

// entries returns the chosen entries that have something to install.
func (s *suite) entries(t *testing.T) (entries []*catalog.Entry) {
	names := s.catalog.Names()
	if *only != "" {
		names = strings.Split(*only, ",")
	}
	for _, name := range names {
		if e := s.entry(t, name); len(e.Parts()) > 0 && (*folder == "" || !e.Builtin()) {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		t.Fatal("there is no entry to test")
	}
	return entries
}

func chartsOf(e *catalog.Entry) (charts []*catalog.Chart) {
	for _, p := range e.Parts() {
		if p.Chart != nil {
			charts = append(charts, p.Chart)
		}
	}
	return charts
}

// blueprint returns testdata/cluster.yaml with the examples of some entries, and other fields replaced by more.
func (s *suite) blueprint(t *testing.T, more map[string]any, entries ...*catalog.Entry) *blueprint.Blueprint {
	t.Helper()
	const file = "testdata/cluster.yaml"
	data, err := os.ReadFile(file)
	must(t, err)
	var document map[string]any
	must(t, yaml.Unmarshal(data, &document))
	addons := map[string]any{}
	for _, e := range entries {
		addons[e.Name] = e.Example
	}
	document["addons"], document["catalogs"] = addons, s.folders
	maps.Copy(document, more)
	data, err = yaml.Marshal(document)
	must(t, err)
	b, err := blueprint.Parse(t.Context(), file, data)
	must(t, err)
	return b
}

// recordVersions holds an entry to the versions that have just passed, or with -record writes them into it.
func recordVersions(t *testing.T, e *catalog.Entry) {
	charts := chartsOf(e)
	if !slices.ContainsFunc(charts, func(c *catalog.Chart) bool { return c.Tested != c.Version }) {
		return
	} else if !*record {
		t.Errorf("%s passes, and its entry does not say so: run the test with -record", e.Name)
		return
	}
	file := e.Path("addon.yaml")
	if e.Builtin() {
		file = filepath.Join(sandboxtest.Root(t), "internal/catalog/addons", e.Name, "addon.yaml")
	}
	data, err := os.ReadFile(file)
	must(t, err)
	// The text is edited, since encoding the entry again would lose its comments and layout.
	text := regexp.MustCompile(`(?m)^ +tested: .*\n`).ReplaceAllString(string(data), "")
	fits := regexp.MustCompile(`(?m)^( +)fits: .*\n`)
	if len(fits.FindAllString(text, -1)) != len(charts) {
		t.Errorf("%s passes, but %s needs a line with fits in each chart, after which tested is written", e.Name, file)
		return
	}
	text = fits.ReplaceAllStringFunc(text, func(line string) string {
		version := charts[0].Version
		charts = charts[1:]
		return fmt.Sprintf("%s%stested: %s\n", line, fits.FindStringSubmatch(line)[1], version)
	})
	must(t, os.WriteFile(file, []byte(text), 0o644))
}

package gitops

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	applicationsFolder = "applications"
	chartsFolder       = "charts"
	bootstrapFolder    = "bootstrap"
	// indexFile lists what was written, so that nothing else is ever replaced or removed.
	indexFile = ".slipway-files"

	banner = "# Written by \"slipway render --gitops\". Change the blueprint, not this file.\n"
)

func (i *Item) chartFolder() string { return path.Join(chartsFolder, i.Name) }

func fileName(ref kube.Ref) string {
	parts := slices.DeleteFunc([]string{strings.ToLower(ref.Kind), ref.Group(), ref.Namespace}, func(part string) bool { return part == "" })
	return strings.Join(append(parts, objectName(strings.ReplaceAll(ref.Name, "/", "_"))), "_") + ".yaml"
}

func document(name string, objects ...Object) chart.File {
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = toYAML(object)
	}
	return chart.File{Name: name + ".yaml", Data: []byte(banner + strings.Join(texts, "---\n"))}
}

func (i *Item) files() []chart.File {
	files := []chart.File{document(path.Join(applicationsFolder, i.Name), i.Objects...)}
	if i.chart != nil {
		for _, f := range i.chart.Raw {
			files = append(files, chart.File{Name: path.Join(i.chartFolder(), f.Name), Data: f.Data})
		}
	}
	return files
}

// Files returns the files to commit, sorted by name. They hold no credentials.
func (d *Delivery) Files() []chart.File {
	var files []chart.File
	for _, item := range d.Items {
		files = append(files, item.files()...)
	}
	for _, object := range d.Setup {
		if kube.RefOf(object).Kind == "AppProject" {
			files = append(files, document(path.Join(bootstrapFolder, "project-"+kube.RefOf(object).Name), object))
		}
	}
	if d.Root != nil {
		files = append(files, document(path.Join(bootstrapFolder, "root"), d.Root.Objects...))
	}
	slices.SortFunc(files, func(a, b chart.File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// Written says what Write did, by paths inside the folder.
type Written struct {
	Changed, Unchanged, Removed []string
}

// Write brings a folder up to date. It writes nothing if it would have to replace a file that it did not write.
func (d *Delivery) Write(dir string) (*Written, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// No name in the index or link in the folder can lead outside it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	heading := fmt.Sprintf("# The files that Slipway wrote for the cluster %s, owner %s.", d.b.Name, d.b.Owner)
	old, err := readIndex(root, heading)
	if err != nil {
		return nil, err
	}
	w := &Written{}
	var names []string
	var changed []chart.File
	for _, f := range d.Files() {
		names = append(names, f.Name)
		switch have, err := root.ReadFile(f.Name); {
		case err == nil && bytes.Equal(have, f.Data):
			w.Unchanged = append(w.Unchanged, f.Name)
		case err == nil && !slices.Contains(old, f.Name):
			return nil, fmt.Errorf("%s was not written by Slipway and would be replaced; move it, or use another folder", path.Join(dir, f.Name))
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		default:
			changed, w.Changed = append(changed, f), append(w.Changed, f.Name)
		}
	}
	w.Removed = slices.DeleteFunc(old, func(name string) bool { return slices.Contains(names, name) })

	index := func(names []string) error {
		return root.WriteFile(indexFile, []byte(strings.Join(append([]string{heading}, names...), "\n")+"\n"), 0o644)
	}
	// The index comes first, so that an interrupted run leaves no file that the next would not know as its own.
	if err := index(slices.Concat(names, w.Removed)); err != nil {
		return nil, err
	}
	for _, f := range changed {
		if err := errors.Join(root.MkdirAll(path.Dir(f.Name), 0o755), root.WriteFile(f.Name, f.Data, 0o644)); err != nil {
			return nil, err
		}
	}
	for _, name := range w.Removed {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// Only an empty folder can be removed.
		for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
	}
	return w, index(names)
}

func readIndex(root *os.Root, heading string) ([]string, error) {
	data, err := root.ReadFile(indexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(strings.TrimPrefix(string(data), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	if !slices.Contains(lines, heading) {
		return nil, fmt.Errorf("%s holds the files of another blueprint; give each a folder of its own", root.Name())
	}
	return slices.DeleteFunc(lines, func(name string) bool {
		folder, _, inside := strings.Cut(name, "/")
		return !inside || !fs.ValidPath(name) || !slices.Contains([]string{applicationsFolder, chartsFolder, bootstrapFolder}, folder)
	}), nil
}

package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// generate wraps a unit's plain objects in a chart, so that there is one way to install, compare and prune.
func (u *Unit) generate(ctx context.Context) {
	objects := slices.Clone(u.Plain)
	for _, root := range u.Manifests {
		objects = append(objects, u.readManifests(ctx, root)...)
	}
	u.sources = map[kube.Ref]string{}
	var files []chart.File
	for i, o := range objects {
		data := runtime.DeepCopyJSON(o.Data)
		u.confine(data)
		place(data, u.Placement)
		moveImages(data, u.ImageMirror)
		if id, ref := u.Identity, kube.RefOf(data); id != nil && id.IRSA && ref.Is("", "ServiceAccount") && ref.Name == id.ServiceAccount {
			kube.Ensure(data, "metadata", "annotations")[resolve.RoleAnnotation] = id.ARN
		}
		text, err := yaml.Marshal(data)
		if err != nil {
			u.fail(u.Errorf(diag.InvalidObject, "%s: %v", o.File, err).WithFix("use only values that JSON can hold"))
		}
		u.sources[kube.RefOf(data)] = o.File
		files = append(files, chart.File{Name: fmt.Sprintf("%04d.yaml", i+1), Data: text})
	}
	if !u.Broken {
		u.Input.Chart = chart.Generated(u.Release, files)
	}
}

// readManifests reads a file, or the YAML and JSON files in a folder and below it.
func (u *Unit) readManifests(ctx context.Context, root string) []resolve.Object {
	var files []string
	// The trailing separator follows a root that is a link to a folder.
	folder := root + string(filepath.Separator)
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != folder && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, path)
		}
		return nil
	})
	if err != nil {
		// It is a file, or reading it as one says what is wrong.
		files = []string{root}
	}

	var objects []resolve.Object
	for _, file := range files {
		docs, err := yamldoc.ReadFile(ctx, file, u.Position)
		if findings, ok := errors.AsType[diag.Findings](err); ok {
			for _, f := range findings {
				u.fail(f.For(u.Addon))
			}
		} else if err != nil {
			u.fail(u.Errorf(diag.InvalidBlueprint, "%v", err).WithFix("run the command again"))
		}
		for _, doc := range docs {
			objects = append(objects, u.objectsOf(doc)...)
		}
	}
	if len(objects) == 0 && !u.Broken {
		u.fail(u.Errorf(diag.InvalidBlueprint, "%s holds no Kubernetes object", root).WithFix("put .yaml or .json files there, or remove it from manifests"))
	}
	return objects
}

func (u *Unit) objectsOf(doc *yamldoc.Node) []resolve.Object {
	data, _ := doc.Value().(map[string]any)
	ref := kube.RefOf(data)
	if items := doc.Get("items"); items != nil && strings.HasSuffix(ref.Kind, "List") {
		var objects []resolve.Object
		for _, item := range items.Items {
			objects = append(objects, u.objectsOf(item)...)
		}
		return objects
	}
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		u.fail(diag.Errorf(diag.InvalidObject, doc.Pos, "this is not a Kubernetes object").For(u.Addon).
			WithFix("give it apiVersion, kind and metadata.name, or move the file out of manifests"))
		return nil
	}
	return []resolve.Object{{File: doc.Pos.String(), Data: data}}
}

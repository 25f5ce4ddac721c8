package inspect

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/session"
)

// Mirror saves the published charts in a folder, and returns the files. It takes
// them from their own repositories, since its purpose is to fill the blueprint's mirror.
func Mirror(ctx context.Context, s *session.Session, dir string) ([]string, error) {
	e, err := expand(ctx, s)
	if err != nil {
		return nil, err
	}
	e.blueprint.Mirror = blueprint.Mirror{}
	components, findings := e.components(e.Pins.Set)
	if err := findings.Err(); err != nil {
		return nil, err
	}
	charts, err := e.Renderer.Charts(ctx, components)
	if err != nil {
		return nil, err
	}
	files := map[string]*resolve.Component{}
	for _, c := range slices.DeleteFunc(components, func(c *resolve.Component) bool { return !desired.Published(c) }) {
		file := filepath.Join(dir, filepath.Base(c.Chart.Name)+"-"+charts[c].Metadata.Version+".tgz")
		if other := files[file]; other != nil && charts[other].Digest != charts[c].Digest {
			return nil, diag.Findings{c.Errorf(diag.Conflict, "%s and %s use different charts that are both called %s", other.Key, c.Key, filepath.Base(file)).
				WithFix("keep one of them beside the blueprint, and name it by its path")}
		}
		files[file] = c
	}
	for file, c := range files {
		data, err := charts[c].Archive()
		if err == nil {
			err = writeWhole(file, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(files)), nil
}

// Image is the root package's, which documents it.
type Image struct {
	Name, Source string
	Addons       []string
}

// Images returns the images that the add-ons name, with warnings for those that the mirror does not reach.
func Images(ctx context.Context, s *session.Session) ([]Image, diag.Findings, []string, error) {
	e, err := expand(ctx, s)
	if err != nil {
		return nil, nil, nil, err
	}
	state, err := e.render(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	sources, err := e.imageSources(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	users := map[string][]string{}
	var findings diag.Findings
	for _, u := range state.Result.Units {
		for _, name := range u.Images() {
			users[name] = append(users[name], u.Key)
		}
		findings = append(findings, u.MissedImages()...)
	}
	var images []Image
	for _, name := range slices.Sorted(maps.Keys(users)) {
		images = append(images, Image{Name: e.Masker.Text(name), Source: e.Masker.Text(sources[name]), Addons: users[name]})
	}
	return images, e.Masker.Findings(findings).Sorted(), append(e.notes, state.UnseenImages()...), nil
}

func (e *expanded) render(ctx context.Context) (*desired.State, error) {
	components, findings := e.components(e.Pins.Set)
	result, more := e.Renderer.Render(ctx, components, e.target.Kubernetes)
	state := &desired.State{Request: e.Request, Target: e.target, Result: result}
	return state, e.Report(state, findings, more).Err()
}

// imageSources takes the mirror out of the blueprint, and returns for each image in it the one that it is a copy of.
func (e *expanded) imageSources(ctx context.Context) (map[string]string, error) {
	registry := e.blueprint.Mirror.Images
	if registry == "" {
		return nil, nil
	}
	e.blueprint.Mirror.Images = ""
	state, err := e.render(ctx)
	sources := map[string]string{}
	for _, u := range state.Result.Units {
		for _, image := range u.Images() {
			moved := catalog.MoveImage(image, registry)
			if moved == image {
				continue
			}
			if other := sources[moved]; other != "" && !catalog.SameImage(other, image) {
				e.note("%s and %s would both be copied to %s. If they differ, set one of them under values.", other, image, moved)
			}
			sources[moved] = image
		}
	}
	return sources, err
}

// writeWhole leaves no half-written file when it is killed.
func writeWhole(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o644)
}

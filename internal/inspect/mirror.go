package inspect

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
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

package chart

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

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

package chart

import (
	"fmt"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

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

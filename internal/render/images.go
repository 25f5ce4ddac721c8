package render

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/kube"
)

func containers(object map[string]any) []map[string]any {
	spec := kube.Map(kube.PodTemplate(object), "spec")
	return slices.Concat(kube.Items(spec, "initContainers"), kube.Items(spec, "containers"))
}

// moveImages points a plain object's containers at a private registry.
func moveImages(object map[string]any, registry string) {
	for _, container := range containers(object) {
		if image := kube.Text(container, "image"); registry != "" && image != "" && !catalog.IsInjectedImage(image) {
			container["image"] = catalog.MoveImage(image, registry)
		}
	}
}

const (
	imagePath = `[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*`
	imageTag  = `(?::\w[\w.-]*(?:@sha256:[0-9a-f]{64})?|@sha256:[0-9a-f]{64})`
	imageHost = `[a-z0-9-]+(?:\.[a-z0-9-]+)*(?:\.[a-z]{2,}(?::\d+)?|:\d+)/`
)

var (
	// A name with both a registry and a tag is an image wherever it stands. Any other needs a key that says so.
	fullImage  = regexp.MustCompile(`^` + imageHost + imagePath + imageTag + `$`)
	shortImage = regexp.MustCompile(`^(?:` + imageHost + imagePath + `|` + imagePath + imageTag + `)$`)
	imageKey   = regexp.MustCompile(`(?i)images?(_?name)?:?$|^RELATED_IMAGE`)
	// A label with its value looks like an image, and this domain has no registry.
	labelKey   = regexp.MustCompile(`^(?:[a-z0-9-]+\.)*kubernetes\.io/`)
	separators = regexp.MustCompile(`[\s"'=,;\[\]{}\\]+`)
	valuePath  = regexp.MustCompile(`\{[\w.-]+\}`)
)

// Images returns the images that a unit names, sorted: those of its pods and hooks, and those that
// it hands to an operator in arguments, variables, configuration and custom resources.
func (u *Unit) Images() []string {
	found := imageSet{}
	for _, o := range u.All() {
		if !o.Is("", "Secret") {
			found.search("", o.Data)
		}
	}
	maps.DeleteFunc(found, func(image string, _ bool) bool {
		name, _, _ := strings.Cut(image, ":")
		return labelKey.MatchString(image) || u.Wired && slices.Contains(u.Part.IdleImages, name)
	})
	for _, o := range u.All() {
		for _, container := range containers(o.Data) {
			found[kube.Text(container, "image")] = true
		}
	}
	for _, pattern := range u.Part.RuntimeImages {
		if u.Wired && !u.Broken {
			found[valuePath.ReplaceAllStringFunc(pattern, u.valueAt)] = true
		}
	}
	maps.DeleteFunc(found, func(image string, _ bool) bool { return image == "" || catalog.IsInjectedImage(image) })
	return slices.Sorted(maps.Keys(found))
}

func (u *Unit) valueAt(braced string) string {
	dotted := strings.Trim(braced, "{}")
	path := strings.Split(dotted, ".")
	value := kube.Field(u.Values.Map, path...)
	if value == nil {
		value = kube.Field(u.Input.Chart.Defaults(), path...)
	}
	// Where the chart leaves the choice to its operator, the catalog knows it.
	return cmp.Or(expr.Of(value).Text, u.Part.Images[dotted])
}

type imageSet map[string]bool

func (s imageSet) search(key string, value any) {
	switch value := value.(type) {
	case string:
		s.searchText(key, value)
	case []any:
		for _, item := range value {
			s.search(key, item)
			// A flag's value may be the next argument.
			if flag, ok := item.(string); ok && strings.HasPrefix(flag, "-") {
				key = flag
			}
		}
	case map[string]any:
		// NVIDIA's resources, among others, keep an image in three fields.
		if repository, name, version := kube.Text(value, "repository"), kube.Text(value, "image"), kube.Text(value, "version"); value["enabled"] != false {
			s.searchText("", repository+"/"+name+":"+version)
		}
		for field, item := range value {
			if field == "value" {
				field = kube.Text(value, "name")
			}
			if field != "annotations" {
				s.search(field, item)
			}
		}
	}
}

func (s imageSet) searchText(key, text string) {
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line, "/:") || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, word := range separators.Split(line, -1) {
			if fullImage.MatchString(word) || imageKey.MatchString(key) && shortImage.MatchString(word) {
				s[word] = true
			}
			if word != "" && word != ":" {
				key = word
			}
		}
	}
}

// MissedImages warns of the images that are not in the blueprint's private registry.
func (u *Unit) MissedImages() diag.Findings {
	if u.ImageMirror == "" {
		return nil
	}
	var findings diag.Findings
	for _, image := range u.Images() {
		if !catalog.InRegistry(image, u.ImageMirror) {
			findings = append(findings, u.Warningf(diag.ImageNotMirrored, "mirror.images does not reach the image %s", image).
				WithFix("set it to %s under values, if the chart has a key for it", catalog.MoveImage(image, u.ImageMirror)))
		}
	}
	return findings
}

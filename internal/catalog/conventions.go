package catalog

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// conventions is the file conventions.yaml in a built-in entry's folder. It is apart from addon.yaml,
// since it holds for the add-on's charts and objects whether or not a blueprint uses the entry.
type conventions struct {
	DefaultsKey          string   `json:"defaultsKey"`
	Incidental           []string `json:"incidental"`
	InjectedImage        string   `json:"injectedImage"`
	FailurePolicyManager string   `json:"failurePolicyManager"`
	BridgeName           string   `json:"bridgeName"`

	EKSObjects []EKSObject `json:"eksObjects"`
}

const conventionFiles = "addons/*/conventions.yaml"

var conventionsByAddon = sync.OnceValue(func() map[string]conventions {
	all := map[string]conventions{}
	// The files are part of the program, and a test reads them.
	files, _ := fs.Glob(embedded, conventionFiles)
	for _, file := range files {
		var c conventions
		data, _ := embedded.ReadFile(file)
		_ = yaml.Unmarshal(data, &c)
		all[path.Base(path.Dir(file))] = c
	}
	return all
})

func anyAddon(has func(conventions) bool) bool {
	for _, c := range conventionsByAddon() {
		if has(c) {
			return true
		}
	}
	return false
}

// Incidental reports whether some add-on's controller copies an object into every namespace.
func (*Catalog) Incidental(kind, name string) bool {
	return anyAddon(func(c conventions) bool { return slices.Contains(c.Incidental, kind+"/"+name) })
}

// IsDefaultsKey reports whether a top-level key of a chart's values holds defaults that are set without that prefix.
func IsDefaultsKey(key string) bool {
	return key != "" && anyAddon(func(c conventions) bool { return c.DefaultsKey == key })
}

// IsInjectedImage reports whether a container's image is a placeholder that some add-on's webhook replaces.
func IsInjectedImage(image string) bool {
	return image != "" && anyAddon(func(c conventions) bool { return c.InjectedImage == image })
}

// OwnsFailurePolicy reports whether a field manager is a controller that sets its own webhooks' failurePolicy.
func OwnsFailurePolicy(manager string) bool {
	return manager != "" && anyAddon(func(c conventions) bool { return c.FailurePolicyManager == manager })
}

// BridgeName returns GitOps Bridge's name for an add-on.
func BridgeName(addon string) string {
	return cmp.Or(conventionsByAddon()[addon].BridgeName, strings.ReplaceAll(addon, "-", "_"))
}

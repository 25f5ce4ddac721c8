package check

import (
	"reflect"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// isIndentedAddon reports whether a top key of an add-on's values, which nothing reads, is another add-on that was indented too far.
func (r *run) isIndentedAddon(layer resolve.Layer, key string) bool {
	if _, listed := r.Blueprint.Addons[key]; listed || !layer.Inline {
		return false
	}
	return looksLikeAddon(layer.Values[key], slices.Contains(r.Catalog.Names(), key))
}

// looksLikeAddon is false for what a chart might as well take, such as "prometheus: {enabled: true}".
func looksLikeAddon(value any, inCatalog bool) bool {
	entry, isMap := value.(map[string]any)
	if !isMap || len(entry) == 0 {
		return inCatalog && (isMap || value == nil)
	}
	fields := yamldoc.Fields(reflect.TypeFor[blueprint.Addon]())
	for name := range entry {
		if _, known := fields[name]; !known {
			return false
		}
	}
	telling := []string{"chart", "manifests", "eks"}
	if inCatalog {
		telling = append(telling, "values", "valuesFiles", "options", "components", "identity", "patches", "needs", "version")
	}
	return slices.ContainsFunc(telling, func(name string) bool { return entry[name] != nil })
}

// indentedAddon is an error, since up would remove the add-on that the blueprint has lost.
func indentedAddon(u *render.Unit, layer resolve.Layer, key string) diag.Finding {
	return diag.Errorf(diag.UnknownValue, layer.At(key), "the add-on %s is indented under the values of %s, where it has no effect", key, u.Key).
		For(u.Addon).WithFix("indent it as far as %s, or remove it", u.Addon)
}

// addonsInConfiguration is for an EKS add-on, of which only EKS knows what it reads.
func (r *run) addonsInConfiguration(u *render.Unit) diag.Findings {
	var findings diag.Findings
	for _, layer := range u.Users {
		for key := range layer.Values {
			if r.isIndentedAddon(layer, key) {
				findings = append(findings, indentedAddon(u, layer, key))
			}
		}
	}
	return findings
}

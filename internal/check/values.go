package check

import (
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/check/reads"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// maxUnknown is where an add-on's warnings end. More than that means a wrong file, and not slips.
const maxUnknown = 100

// unknownValues warns of the user's keys that the chart never reads. It runs for a chart that did
// not render too, since a misspelt key is often why.
func (r *run) unknownValues(u *render.Unit) diag.Findings {
	if u.EKS != nil {
		return r.addonsInConfiguration(u)
	}
	given := false
	for _, layer := range u.Users {
		given = given || len(layer.Values) > 0
	}
	if u.Chart == nil || u.Input.Chart == nil || !given {
		return nil
	}
	keys, err := reads.Of(u.Input.Chart.Chart, u.Values.Map)
	if err != nil {
		// The render has reported the template that does not parse.
		return nil
	}
	var findings diag.Findings
	for _, layer := range u.Users {
		for unread := range keys.EachUnread(layer.Values) {
			if len(unread.Path) == 1 && r.isIndentedAddon(layer, unread.Path[0]) {
				findings = append(findings, indentedAddon(u, layer, unread.Path[0]))
				continue
			}
			// A null removes a key, which may be one that a lower layer set.
			if removed(layer.Values, unread.Path) && unread.Nearest == "" {
				continue
			}
			if len(findings) >= maxUnknown {
				return append(findings, u.Warningf(diag.UnknownValue, "the chart %s never reads more values than the %d that are named", u.Input.Chart.Name(), maxUnknown).
					WithFix("check that the values are meant for this chart and this version of it"))
			}
			f := u.Warningf(diag.UnknownValue, "the chart %s never reads the value %s", u.Input.Chart.Name(), strings.Join(unread.Path, ".")).
				WithFix("remove it, or look the key up in the chart's values.yaml")
			if unread.Nearest != "" {
				f = f.WithFix("did you mean %q?", unread.Nearest)
			}
			if layer.At != nil {
				f.Position = layer.At(unread.Path...)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func removed(values map[string]any, path []string) bool {
	v, set := kube.Map(values, path[:len(path)-1]...)[path[len(path)-1]]
	return set && v == nil
}

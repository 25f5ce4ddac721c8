package render

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/helm"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Reader returns a cluster to which some objects are coming. What a unit reads from its Secrets is kept out of all output.
func (r *Renderer) Reader(u *Unit, cluster *kube.Client, coming []*helm.Object) helm.Cluster {
	return maskingReader{helm.View{Cluster: helm.Direct{Client: cluster}, Coming: coming}, r, u}
}

type maskingReader struct {
	helm.Cluster
	renderer *Renderer
	unit     *Unit
}

// minSecret is the length below which a Secret's value would mask ordinary words and numbers.
const minSecret = 5

func (m maskingReader) Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error) {
	objects, err := m.Cluster.Lookup(ctx, ref)
	if m.renderer.Masker == nil || !ref.Is("", "Secret") {
		return objects, err
	}
	for _, object := range objects {
		if kube.Text(object, "type") == "helm.sh/release.v1" {
			continue
		}
		for key := range kube.Map(object, "data") {
			encoded := kube.Text(object, "data", key)
			value, _ := base64.StdEncoding.DecodeString(encoded)
			switch {
			case m.unit.shows(string(value)):
			case ref.Name != "" && len(value) >= minSecret:
				m.renderer.Masker.Add(string(value))
			default:
				m.renderer.Masker.AddParts(string(value), encoded)
			}
		}
	}
	return objects, err
}

// shows reports whether a text is in a unit's values or objects even when lookup finds nothing, as a user's name or a host is.
func (u *Unit) shows(text string) bool {
	// The values are maps, lists and scalars, which always encode.
	values, _ := json.Marshal(u.Input.Values)
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	return text == u.Key || text == u.Namespace || strings.Contains(string(values), `"`+text+`"`) ||
		slices.ContainsFunc(u.public.All(), func(o *helm.Object) bool {
			return !o.IsCRD() && (strings.Contains(o.Text, text) || strings.Contains(o.Text, encoded))
		})
}

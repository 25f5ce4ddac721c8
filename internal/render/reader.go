package render

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

// Reader returns a view of the cluster for a unit. What the unit reads from its Secrets is kept out of all output.
func (r *Renderer) Reader(u *Unit, view chart.View) chart.Cluster {
	if r.Masker == nil {
		return view
	}
	return maskingReader{view, r.Masker, sync.OnceValue(u.publicText)}
}

type maskingReader struct {
	chart.Cluster
	masker *secret.Masker
	public func() string
}

func (m maskingReader) Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error) {
	objects, err := m.Cluster.Lookup(ctx, ref)
	for _, object := range objects {
		if ref.Is("", "Secret") && kube.Text(object, "type") != "helm.sh/release.v1" {
			for _, value := range kube.SecretData(object) {
				m.mask(value, ref.Name != "")
			}
		}
	}
	return objects, err
}

// minSecret is the length below which a Secret's value would mask ordinary words and numbers.
const minSecret = 5

var word = regexp.MustCompile(`[^\s"',:=]{8,}`)

// mask passes over what the unit shows anyway, such as a user's name, a host or most of a file.
func (m maskingReader) mask(value string, askedByName bool) {
	if strings.Contains(m.public(), value) {
		return
	}
	if askedByName && len(value) >= minSecret && !strings.Contains(strings.TrimSpace(value), "\n") {
		m.masker.Add(value)
		return
	}
	m.masker.AddParts(value, base64.StdEncoding.EncodeToString([]byte(value)))
	for _, part := range word.FindAllString(value, -1) {
		if askedByName && !strings.Contains(m.public(), part) {
			m.masker.AddParts(part)
		}
	}
}

// publicText returns all that a unit's values and objects hold when lookup finds nothing.
func (u *Unit) publicText() string {
	// The values are maps, lists and scalars, which always encode.
	values, _ := json.Marshal(u.Input.Values)
	texts := []string{u.Key, u.Namespace, string(values)}
	for _, o := range u.public.All() {
		if o.Is("", "Secret") {
			texts = append(texts, kube.SecretData(o.Data)...)
		}
		if !o.IsCRD() {
			texts = append(texts, o.Text)
		}
	}
	return strings.Join(texts, "\n")
}

//go:build charts

package charts_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// secretKey is one key of a Secret.
type secretKey struct{ secret, key string }

func (k secretKey) String() string { return k.key + " of the Secret " + k.secret }

type secretValues map[secretKey]string

func valuesOf(secrets []core.Secret) secretValues {
	values := secretValues{}
	for _, secret := range secrets {
		for key, value := range secret.Data {
			values[secretKey{secret.Name, key}] = string(value)
		}
		for key, value := range secret.StringData {
			values[secretKey{secret.Name, key}] = value
		}
	}
	return values
}

func (v secretValues) keys() []secretKey {
	return slices.SortedFunc(maps.Keys(v), func(a, b secretKey) int { return strings.Compare(a.String(), b.String()) })
}

// sharedUnlike finds a value that serves for two things, and a copy that has parted from its original.
func (v secretValues) sharedUnlike(underHelm secretValues) (faults []string) {
	for _, whole := range v.keys() {
		for _, part := range v.keys() {
			got := strings.Contains(v[whole], v[part])
			want := strings.Contains(underHelm[whole], underHelm[part])
			if got != want {
				faults = append(faults, fmt.Sprintf("%s contains %s: %t, and under Helm: %t", whole, part, got, want))
			}
		}
	}
	return faults
}

// generatedByHelm returns the values that differ between two installations.
// Helm's own engine renders them, so that the test does not rest on what Slipway takes to be generated.
func generatedByHelm(t *testing.T, c *chart.Chart, values map[string]any) secretValues {
	t.Helper()
	first, second := renderSecrets(t, c, values), renderSecrets(t, c, values)
	maps.DeleteFunc(first, func(key secretKey, value string) bool { return second[key] == value })
	return first
}

func renderSecrets(t *testing.T, shared *chart.Chart, values map[string]any) secretValues {
	t.Helper()
	// Rendering changes the chart and the values, so it gets copies.
	var files []*archive.BufferedFile
	for _, file := range shared.Raw {
		files = append(files, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	c, err := loader.LoadFiles(files)
	must(t, err)
	values = runtime.DeepCopyJSON(values)
	must(t, chartutil.ProcessDependencies(c, values))

	version, err := common.ParseKubeVersion(statefulKubeVersion + ".0")
	must(t, err)
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	release := common.ReleaseOptions{Name: c.Name(), Namespace: c.Name(), Revision: 1, IsInstall: true}
	top, err := valuesutil.ToRenderValuesWithSchemaValidation(c, values, release, capabilities, true)
	must(t, err)
	rendered, err := engine.Engine{}.RenderWithContext(t.Context(), c, top)
	must(t, err)

	var secrets []core.Secret
	for name, text := range rendered {
		if path.Base(name) != "NOTES.txt" {
			secrets = append(secrets, secretsIn(t, text)...)
		}
	}
	return valuesOf(secrets)
}

func secretsIn(t *testing.T, manifest string) (secrets []core.Secret) {
	t.Helper()
	for _, document := range releaseutil.SplitManifests(manifest) {
		var head metav1.TypeMeta
		must(t, yaml.Unmarshal([]byte(document), &head))
		if head.Kind == "Secret" {
			var secret core.Secret
			must(t, yaml.Unmarshal([]byte(document), &secret))
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// renewed reports whether a key holds a certificate whose names have changed, or the private key of such a one.
func renewed(key secretKey, before, after secretValues) bool {
	for other, certificate := range after {
		oldNames, newNames := namesIn(before[other]), namesIn(certificate)
		if oldNames == nil || newNames == nil || slices.Equal(oldNames, newNames) {
			continue
		}
		_, err := tls.X509KeyPair([]byte(certificate), []byte(after[key]))
		if other == key || err == nil {
			return true
		}
	}
	return false
}

// namesIn returns nil for text that does not begin with a certificate.
func namesIn(text string) []string {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil
	}
	return append([]string{certificate.Subject.CommonName, fmt.Sprint(certificate.IPAddresses)}, certificate.DNSNames...)
}

package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestConventionsHaveOnlyKnownKeys(t *testing.T) {
	files, err := fs.Glob(embedded, conventionFiles)
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		data, err := embedded.ReadFile(file)
		if err == nil {
			err = yaml.UnmarshalStrict(data, &conventions{})
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestConventionsHoldWithoutTheirEntry(t *testing.T) {
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "istio"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "istio", entryFile), []byte("description: Another"), 0o600); err != nil {
		t.Fatal(err)
	}
	replaced := Open(folder)
	for name, c := range map[string]struct{ got, want bool }{
		"Istio's root certificate":    {replaced.Incidental("ConfigMap", "istio-ca-root-cert"), true},
		"Istio's revocation list":     {replaced.Incidental("ConfigMap", "istio-ca-crl"), true},
		"that name with another kind": {replaced.Incidental("Secret", "istio-ca-crl"), false},
		"Istio's defaults":            {IsDefaultsKey("_internal_defaults_do_not_set"), true},
		"another key":                 {IsDefaultsKey("defaults"), false},
		"an empty key":                {IsDefaultsKey(""), false},
		"Istio's placeholder":         {IsInjectedImage("auto"), true},
		"a real image":                {IsInjectedImage("busybox"), false},
		"no image":                    {IsInjectedImage(""), false},
		"istiod":                      {OwnsFailurePolicy("pilot-discovery"), true},
		"a person's edit":             {OwnsFailurePolicy("kubectl-edit"), false},
		"no manager":                  {OwnsFailurePolicy(""), false},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v", name, c.got)
		}
	}
}

func TestBridgeName(t *testing.T) {
	for addon, want := range map[string]string{
		"argo-cd":                               "argocd",
		"aws-for-fluent-bit":                    "aws_for_fluentbit",
		"secrets-store-csi-driver-provider-aws": "aws_secrets_store_csi_driver_provider",
		"istio":                                 "istio",
		"not-in-the-catalog":                    "not_in_the_catalog",
	} {
		if got := BridgeName(addon); got != want {
			t.Errorf("%s: got %s, want %s", addon, got, want)
		}
	}
}

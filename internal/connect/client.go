package connect

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/suggest"
	"github.com/eks-slipway/slipway/internal/userfile"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// maxKubeconfig has room for thousands of clusters.
const maxKubeconfig = 64 << 20

// Kubeconfig returns a kubeconfig whose current context is the one named. The user's own current context is never used.
func (c *Connector) Kubeconfig(ctx context.Context, name string) (*clientcmdapi.Config, error) {
	loaded, err := c.loadKubeconfig(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	if loaded.Contexts[name] == nil {
		fix := suggest.Fix(name, slices.Collect(maps.Keys(loaded.Contexts)))
		if len(loaded.Contexts) == 0 {
			fix = "set KUBECONFIG to a file that has it"
		}
		at := c.blueprint.Position("cluster", "kubeContext")
		return nil, diag.Findings{diag.Errorf(diag.InvalidBlueprint, at, "the kubeconfig has no context %q", name).WithFix("%s", fix)}
	}
	loaded.CurrentContext = name
	return loaded, nil
}

func (c *Connector) loadKubeconfig(ctx context.Context, name string) (*clientcmdapi.Config, error) {
	if c.options.Kubeconfig != nil {
		data, err := c.options.Kubeconfig(ctx, name)
		if err != nil {
			return nil, err
		}
		return clientcmd.Load(data)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	if err := userfile.Check(ctx, maxKubeconfig, rules.GetLoadingPrecedence()...); err != nil {
		return nil, err
	}
	return rules.Load()
}

// Authority returns the certificates that the cluster's endpoint is trusted by.
func (c *Connector) Authority(ctx context.Context) ([]byte, error) {
	if c.AWS != nil {
		facts, err := c.AWS.Describe(ctx, c.blueprint.Name)
		return facts.CA, err
	}
	config, err := c.Kubeconfig(ctx, c.blueprint.Cluster.KubeContext)
	if err != nil {
		return nil, err
	}
	entry := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	if entry.CertificateAuthority != "" {
		return userfile.Read(ctx, entry.CertificateAuthority, yamldoc.MaxFileSize)
	}
	return entry.CertificateAuthorityData, nil
}

func (c *Connector) contextClient(ctx context.Context, name string) (*kube.Client, error) {
	loaded, err := c.Kubeconfig(ctx, name)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("use the kubeconfig's context %q: %w", name, err)
	}
	return c.client(config)
}

// eksClient returns a client whose tokens are minted in the process.
func (c *Connector) eksClient(client *cloud.Client, name string, facts cloud.Facts) (*kube.Client, error) {
	config := &rest.Config{Host: facts.Server, TLSClientConfig: rest.TLSClientConfig{CAData: facts.CA}}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &bearer{next: next, mint: func(ctx context.Context) (string, time.Time, error) { return client.Token(ctx, name) }}
	})
	return c.client(config)
}

func (c *Connector) client(config *rest.Config) (*kube.Client, error) {
	if c.options.Dial != nil {
		// The caller decides where connections go, and a proxy would hide that from it.
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	config.Dial = fencedDial(c.options.Dial, &c.Fence)
	return kube.New(config)
}

package connect

import (
	"cmp"
	"context"
	"errors"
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

// Hub says where a hub's Argo CD reads its objects. The zero value stands for the blueprint's own cluster.
type Hub struct {
	Cluster     string `json:"cluster,omitempty"`
	Region      string `json:"region,omitempty"`
	KubeContext string `json:"kubeContext,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
}

// Local reports whether it is the blueprint's own cluster.
func (h Hub) Local() bool { return h == Hub{} }

func (h Hub) String() string {
	if h.Local() {
		return "the cluster"
	}
	return "the hub " + cmp.Or(h.Cluster, h.KubeContext)
}

// Reasons why a hub cannot be reached or a secret not be read.
var (
	ErrNoHub = errors.New("it does not exist")
	ErrNoAWS = errors.New("AWS was not asked")
)

// Hub returns a client for a hub that has answered.
func (c *Connector) Hub(ctx context.Context, hub Hub) (*kube.Client, error) {
	client, err := c.hubClient(ctx, hub)
	if err == nil {
		_, err = client.Version(ctx)
	}
	if err == nil {
		_, err = client.Kinds(ctx)
	}
	switch {
	case errors.Is(err, ErrNoHub):
		return nil, fmt.Errorf("%s cannot be reached: %w in %s", hub, err, hub.Region)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be reached: %s", hub, Cause(err))
	}
	return client, nil
}

func (c *Connector) hubClient(ctx context.Context, hub Hub) (*kube.Client, error) {
	if hub.KubeContext != "" {
		return c.contextClient(ctx, hub.KubeContext)
	}
	if c.AWS == nil {
		return nil, ErrNoAWS
	}
	config, err := AWSConfig(ctx, c.options.AWS, hub.Region)
	if err != nil {
		return nil, err
	}
	client := cloud.New(config)
	facts, err := client.Describe(ctx, hub.Cluster)
	switch {
	case err != nil:
		return nil, err
	case !facts.Exists:
		return nil, ErrNoHub
	case !facts.Active:
		return nil, fmt.Errorf("its status is %s", facts.Status)
	}
	return c.eksClient(client, hub.Cluster, facts)
}

package differential_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/eks-slipway/slipway/internal/sandbox/control"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/internal/sandbox/seam"
)

// cluster serves one scenario at a time, since its audit is shared.
type cluster struct {
	sandbox *control.Sandbox
	name    string
	config  *rest.Config
	typed   *kubernetes.Clientset
	objects *dynamic.DynamicClient
}

func startCluster(t *testing.T, sandbox *control.Sandbox, name string) *cluster {
	if _, err := sandbox.Context(t.Context(), name, ""); err != nil {
		t.Fatal(err)
	}
	config, err := sandboxtest.Admin(t.Context(), sandbox, name)
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{sandbox, name, config, kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)}
}

func (c *cluster) writes(ctx context.Context) ([]seam.Write, error) {
	return c.sandbox.Writes(ctx, c.name)
}

func (c *cluster) createNamespace(ctx context.Context, name string) error {
	_, err := c.typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// connection is what Helm reaches a cluster through. Like one run of the program, it knows nothing at first.
type connection struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

func (c *cluster) connect(namespace string) connection {
	cached := memory.NewMemCacheClient(c.typed.Discovery())
	return connection{c.config, namespace, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
}

func (c connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}

package differential_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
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
	// discovered holds the UIDs of the CRDs that discovery has shown.
	discovered sync.Map
}

func startCluster(t *testing.T, sandbox *control.Sandbox, name string) *cluster {
	if _, err := sandbox.Context(t.Context(), name, ""); err != nil {
		t.Fatal(err)
	}
	config, err := sandboxtest.Admin(t.Context(), sandbox, name)
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{sandbox: sandbox, name: name, config: config, typed: kubernetes.NewForConfigOrDie(config), objects: dynamic.NewForConfigOrDie(config)}
}

func (c *cluster) writes(ctx context.Context) ([]seam.Write, error) {
	return c.sandbox.Writes(ctx, c.name)
}

func (c *cluster) createNamespace(ctx context.Context, name string) error {
	_, err := c.typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// awaitDiscovery returns once discovery shows every CRD. It lags on a busy machine, and Helm would take that for a missing kind.
func (c *cluster) awaitDiscovery(ctx context.Context) error {
	crds, err := c.objects.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}).
		List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, crd := range crds.Items {
		if _, shown := c.discovered.Load(crd.GetUID()); shown || crd.GetDeletionTimestamp() != nil {
			continue
		}
		resource := schema.ParseGroupResource(crd.GetName()).WithVersion("")
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, timeout, true, func(context.Context) (bool, error) {
			_, err := c.connect("").mapper.KindFor(resource)
			return err == nil, nil
		})
		if err != nil {
			return fmt.Errorf("wait for %s to be served: %w", crd.GetName(), err)
		}
		c.discovered.Store(crd.GetUID(), true)
	}
	return nil
}

// connection is what Helm reaches a cluster through. Like one run of the program, it knows nothing at first.
type connection struct {
	*cluster
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

func (c *cluster) connect(namespace string) connection {
	cached := memory.NewMemCacheClient(c.typed.Discovery())
	return connection{c, namespace, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
}

func (c connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, c.awaitDiscovery(context.Background())
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}

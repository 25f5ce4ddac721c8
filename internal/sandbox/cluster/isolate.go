package cluster

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/initializer"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/util/webhook"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	registration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"

	"github.com/eks-slipway/slipway/internal/sandbox/cluster/answer"
	"github.com/eks-slipway/slipway/internal/sandbox/cluster/launch"
	"github.com/eks-slipway/slipway/internal/sandbox/kubelet"
)

// isolate replaces each of the API server's ways of calling into the cluster.
func isolate(config *apiserver.Config, hooks *webhooks) error {
	var err error
	if hooks.ca, err = os.ReadFile(launch.CAFile); err != nil {
		return err
	}
	hooks.services = config.Aggregator.ExtraConfig.ServiceResolver
	config.ApiExtensions.ExtraConfig.AuthResolverWrapper = hooks.wrap

	backend, err := answer.NewBackend(launch.CAFile, launch.CAKeyFile)
	if err != nil {
		return err
	}
	config.Aggregator.ExtraConfig.ProxyTransport = &http.Transport{DialContext: backend.Dial}

	config.KubeAPIs.ControlPlane.ProxyTransport = &http.Transport{DialContext: refuse}
	client, err := corev1client.NewForConfig(config.KubeAPIs.ControlPlane.Generic.LoopbackClientConfig)
	if err != nil {
		return err
	}
	nodes, err := answer.Serve(launch.CAFile, launch.CAKeyFile, kubelet.API(client))
	if err != nil {
		return err
	}
	config.KubeAPIs.KubeletClientConfig.Lookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) { return nodes.Dial, nil }
	return nil
}

func refuse(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New(kubelet.NoContainer)
}

// trustAnyBackend changes only the aggregator's cached copy of an APIService. The certificate that
// its caBundle asks for belongs to a container, and none runs.
func trustAnyBackend(object any) (any, error) {
	if service, ok := object.(*registration.APIService); ok && service.Spec.Service != nil {
		service.Spec.CABundle, service.Spec.InsecureSkipTLSVerify = nil, true
	}
	return object, nil
}

// webhooks gives admission and conversion webhooks clients that are answered in the process.
type webhooks struct {
	// passThrough is the address of the sandbox's own webhooks, the only ones that are dialled.
	passThrough string
	ca          []byte
	services    webhook.ServiceResolver
}

// Decorate implements admission.Decorator.
func (w *webhooks) Decorate(plugin admission.Interface, _ string) admission.Interface {
	if caller, ok := plugin.(initializer.WantsAuthenticationInfoResolverWrapper); ok {
		caller.SetAuthenticationInfoResolverWrapper(w.wrap)
	}
	return plugin
}

func (w *webhooks) wrap(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return w
}

// ClientConfigFor is for a webhook at a URL, which has no pod to wait for.
func (w *webhooks) ClientConfigFor(address string) (*rest.Config, error) {
	if address == w.passThrough {
		return &rest.Config{}, nil
	}
	return w.answered(func() error { return nil }), nil
}

// ClientConfigForService is for a webhook behind a Service.
func (w *webhooks) ClientConfigForService(name, namespace string, port int) (*rest.Config, error) {
	return w.answered(func() error {
		_, err := w.services.ResolveEndpoint(namespace, name, int32(port))
		return err
	}), nil
}

func (w *webhooks) answered(reachable func() error) *rest.Config {
	return &rest.Config{
		// A webhook's own caBundle is added to this, so a placeholder there cannot leave the pool empty.
		TLSClientConfig: rest.TLSClientConfig{CAData: w.ca},
		WrapTransport:   func(http.RoundTripper) http.RoundTripper { return answer.Webhook{Reachable: reachable} },
	}
}

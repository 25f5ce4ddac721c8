package answer

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/test/bufconn"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Backend is a server that is reached through memory.
type Backend struct{ listener *bufconn.Listener }

// NewBackend starts the backend that stands in for every aggregated API server.
func NewBackend(caFile, caKeyFile string) (*Backend, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveAPI)
	mux.HandleFunc("POST /", serveReview)
	return Serve(caFile, caKeyFile, mux)
}

// Serve starts a backend that lasts as long as the process. It shows each caller a
// certificate from the given authority, for the name that was asked for.
func Serve(caFile, caKeyFile string, handler http.Handler) (*Backend, error) {
	ca, err := tls.LoadX509KeyPair(caFile, caKeyFile)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		leaf := &x509.Certificate{DNSNames: []string{hello.ServerName}, NotBefore: ca.Leaf.NotBefore, NotAfter: ca.Leaf.NotAfter}
		der, err := x509.CreateCertificate(rand.Reader, leaf, ca.Leaf, ca.Leaf.PublicKey, ca.PrivateKey)
		return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: ca.PrivateKey}, err
	}}
	listener := bufconn.Listen(32 << 10)
	go serve(tls.NewListener(listener, config), handler)
	return &Backend{listener}, nil
}

func serve(listener net.Listener, handler http.Handler) {
	// It ends only if the listener is closed, and nobody closes it.
	_ = (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

// Dial connects to the backend, whatever the address.
func (b *Backend) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return b.listener.DialContext(ctx)
}

// Proxy opens a Unix socket on which every HTTP CONNECT leads to the backend. It is for an API
// server in another process.
func (b *Backend) Proxy(socket string) error {
	if err := os.RemoveAll(socket); err != nil {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	go serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server, err := b.listener.DialContext(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // Join notices a broken connection.
			Join(client, server)
		}
	}))
	return nil
}

// Join passes bytes both ways until one side ends. The other then sees its connection close.
func Join(a, b net.Conn) {
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go relay(a, b)
	relay(b, a)
}

func serveReview(w http.ResponseWriter, r *http.Request) {
	body, err := answerReview(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // The caller has hung up.
}

// serveAPI gives each group one kind with no objects. Some clients take a group without kinds for a
// failure of discovery, and what the real server offers cannot be known.
func serveAPI(w http.ResponseWriter, r *http.Request) {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if len(parts) < 3 || parts[0] != "apis" {
		http.NotFound(w, r)
		return
	}
	groupVersion := parts[1] + "/" + parts[2]
	resources := []metav1.APIResource{{Name: "placeholders", Kind: "Placeholder", Verbs: []string{"get"}}}
	if parts[1] == "metrics.k8s.io" {
		resources = []metav1.APIResource{
			{Name: "nodes", Kind: "NodeMetrics", Verbs: []string{"get", "list"}},
			{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}},
		}
	}
	var reply any
	if len(parts) == 3 {
		reply = metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: groupVersion,
			APIResources: resources,
		}
	}
	for _, resource := range resources {
		if parts[len(parts)-1] == resource.Name {
			reply = map[string]any{"apiVersion": groupVersion, "kind": resource.Kind + "List", "metadata": struct{}{}, "items": []any{}}
		}
	}
	if reply == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // The caller has hung up.
}

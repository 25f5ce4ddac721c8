package chart

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpproxy"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/eks-slipway/slipway/internal/cache"
)

const (
	maxDownload     = 100 << 20
	connectTimeout  = 5 * time.Second
	downloadTimeout = 5 * time.Minute
	chartLayer      = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// client honours the proxy variables, and backs off when it is throttled.
func (s *Store) client(repository string) *http.Client {
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	transport := &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return proxy(r.URL) }, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: 2 * connectTimeout, ResponseHeaderTimeout: 6 * connectTimeout, DisableKeepAlives: true,
	}
	if s.CAs != nil {
		if more := s.CAs(repository); len(more) > 0 {
			roots, err := x509.SystemCertPool()
			if err != nil {
				roots = x509.NewCertPool()
			}
			roots.AppendCertsFromPEM(more)
			transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		}
	}
	throttled := &retry.GenericPolicy{
		Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 5 * time.Second, MaxRetry: 4,
		// A host that cannot be reached must fail within seconds, so only answers are retried.
		Retryable: func(response *http.Response, err error) (bool, error) {
			return err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError), nil
		},
	}
	return &http.Client{
		Transport: &retry.Transport{Base: transport, Policy: func() retry.Policy { return throttled }}, Timeout: downloadTimeout,
		// Go keeps a login across a redirect to another port or a subdomain.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if next.URL.Host != via[0].URL.Host || next.URL.Scheme != via[0].URL.Scheme {
				next.Header.Del("Authorization")
			}
			if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			return nil
		},
	}
}

func (s *Store) login(ctx context.Context, repository string) (user, password string, err error) {
	if s.Login == nil {
		return "", "", nil
	}
	return s.Login(ctx, repository)
}

func refusesLogin(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func (s *Store) get(ctx context.Context, repository string, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// An index may point at any host, and the login is for the repository's alone.
	if home, err := url.Parse(repository); err == nil && home.Host == address.Host && home.Scheme == address.Scheme {
		user, password, err := s.login(ctx, repository)
		if err != nil {
			return nil, err
		}
		if user+password != "" {
			request.SetBasicAuth(user, password)
		}
	}
	response, err := s.client(repository).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if refusesLogin(response.StatusCode) {
		return nil, fmt.Errorf("%w: %s answered %s", ErrLogin, address.Redacted(), response.Status)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address.Redacted(), response.Status)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDownload))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	return data, err
}

type index struct {
	Entries map[string][]struct {
		Version string   `yaml:"version"`
		Digest  string   `yaml:"digest"`
		URLs    []string `yaml:"urls"`
	} `yaml:"entries"`
}

func (i *index) versions(name string) []string {
	var versions []string
	for _, entry := range i.Entries[name] {
		versions = append(versions, entry.Version)
	}
	return versions
}

// index reads a repository's index once, however many charts come from it.
func (s *Store) index(ctx context.Context, repository string) (*index, *url.URL, error) {
	base, err := url.Parse(repository)
	if err != nil {
		return nil, nil, err
	}
	address := base.JoinPath("index.yaml")
	read, _ := s.indexes.LoadOrStore(repository, sync.OnceValues(func() (*index, error) {
		data, err := s.get(ctx, repository, address)
		if err != nil {
			return nil, err
		}
		var parsed index
		if err := yaml.Unmarshal(data, &parsed); err != nil {
			return nil, fmt.Errorf("%s is not a chart repository's index: %w", address, err)
		}
		return &parsed, nil
	}))
	parsed, err := read.(func() (*index, error))()
	return parsed, address, err
}

func (s *Store) fromIndex(ctx context.Context, source Source) ([]byte, error) {
	parsed, base, err := s.index(ctx, source.Repository)
	if err != nil {
		return nil, err
	}
	entries := parsed.Entries[source.Name]
	chosen := chooseVersion(parsed.versions(source.Name), source.Version)
	for _, entry := range entries {
		if chosen == "" || entry.Version != chosen || len(entry.URLs) == 0 {
			continue
		}
		address, err := base.Parse(entry.URLs[0])
		if err != nil {
			return nil, err
		}
		if address.Scheme == "oci" {
			repository, _, _ := strings.Cut(address.String(), "/"+source.Name+":")
			return s.fromRegistry(ctx, Source{Name: source.Name, Version: entry.Version, Repository: repository})
		}
		data, err := s.get(ctx, source.Repository, address)
		if err == nil && entry.Digest != "" && strings.TrimPrefix(entry.Digest, "sha256:") != cache.Digest(data) {
			return nil, fmt.Errorf("%w: its digest is not the one in the index", errDamaged)
		}
		return data, err
	}
	if len(entries) == 0 {
		return nil, errors.New("the repository has no such chart")
	}
	return nil, fmt.Errorf("the repository has no such version; the first that it lists is %s", entries[0].Version)
}

// Versions returns all versions of a chart that its repository lists.
func (s *Store) Versions(ctx context.Context, source Source) ([]string, error) {
	if !strings.HasPrefix(source.Repository, "oci://") {
		parsed, _, err := s.index(ctx, source.Repository)
		if err != nil {
			return nil, err
		}
		return parsed.versions(source.Name), nil
	}
	repository, err := s.registry(source)
	if err != nil {
		return nil, err
	}
	var versions []string
	err = repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		return nil
	})
	return versions, err
}

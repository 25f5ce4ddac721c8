package kube

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/eks-slipway/slipway/internal/lock"
)

func TestWhatAnErrorMeans(t *testing.T) {
	predicates := []struct {
		name  string
		holds func(error) bool
	}{
		{"unanswered", Unanswered}, {"transient", Transient}, {"absent", Absent},
		{"inconclusive", Inconclusive}, {"unusable", Unusable}, {"immutable", Immutable},
	}
	services := schema.GroupResource{Resource: "services"}
	unsent := func(err error) error { return &url.Error{Op: "Get", URL: "https://cluster.test", Err: err} }
	internal := func(text string) error { return apierrors.NewInternalError(errors.New(text)) }
	forbidden := func(text string) error { return apierrors.NewForbidden(services, "a", errors.New(text)) }
	invalid := func(text string) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "a", field.ErrorList{field.Invalid(field.NewPath("spec"), "x", text)})
	}
	const (
		passing    = "transient inconclusive"
		unanswered = "unanswered transient inconclusive"
	)
	for _, tt := range []struct {
		name string
		err  error
		// want names all the predicates that hold.
		want string
	}{
		{"no error is none of them", nil, ""},

		{"a refused connection passes", unsent(syscall.ECONNREFUSED), passing},
		{"a name that does not resolve passes", unsent(&net.DNSError{IsNotFound: true}), passing},
		{"throttling passes", apierrors.NewTooManyRequests("busy", 1), passing},
		{"a server's timeout passes", apierrors.NewServerTimeout(services, "get", 1), passing},
		{"a gateway's timeout passes", apierrors.NewTimeoutError("slow", 1), passing},
		{"an election in etcd passes", internal("etcdserver: leader changed"), passing},
		{"an answer that breaks off passes", errors.New("unexpected error when reading response body. Please retry"), passing},
		{"a TLS alert about no certificate passes", unsent(errors.New("remote error: tls: internal error")), passing},
		{"another internal error stands", internal("panic"), ""},
		{"a lapsed lock does not come back", unsent(lock.ErrLapsed), ""},

		{"an aggregated API may come up", apierrors.NewServiceUnavailable("no endpoints"), unanswered},
		{"a conversion webhook may come up", internal("conversion webhook for a.test/v1, Kind=A failed: EOF"), unanswered},
		{"a webhook's CA bundle may yet be injected", internal(`failed calling webhook "a": x509: certificate signed by unknown authority`), unanswered},
		{"a webhook's denial stands", forbidden(`admission webhook "a" denied the request`), ""},

		{"an untrusted server stays so", unsent(&tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}), "unusable"},
		{"a refused certificate stays so", unsent(errors.New("remote error: tls: expired certificate")), "unusable"},
		{"an expired login needs a person", unsent(fmt.Errorf("%w: the session has expired", ErrCredentials)), "unusable"},
		{"a kubeconfig's failing command needs a person", unsent(errors.New("getting credentials: exec: executable aws failed with exit code 255")), "unusable"},

		{"a missing object may be made", apierrors.NewNotFound(services, "a"), "absent inconclusive"},
		{"a missing kind may be installed", ErrNotServed, "absent inconclusive"},
		{"a refused token is not about the object", apierrors.NewUnauthorized("Unauthorized"), "inconclusive"},
		{"a caller who may not patch learns nothing", forbidden(`User "u" cannot patch resource "services"`), "inconclusive"},
		{"a caller who may not create learns nothing", forbidden(`User "u" cannot create resource "services"`), "inconclusive"},
		{"what admission misses may be made", forbidden(`serviceaccount "a" not found`), "inconclusive"},
		{"a terminating namespace may be made anew", forbidden("unable to create new content in namespace a because it is being terminated"), "inconclusive"},
		{"a quota is about the object", forbidden("exceeded quota: small"), ""},
		{"only a forbidden request is excused by its words", invalid("port not found"), ""},

		{"an immutable field", invalid("field is immutable"), "immutable"},
		{"a Service's cluster IP", invalid("may not change once set"), "immutable"},
		{"a binding's role", invalid("cannot change roleRef"), "immutable"},
		{"a StatefulSet's spec", invalid("updates to statefulset spec for fields other than 'replicas' are forbidden"), "immutable"},
		{"a wrong value can be changed", invalid("must be between 1 and 65535, inclusive"), ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			forms := []error{tt.err}
			if tt.err != nil {
				forms = append(forms, fmt.Errorf("apply Service a: %w", tt.err))
			}
			for _, err := range forms {
				var held []string
				for _, predicate := range predicates {
					if predicate.holds(err) {
						held = append(held, predicate.name)
					}
				}
				if got := strings.Join(held, " "); got != tt.want {
					t.Errorf("%v: got %q, want %q", err, got, tt.want)
				}
			}
		})
	}
}

func TestWhichConfigurationFailedACall(t *testing.T) {
	configuration := parsed(t, `webhooks: [{name: a.test}, {name: b.test}]`)
	for _, tt := range []struct {
		name, text string
		want       bool
	}{
		{"any of its webhooks counts", `failed calling webhook "b.test": EOF`, true},
		{"the whole name must match", `failed calling webhook "b.test.other": EOF`, false},
		{"a denial is an answer", `admission webhook "a.test" denied the request`, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := FailedCalling(errors.New(tt.text), configuration); got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

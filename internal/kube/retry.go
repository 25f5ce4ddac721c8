package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-slipway/slipway/internal/lock"
)

// Poll calls done until it says so, or fails, or ctx ends. The pause grows with the time waited,
// so a short wait ends promptly and a long one costs little.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for start := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(min(60*time.Millisecond+time.Since(start)/24, 5*time.Second)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// ErrCredentials is a token that cannot be had until someone logs in again.
var ErrCredentials = errors.New("the credentials for the cluster cannot be renewed")

// Transient reports whether a request failed for a reason that passes. A webhook's denial does not.
func Transient(err error) bool {
	if err == nil || errors.Is(err, lock.ErrLapsed) || Unusable(err) {
		return false
	}
	_, unreachable := errors.AsType[*url.Error](err)
	text := err.Error()
	return unreachable || Unanswered(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		strings.Contains(text, "etcdserver: leader changed") || strings.Contains(text, "when reading response body")
}

// Unusable reports whether a request failed on a certificate or on the caller's credentials, as each later one will.
func Unusable(err error) bool {
	failed, unsent := errors.AsType[*url.Error](err)
	if !unsent {
		return false
	}
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// Neither the server's refusal of a certificate nor the failure of a kubeconfig's command has a type.
	text := failed.Err.Error()
	refused := strings.Contains(text, "remote error: tls:") && strings.Contains(text, "certificate")
	return distrusted || refused || errors.Is(err, ErrCredentials) || strings.HasPrefix(text, "getting credentials:")
}

// Unanswered reports whether a request failed because a webhook or an aggregated API did not answer.
func Unanswered(err error) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return apierrors.IsServiceUnavailable(err) || strings.Contains(text, "failed calling webhook") || strings.Contains(text, "conversion webhook for")
}

// FailedCalling reports whether a request failed because a webhook of one configuration did not answer.
func FailedCalling(err error, configuration map[string]any) bool {
	return slices.ContainsFunc(Items(configuration, "webhooks"), func(webhook map[string]any) bool {
		return strings.Contains(err.Error(), fmt.Sprintf("failed calling webhook %q", Text(webhook, "name")))
	})
}

// withAdvice explains the one word with which an API server refuses credentials that it took before.
func withAdvice(err error) error {
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("%w; the credentials have expired or lost their access, so log in and run this again", err)
	}
	return err
}

// newKindGrace is how long a kind may be missing after its CRD or its controller became ready.
const newKindGrace = 30 * time.Second

// Retry repeats a request while its failure is transient, until ctx ends.
func Retry(ctx context.Context, report func(string), request func() error) error {
	var last error
	start := time.Now()
	err := Poll(ctx, func() (bool, error) {
		err := request()
		if err != nil && ctx.Err() != nil && last != nil {
			return false, last
		}
		if Transient(err) || Absent(err) && time.Since(start) < newKindGrace {
			last = err
			report("trying again: " + err.Error())
			return false, nil
		}
		last = nil
		return true, err
	})
	if last != nil {
		return last
	}
	return withAdvice(err)
}

package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-slipway/slipway/internal/lock"
)

// ErrCredentials is a token that cannot be had until someone logs in again.
var ErrCredentials = errors.New("the credentials for the cluster cannot be renewed")

// Transient reports whether a request failed for a reason that passes. A webhook's denial does not.
func Transient(err error) bool {
	if errors.Is(err, lock.ErrLapsed) || Unusable(err) {
		return false
	}
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || Unanswered(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		says(err, "etcdserver: leader changed", "when reading response body")
}

// Unusable reports whether a request failed on a certificate or on the caller's credentials, as each later one will.
func Unusable(err error) bool {
	failed, unsent := errors.AsType[*url.Error](err)
	if !unsent {
		return false
	}
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// Neither the server's refusal of a certificate nor the failure of a kubeconfig's command has a type.
	refused := says(failed.Err, "remote error: tls:") && says(failed.Err, "certificate")
	return distrusted || refused || errors.Is(err, ErrCredentials) || strings.HasPrefix(failed.Err.Error(), "getting credentials:")
}

// Unanswered reports whether a request failed because a webhook or an aggregated API did not answer.
func Unanswered(err error) bool {
	return apierrors.IsServiceUnavailable(err) || says(err, "failed calling webhook", "conversion webhook for")
}

// FailedCalling reports whether a request failed because a webhook of one configuration did not answer.
func FailedCalling(err error, configuration map[string]any) bool {
	return slices.ContainsFunc(Items(configuration, "webhooks"), func(webhook map[string]any) bool {
		return says(err, fmt.Sprintf("failed calling webhook %q", Text(webhook, "name")))
	})
}

// Inconclusive reports whether a dry run's failure says nothing about the object.
// What is missing or down now may be there for the real write, and a caller who may only read gets no dry run.
func Inconclusive(err error) bool {
	return Transient(err) || Absent(err) || apierrors.IsUnauthorized(err) ||
		apierrors.IsForbidden(err) && says(err, "cannot patch", "cannot create", "not found", "being terminated")
}

// Immutable reports whether a write was refused because it changes a field that is set for good.
func Immutable(err error) bool {
	return says(err, "immutable", "may not change", "cannot change", "updates to")
}

// says reports whether an error's text has any of some phrases.
func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// shorten takes out of a server's refusal the structures and the diffs that it quotes, which run to thousands of characters.
func shorten(err error) {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	if !refused || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return
	}
	status := &refusal.ErrStatus
	for _, cause := range status.Details.Causes {
		status.Message = strings.ReplaceAll(status.Message, cause.Message, shortCause(cause.Message))
	}
}

// maxCause is the longest cause that keeps its value.
const maxCause = 160

// shortCause drops a value whole, since half of a secret would no longer be recognised and masked.
func shortCause(message string) string {
	if strings.HasPrefix(message, "Forbidden: ") {
		message, _, _ = strings.Cut(message, "\n")
	}
	end := max(strings.LastIndex(message, "}: "), strings.LastIndex(message, "]: "))
	if len(message) <= maxCause || end < 0 || !strings.HasPrefix(message, "Invalid value: ") || strings.HasPrefix(message, `Invalid value: "`) {
		return message
	}
	return message[end+len("}: "):]
}

package kube

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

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

package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/eks-slipway/slipway/internal/kube"
)

// bearer adds a token to each request. It mints another before that expires, and when it is refused.
type bearer struct {
	next http.RoundTripper
	mint func(context.Context) (string, time.Time, error)

	mu      sync.Mutex
	token   string
	expires time.Time
}

func (b *bearer) current(ctx context.Context, refused string) (token string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.token == refused || time.Until(b.expires) < time.Minute {
		b.token, b.expires, err = b.mint(ctx)
	}
	if err != nil && ctx.Err() == nil && !mayPass(err) {
		return "", fmt.Errorf("%w: %w", kube.ErrCredentials, err)
	}
	return b.token, err
}

// mayPass reports whether AWS credentials could not be had because of the network or a busy service.
func mayPass(err error) bool {
	_, unreachable := errors.AsType[*net.OpError](err)
	_, outOfRetries := errors.AsType[ratelimit.QuotaExceededError](err)
	// The SDK's own list also has expired credentials, which it hopes to renew.
	passing := retry.IsErrorRetryables{
		retry.RetryableConnectionError{},
		retry.RetryableHTTPStatusCode{Codes: retry.DefaultRetryableHTTPStatusCodes},
		retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes},
	}
	return unreachable || outOfRetries || errors.Is(err, context.DeadlineExceeded) || passing.IsErrorRetryable(err).Bool()
}

func (b *bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	for refused := ""; ; {
		token, err := b.current(request.Context(), refused)
		if err != nil {
			return nil, err
		}
		signed := request.Clone(request.Context())
		signed.Header.Set("Authorization", "Bearer "+token)
		if refused != "" && request.GetBody != nil {
			signed.Body, err = request.GetBody()
			if err != nil {
				return nil, err
			}
		}
		response, err := b.next.RoundTrip(signed)
		if err != nil || response.StatusCode != http.StatusUnauthorized || refused != "" || request.Body != nil && request.GetBody == nil {
			return response, err
		}
		_ = response.Body.Close()
		refused = token
	}
}

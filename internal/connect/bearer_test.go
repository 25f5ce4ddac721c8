package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go"

	"github.com/eks-slipway/slipway/internal/kube"
)

func TestOnlySomeFailuresToMintPass(t *testing.T) {
	for cause, passes := range map[error]bool{
		&retry.MaxAttemptsError{Err: &smithy.GenericAPIError{Code: "Throttling"}}: true,
		&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}:            true,
		ratelimit.QuotaExceededError{}:                                            true,
		&smithy.GenericAPIError{Code: "ExpiredToken"}:                             false,
		&smithy.GenericAPIError{Code: "AccessDenied"}:                             false,
		&ssocreds.InvalidTokenError{}:                                             false,
	} {
		b := bearer{mint: func(context.Context) (string, time.Time, error) {
			return "", time.Time{}, fmt.Errorf("sign a token: %w", cause)
		}}
		_, err := b.current(t.Context(), "")
		if !errors.Is(err, cause) || kube.Transient(&url.Error{Err: err}) != passes {
			t.Errorf("%v: got %v, and want it to pass: %v", cause, err, passes)
		}
	}
}

package kube

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

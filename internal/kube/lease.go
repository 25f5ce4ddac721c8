package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrLeaseLost means that another run has taken the lease over.
var ErrLeaseLost = errors.New("another run has taken over the lock")

// Lease keeps the lock of a cluster that is reached without AWS. Its count of transitions is the lock's generation.
type Lease struct {
	Cluster *Client

	// seen is the lease as Current last read it. A takeover succeeds only if it has not changed since.
	seen map[string]any
	// written holds this run's values. Counting starts again after a release, so a generation alone does not prove who holds it.
	written []string
}

func leaseRef() Ref { return Ref{"coordination.k8s.io/v1", "Lease", "kube-system", "slipway"} }

// Current returns the lock's generation and value. Generation 0 means that it is free.
func (l *Lease) Current(ctx context.Context) (generation int, value string, err error) {
	if l.seen, err = l.Cluster.Get(ctx, leaseRef()); l.seen == nil {
		return 0, "", err
	}
	return max(1, Number(l.seen, "spec", "leaseTransitions")), Text(l.seen, "spec", "holderIdentity"), nil
}

// Take reports whether the caller now holds a generation, which must follow the one that Current gave.
func (l *Lease) Take(ctx context.Context, generation int, value string) (bool, error) {
	ref := leaseRef()
	lease := map[string]any{
		"apiVersion": ref.APIVersion, "kind": ref.Kind,
		"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name, "resourceVersion": resourceVersion(l.seen)},
		"spec":     map[string]any{"holderIdentity": value, "leaseTransitions": generation, "renewTime": metav1.NewMicroTime(time.Now())},
	}
	// A write whose reply is lost may still land.
	l.written = append(l.written, value)
	write := l.Cluster.Update
	if l.seen == nil {
		write = l.Cluster.Create
	}
	_, err := write(ctx, lease, Write{Manager: Manager})
	switch {
	case apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || l.seen != nil && apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("take the lock %s: %w", ref, err)
	}
	return true, nil
}

func (l *Lease) held(ctx context.Context, generation int) (bool, error) {
	current, value, err := l.Current(ctx)
	return current == generation && slices.Contains(l.written, value), err
}

// Renew replaces the value. It returns ErrLeaseLost if another run has taken the lease.
func (l *Lease) Renew(ctx context.Context, generation int, value string) error {
	held, err := l.held(ctx, generation)
	if err != nil {
		return err
	}
	if !held {
		return ErrLeaseLost
	}
	taken, err := l.Take(ctx, generation, value)
	if err == nil && !taken {
		return ErrLeaseLost
	}
	return err
}

// Release deletes the lease, unless another run has taken it.
func (l *Lease) Release(ctx context.Context, generation int) error {
	if held, err := l.held(ctx, generation); !held {
		return err
	}
	return l.Cluster.delete(ctx, l.seen)
}

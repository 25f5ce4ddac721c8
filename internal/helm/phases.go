package helm

import (
	"context"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Wait says how much of a release must be ready before its installation counts as done.
// Hooks and CRDs are always waited for.
type Wait int

// The degrees of waiting.
const (
	WaitAll Wait = iota
	WaitPods
	WaitNone
)

// Refs returns the objects to wait for.
func (w Wait) Refs(objects []*Object) []kube.Ref {
	return Awaited(slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool {
		return w == WaitNone || w == WaitPods && kube.PodTemplate(o.Data) == nil
	}))
}

func (r *Releases) carryOut(ctx context.Context, next revision, report func(string)) error {
	phases := []func(context.Context) error{
		func(ctx context.Context) error { return r.runHooks(ctx, next.hooks, next.pre, report) },
		func(ctx context.Context) error { return r.Apply(ctx, next.History, next.objects, next.Fresh, report) },
		// A webhook that is no longer wanted could block the rest from becoming ready.
		func(ctx context.Context) error { return r.Guard().Remove(ctx, next.stale, report) },
		func(ctx context.Context) error {
			return r.Cluster.Wait(ctx, next.Wait.Refs(next.objects), kube.HealthOf, report)
		},
		func(ctx context.Context) error { return r.runHooks(ctx, next.hooks, next.post, report) },
	}
	return inTurn(ctx, next.Timeout, phases...)
}

// inTurn gives each phase the whole timeout, as Helm does.
func inTurn(ctx context.Context, timeout time.Duration, phases ...func(context.Context) error) error {
	for _, phase := range phases {
		bounded, cancel := context.WithTimeout(ctx, timeout)
		err := phase(bounded)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

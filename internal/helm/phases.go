package helm

import (
	"context"
	"slices"
	"strings"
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
	hooks := hookRunner{Releases: r, hooks: next.hooks, objects: next.objects, record: next.record, timeout: next.Timeout, report: report}
	return inTurn(ctx,
		func(ctx context.Context) error { return hooks.run(ctx, next.pre) },
		within(next.Timeout, func(ctx context.Context) error { return r.Apply(ctx, next.History, next.objects, next.Fresh, report) }),
		// A webhook that is no longer wanted could block the rest from becoming ready.
		r.removing(next.stale, next.Timeout, report),
		within(next.Timeout, func(ctx context.Context) error {
			return r.Cluster.Wait(ctx, next.Wait.Refs(next.objects), kube.HealthOf, report)
		}),
		func(ctx context.Context) error { return hooks.run(ctx, next.post) },
	)
}

// phase is one part of an installation or a removal.
type phase = func(context.Context) error

func inTurn(ctx context.Context, phases ...phase) error {
	for _, run := range phases {
		if err := run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// within gives a phase the whole timeout, from when it starts.
func within(timeout time.Duration, run phase) phase {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return run(ctx)
	}
}

func (r *Releases) removing(d kube.Deletion, timeout time.Duration, report func(string)) phase {
	return within(timeout, func(ctx context.Context) error { return r.Guard().Remove(ctx, d, report) })
}

// firstLine returns a failure without the events and logs that explain it.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

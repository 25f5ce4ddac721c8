package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// NotReadyError is an object that failed, or did not become ready in time.
type NotReadyError struct {
	Ref    Ref
	Reason string
	// Details are its pods' troubles and recent events.
	Details  []string
	TimedOut bool
}

func (e *NotReadyError) Error() string {
	text := fmt.Sprintf("%s failed: %s", e.Ref, e.Reason)
	if e.TimedOut {
		text = fmt.Sprintf("%s was not ready in time: %s", e.Ref, e.Reason)
	}
	return strings.Join(append([]string{text}, e.Details...), "\n  ")
}

// Wait is Waiter.Wait for objects that were applied earlier.
func (c *Client) Wait(ctx context.Context, refs []Ref, judge func(map[string]any) Health, report func(string)) error {
	w := Waiter{Cluster: c, Judge: judge}
	return w.Wait(ctx, refs, report)
}

// Waiter waits for objects. It watches Jobs, since one may be gone a moment after it has ended.
type Waiter struct {
	Cluster *Client
	Judge   func(map[string]any) Health
	// Help is given each live object that is not ready yet. It may be nil.
	Help func(ctx context.Context, live map[string]any, report func(string)) error

	// runs holds a *run by the id of its object.
	runs sync.Map
}

// Follow watches a Job or a Pod from a state of it, until it has run to its end or ctx ends.
func (w *Waiter) Follow(ctx context.Context, live map[string]any) {
	r := &run{last: live}
	w.runs.Store(RefOf(live).ID(), r)
	if !r.over() {
		go w.Cluster.follow(ctx, r)
	}
}

// Wait returns when every object is ready. ctx's deadline is the timeout.
func (w *Waiter) Wait(ctx context.Context, refs []Ref, report func(string)) error {
	if len(refs) == 0 {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	pending := refs
	stuck := &NotReadyError{Ref: pending[0], Reason: "it could not be read"}
	var unread error
	err := Poll(ctx, func() (bool, error) {
		healths, err := Each(ctx, pending, func(_ context.Context, ref Ref) (Health, error) { return w.look(ctx, ref, report) })
		if err != nil && ctx.Err() == nil && Transient(err) {
			unread = err
			report("trying again: " + err.Error())
			return false, nil
		}
		if err != nil {
			return false, err
		}
		unread = nil
		var left []Ref
		for i, health := range healths {
			if health.Ready {
				continue
			}
			if health.Failed || len(left) == 0 {
				stuck = &NotReadyError{Ref: pending[i], Reason: health.Reason}
			}
			if health.Failed {
				return false, stuck
			}
			left = append(left, pending[i])
		}
		pending = left
		if len(left) > 0 {
			report(fmt.Sprintf("%s: %s", stuck.Ref, stuck.Reason))
		}
		return len(left) == 0, nil
	})
	stuck.TimedOut = err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if !stuck.TimedOut && !errors.Is(err, stuck) {
		return withAdvice(err)
	}
	if unread != nil {
		stuck.Reason += "; the last try to read it failed: " + unread.Error()
	}
	stuck.Details = w.Cluster.Explain(context.WithoutCancel(ctx), stuck.Ref)
	return stuck
}

// look judges one object. A watch that it starts lasts as long as ctx.
func (w *Waiter) look(ctx context.Context, ref Ref, report func(string)) (Health, error) {
	followed, _ := w.runs.Load(ref.ID())
	if r, isFollowed := followed.(*run); isFollowed {
		last, gone, err := r.state()
		health := w.Judge(last)
		switch {
		case health.Ready || health.Failed:
			return health, nil
		case gone:
			return Health{Failed: true, Reason: "it was deleted before it was seen to finish"}, nil
		case err != nil:
			return health, fmt.Errorf("watch %s: %w", ref, err)
		}
		return health, nil
	}
	live, err := w.Cluster.Get(ctx, ref)
	if err != nil {
		return Health{}, err
	}
	health := w.Judge(live)
	switch {
	case ref.Is("batch", "Job") && live == nil:
		// It is of an earlier run, and its time to live is over.
		return Health{Ready: true}, nil
	case ref.Is("batch", "Job"):
		w.Follow(ctx, live)
	case !health.Ready && w.Help != nil:
		err = w.Help(ctx, live, report)
	}
	return health, err
}

// WaitServed returns when the kinds of some CRDs are served. It asks discovery, since reading
// large CRDs again and again is costly for both sides.
func (c *Client) WaitServed(ctx context.Context, crds []Ref, kinds []apis.Kind, report func(string)) error {
	if len(crds) == 0 {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := Poll(brief, func() (bool, error) {
		served, err := c.recentKinds(brief, 80*time.Millisecond)
		return !slices.ContainsFunc(kinds, func(k apis.Kind) bool { return served[k.GVK].Resource == "" }), err
	})
	if err != nil {
		// The CRDs themselves say what is wrong.
		return c.Wait(ctx, crds, HealthOf, report)
	}
	return nil
}

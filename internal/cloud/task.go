package cloud

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/eks-slipway/slipway/internal/graph"
)

type (
	report = graph.Report
	task   = func(context.Context, report) error
)

// ops makes a task the one operation of a step.
func ops(run task) []graph.Op { return []graph.Op{graph.Func(run)} }

// How long to wait for each kind of slowness. They follow what Terraform's provider allows.
const (
	propagation  = 2 * time.Minute
	networkLimit = 20 * time.Minute
	eksLimit     = 60 * time.Minute
	addonLimit   = 20 * time.Minute
)

// pause sleeps for a fortieth of the time waited so far, so a change is seen soon after it has happened
// and a ten-minute one still costs less than a call every two seconds.
func pause(ctx context.Context, since time.Time) error {
	select {
	case <-time.After(min(max(time.Since(since)/40, 100*time.Millisecond), 10*time.Second)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// poll calls check until it has nothing more to wait for. check says what that is, or returns "".
func poll(ctx context.Context, report report, limit time.Duration, check func() (string, error)) error {
	for start := time.Now(); ; {
		waiting, err := check()
		if err != nil || waiting == "" {
			return err
		}
		if time.Since(start) > limit {
			return fmt.Errorf("gave up after %s: %s", limit, waiting)
		}
		report(waiting)
		if err := pause(ctx, start); err != nil {
			return err
		}
	}
}

// retry repeats a write while AWS catches up with what was just made, or finishes other work.
func retry(ctx context.Context, report report, call func() error) error {
	var start time.Time
	for {
		err := call()
		if start.IsZero() {
			start = time.Now()
		}
		switch waited := time.Since(start); {
		case notPropagated(err) && waited < propagation:
			report("AWS may not have seen a new role or resource yet: " + errorMessage(err))
		case busy(err) && waited < eksLimit:
			report("another change is in progress: " + errorMessage(err))
		default:
			return err
		}
		if err := pause(ctx, start); err != nil {
			return err
		}
	}
}

type pager[Out, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Out, error)
}

// pages returns the items of every page.
func pages[Out, Options, Item any](ctx context.Context, p pager[Out, Options], items func(Out) []Item) ([]Item, error) {
	var all []Item
	for p.HasMorePages() {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// waitIf words a wait for poll.
func waitIf(condition bool, message string) string {
	if condition {
		return message
	}
	return ""
}

// request makes a task of a call whose output is of no use. The harmless codes are
// those with which AWS refuses a call that has been made before, as after a lost reply.
func request[In, Out, Options any](send func(context.Context, *In, ...func(*Options)) (Out, error), input In, harmless ...string) task {
	// Each call gets a copy, since the SDK writes its idempotency token into the input.
	return func(ctx context.Context, _ report) error {
		if _, err := send(ctx, new(input)); !hasCode(err, harmless...) {
			return err
		}
		return nil
	}
}

// inTurn runs tasks up to the first that fails.
func inTurn(tasks ...task) task {
	return func(ctx context.Context, report report) error {
		for _, t := range tasks {
			if err := t(ctx, report); err != nil {
				return err
			}
		}
		return nil
	}
}

// forEach runs a task for each item, up to the first that fails.
func forEach[T any](items []T, do func(T) task) task { return inTurn(mapSlice(items, do)...) }

// inParallel lets the others finish when one fails, since EKS would carry on with them anyway.
func inParallel(tasks []task) task {
	return func(ctx context.Context, report report) error {
		var g errgroup.Group
		for _, t := range tasks {
			g.Go(func() error { return t(ctx, report) })
		}
		return g.Wait()
	}
}

// unlessGone lets a task find that what it removes has gone already.
func unlessGone(remove task) task {
	return func(ctx context.Context, report report) error { return ignoreMissing(remove(ctx, report)) }
}

// deleteAndWait starts a deletion, and waits until find no longer returns the resource.
func deleteAndWait[T any](start task, find getter[T]) task {
	return func(ctx context.Context, report report) error {
		l, err := find(ctx)
		if l == nil || err != nil {
			return err
		}
		if !l.deleting {
			err := retry(ctx, report, func() error {
				err := ignoreMissing(start(ctx, report))
				if err != nil {
					// After a lost reply, the repeated call is refused because the first one worked.
					if l, lookup := find(ctx); lookup == nil && (l == nil || l.deleting) {
						return nil
					}
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		began := false
		return poll(ctx, report, eksLimit, func() (string, error) {
			l, err := find(ctx)
			if l == nil || err != nil {
				return "", err
			}
			// The status of an earlier failed deletion may still show for a moment.
			if began {
				err = l.deleteFailure
			}
			began = true
			return l.String() + " is being deleted", err
		})
	}
}

// deleteNow repeats a deletion that takes no time, since AWS may need a moment to see that nothing uses the resource.
func deleteNow(remove task) task {
	return func(ctx context.Context, report report) error {
		return poll(ctx, report, propagation, func() (string, error) {
			err := ignoreMissing(remove(ctx, report))
			if inUse(err) || busy(err) {
				return "it is still in use: " + errorMessage(err), nil
			}
			return "", err
		})
	}
}

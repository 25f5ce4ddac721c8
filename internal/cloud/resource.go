package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

type (
	report = graph.Report
	task   = func(context.Context, report) error
)

// object is anything found in AWS, with the means to tag and delete it.
type object struct {
	kind kind
	id   string
	tags tags
	// leaving means that its deletion has begun.
	leaving bool
	// inCluster means that it goes when the cluster does.
	inCluster bool
	tag       func(tags) task
	untag     func(keys []string) task
	// remove returns when it is gone.
	remove task
}

func (o *object) key() string    { return o.tags[tagResource] }
func (o *object) String() string { return string(o.kind) + " " + o.id }

// live is an object with all that AWS says about it.
type live[T any] struct {
	object
	v T
}

func first[T any](all []*live[T], match func(*live[T]) bool) *live[T] {
	var found *live[T]
	for _, l := range all {
		if match(l) && (found == nil || found.leaving && !l.leaving) {
			found = l
		}
	}
	return found
}

func byKey[T any](all []*live[T], key string) *live[T] {
	return first(all, func(l *live[T]) bool { return l.key() == key })
}

func byID[T any](all []*live[T], id string) *live[T] {
	return first(all, func(l *live[T]) bool { return l.id == id })
}

// edit is one call, or a few, that brings some fields into line.
type edit struct {
	changes []plan.Change
	apply   task
}

// editIf adds an edit if there is anything to change.
func editIf(edits []edit, changes []plan.Change, apply task) []edit {
	if len(changes) == 0 {
		return edits
	}
	return append(edits, edit{changes, apply})
}

// request makes a task of a call whose output is of no use, and whose errors with those codes are harmless.
func request[In, Out, Options any](send func(context.Context, *In, ...func(*Options)) (Out, error), input In, harmless ...string) task {
	// Each call gets a copy, since the SDK writes its idempotency token into the input.
	return func(ctx context.Context, _ report) error {
		return ignoreCode(errOf(send(ctx, new(input))), harmless...)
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

// replace deletes what cannot be edited, and makes it again.
func (o *object) replace(create func(context.Context, tags) error, t tags) task {
	return inTurn(o.remove, func(ctx context.Context, report report) error {
		return persist(ctx, report, func() error { return create(ctx, t) })
	})
}

// optional leaves a zero value out of a request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func orElse[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// deref returns the zero value for nil.
func deref[T any](p *T) T { return *cmp.Or(p, new(T)) }

func mapSlice[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// split keeps the order of the items.
func split[T any](items []T, match func(T) bool) (matching, rest []T) {
	rest = slices.DeleteFunc(slices.Clone(items), match)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) }), rest
}

// sortedSet returns the distinct items in order.
func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// printable is what prints as its value. A pointer would print, and so compare, as its address.
type printable interface {
	~string | ~int | ~bool | []string
}

// changed returns a change if the two print differently. Lists are compared as sets.
func changed[T printable](field string, from, to T) []plan.Change {
	if a, b := show(from), show(to); a != b {
		return []plan.Change{{Field: field, From: a, To: b}}
	}
	return nil
}

func show[T printable](value T) string {
	if list, ok := any(value).([]string); ok {
		return strings.Join(sortedSet(list), ", ")
	}
	return fmt.Sprint(value)
}

// resource is something that the blueprint wants. create need only bring it into being: compare is
// applied to the result, so one path finishes a new resource, mends drift and resumes a killed run.
type resource[T any] struct {
	key string
	// step is the step's id, by default that of the key.
	step graph.ID
	// what names it for people, and fields describe a new one.
	what   string
	fields []plan.Change
	tags   tags
	addon  string
	at     diag.Position

	// seen is what Observe found, and find reads it again. Both are nil for what is absent.
	seen    *live[T]
	find    func(context.Context) (*live[T], error)
	create  func(context.Context, tags) error
	compare func(*live[T]) ([]edit, error)
	// settling says what keeps it from being edited, and unready what keeps it from being used.
	settling, unready func(T) (string, error)
	limit             time.Duration
	// keep is told each time that it is read.
	keep func(T)

	// usable says whether one that is not ours will do as it is.
	usable    func(*live[T]) bool
	adoptable bool
	// inherited is set for one that AWS made for us without tags, which is taken over unasked.
	inherited bool
}

// declare plans a resource's step from what was observed.
func declare[T any](p *planner, r resource[T]) *graph.Step {
	step := p.add(cmp.Or(r.step, graph.AWS.ID(r.key)), plan.None, r.what+" is up to date")
	step.Addon = r.addon
	apply := ops(func(ctx context.Context, report report) error { return r.apply(ctx, report, p) })
	if r.seen != nil {
		p.claim(&r.seen.object)
	}
	if r.seen == nil || r.seen.leaving {
		step.Action, step.Reason = plan.Create, r.what+" does not exist"
		step.Changes = r.fields
		step.Ops = apply
		return step
	}
	p.record(r.key, r.seen.id)

	switch use, err := r.use(p, r.seen); {
	case err != nil:
		fix := "remove it, or take it out of the blueprint"
		if r.adoptable && r.seen.tags[tagOwner] == "" {
			fix = "run up with --adopt to take it over"
		}
		p.failFor(r.addon, diag.NotOwned, r.at, fix, "%v", err)
		return step
	case use == borrowed:
		step.Reason = r.what + " is someone else's, and is used as it is"
		return step
	case use == adopted:
		step.Action, step.Reason = plan.Adopt, r.what+" has no owner"
	}
	edits, err := r.edits(p, r.seen)
	if !p.ok(err) {
		return step
	}
	for _, e := range edits {
		step.Changes = append(step.Changes, e.changes...)
	}
	if len(edits) > 0 {
		step.Ops = apply
		if step.Action == plan.None {
			step.Action, step.Reason = plan.Update, r.what+" differs from the blueprint"
		}
	} else if waiting, err := r.pending(r.seen.v); waiting != "" || err != nil {
		step.Reason = r.what + " is not ready"
		step.Trouble = step.Reason
		step.Ops = ops(func(ctx context.Context, report report) error { return errOf(r.await(ctx, report, nil, r.pending)) })
	}
	return step
}

type use int

const (
	owned use = iota
	borrowed
	adopted
)

func (r resource[T]) use(p *planner, l *live[T]) (use, error) {
	switch owner := l.tags[tagOwner]; {
	case p.owns(l.tags):
		return owned, nil
	case r.inherited && owner == "":
		return adopted, nil
	case r.usable != nil && r.usable(l):
		return borrowed, nil
	case owner != "":
		return 0, fmt.Errorf("%s belongs to the owner %q", r.what, owner)
	case r.adoptable && p.spec.Adopt:
		return adopted, nil
	}
	return 0, fmt.Errorf("%s exists, and Slipway did not make it", r.what)
}

func (r resource[T]) edits(p *planner, l *live[T]) ([]edit, error) {
	edits := tagEdits(&l.object, p.tagsFor(r.key, r.tags))
	if r.compare == nil {
		return edits, nil
	}
	more, err := r.compare(l)
	if err != nil {
		return nil, fmt.Errorf("compare %s with the blueprint: %w", r.what, err)
	}
	return append(edits, more...), nil
}

func (r resource[T]) settled(v T) (string, error) {
	if r.settling == nil {
		return "", nil
	}
	return r.settling(v)
}

func (r resource[T]) pending(v T) (string, error) {
	if waiting, err := r.settled(v); waiting != "" || err != nil || r.unready == nil {
		return waiting, err
	}
	return r.unready(v)
}

// await reads the resource until check is content. A fresh reading, if given, saves the first call.
func (r resource[T]) await(ctx context.Context, report report, fresh *live[T], check func(T) (string, error)) (*live[T], error) {
	var latest *live[T]
	lastSeen := time.Now()
	err := until(ctx, report, cmp.Or(r.limit, networkLimit), func() (waiting string, err error) {
		latest = fresh
		fresh = nil
		if latest == nil {
			latest, err = r.find(ctx)
		}
		switch {
		case err != nil:
			return "", err
		case latest == nil && time.Since(lastSeen) > propagation:
			return "", fmt.Errorf("%s has gone; run up again", r.what)
		case latest == nil:
			return r.what + " is not listed yet", nil
		}
		lastSeen = time.Now()
		if r.keep != nil {
			r.keep(latest.v)
		}
		return check(latest.v)
	})
	return latest, err
}

// apply is the step: it makes sure that the resource exists, updates it, and waits until it is ready.
func (r resource[T]) apply(ctx context.Context, report report, p *planner) error {
	fresh, err := r.findOrCreate(ctx, report, p.tagsFor(r.key, r.tags))
	if err != nil {
		return err
	}
	// A refused edit starts the comparison again: whatever was in the way may have been the same edit, by a killed run.
	err = persist(ctx, report, func() (err error) {
		fresh, err = r.update(ctx, report, p, fresh)
		return err
	})
	if err != nil {
		return err
	}
	return errOf(r.await(ctx, report, fresh, r.pending))
}

// update compares and edits. It returns its reading only if no edit has made that stale.
func (r resource[T]) update(ctx context.Context, report report, p *planner, fresh *live[T]) (*live[T], error) {
	l, err := r.await(ctx, report, fresh, r.settled)
	if err != nil {
		return nil, err
	}
	use, err := r.use(p, l)
	if err != nil {
		return nil, err
	}
	p.record(r.key, l.id)
	if use == borrowed {
		return l, nil
	}
	edits, err := r.edits(p, l)
	if len(edits) == 0 {
		return l, err
	}
	return nil, applyAll(edits)(ctx, report)
}

func applyAll(edits []edit) task {
	return inTurn(mapSlice(edits, func(e edit) task { return e.apply })...)
}

// findOrCreate returns nil for a resource that it has just made.
func (r resource[T]) findOrCreate(ctx context.Context, report report, want tags) (*live[T], error) {
	var l *live[T]
	err := until(ctx, report, eksLimit, func() (waiting string, err error) {
		l, err = r.find(ctx)
		if l != nil && l.leaving {
			waiting = "the old " + l.String() + " is still being deleted"
		}
		return waiting, err
	})
	for attempt := 1; l == nil && err == nil; attempt++ {
		failure := persist(ctx, report, func() error { return r.create(ctx, want) })
		if !uncertain(failure) && !duplicate(failure) {
			return nil, failure
		}
		// The call, or an earlier try of it, may have worked.
		l, err = r.findSoon(ctx)
		if l == nil && (duplicate(failure) || attempt == 4) {
			return nil, errors.Join(failure, err)
		}
	}
	return l, err
}

// findSoon looks for a while, since listings lag.
func (r resource[T]) findSoon(ctx context.Context) (*live[T], error) {
	for start := time.Now(); time.Since(start) < 5*time.Second; {
		if l, err := r.find(ctx); l != nil || err != nil {
			return l, err
		}
		if err := pause(ctx, start); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// deletion starts a deletion, and waits until find no longer returns the resource.
// stuck, which may be nil, says why the deletion has failed.
func deletion[T any](start task, find func(context.Context) (*live[T], error), stuck func(T) error) task {
	return func(ctx context.Context, report report) error {
		l, err := find(ctx)
		if l == nil || err != nil {
			return err
		}
		if !l.leaving {
			err := persist(ctx, report, func() error {
				err := ignoreMissing(start(ctx, report))
				if err != nil {
					// After a lost reply, the repeated call is refused because the first one worked.
					if l, lookup := find(ctx); lookup == nil && (l == nil || l.leaving) {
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
		return until(ctx, report, eksLimit, func() (string, error) {
			l, err := find(ctx)
			if l == nil || err != nil {
				return "", err
			}
			// The status of an earlier failed deletion may still show for a moment.
			if stuck != nil && began {
				err = stuck(l.v)
			}
			began = true
			return l.String() + " is being deleted", err
		})
	}
}

// atOnce repeats a deletion that takes no time, since AWS may need a moment to see that nothing uses the resource.
func atOnce(remove task) task {
	return func(ctx context.Context, report report) error {
		return until(ctx, report, propagation, func() (string, error) {
			err := ignoreMissing(remove(ctx, report))
			if inUse(err) || busy(err) {
				return "it is still in use: " + errorMessage(err), nil
			}
			return "", err
		})
	}
}

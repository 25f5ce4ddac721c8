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
	tag       func(context.Context, tags) error
	untag     func(context.Context, []string) error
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

// call makes an edit of a write that needs no waiting.
func call(changes []plan.Change, write func(context.Context) error) edit {
	return edit{changes, func(ctx context.Context, _ report) error { return write(ctx) }}
}

// editIf adds an edit if there is anything to change.
func editIf(edits []edit, changes []plan.Change, apply task) []edit {
	if len(changes) == 0 {
		return edits
	}
	return append(edits, edit{changes, apply})
}

// failing is the result of a comparison that could not be made.
func failing(err error) []edit { return []edit{call(nil, func(context.Context) error { return err })} }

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

// sortedSet returns the distinct items in order.
func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// changed returns a change if the two print differently. Lists are compared as sets.
func changed[T any](field string, from, to T) []plan.Change {
	if a, b := show(from), show(to); a != b {
		return []plan.Change{{Field: field, From: a, To: b}}
	}
	return nil
}

func show[T any](value T) string {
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
	compare func(*live[T]) []edit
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

// declare plans a resource's step.
func declare[T any](p *planner, r resource[T]) *graph.Step {
	step := p.add(cmp.Or(r.step, graph.AWS.ID(r.key)), plan.None, r.what+" is up to date")
	step.Addon = r.addon
	want := p.tagsFor(r.key, r.tags)
	run := func(ctx context.Context, report report) error { return r.run(ctx, report, p, want) }
	if r.seen != nil {
		p.claim(&r.seen.object)
	}
	if r.seen == nil || r.seen.leaving {
		step.Action, step.Reason = plan.Create, r.what+" does not exist"
		step.Changes = r.fields
		step.Ops = ops(run)
		return step
	}
	p.record(r.key, r.seen.id)

	switch use, err := r.use(p, r.seen); {
	case err != nil:
		fix := "remove it, or take it out of the blueprint"
		if r.adoptable && r.seen.tags[tagOwner] == "" {
			fix = "run up with --adopt to take it over"
		}
		p.findings = append(p.findings, diag.Errorf(diag.NotOwned, r.at, "%v", err).WithFix("%s", fix).For(r.addon))
		return step
	case use == borrowed:
		step.Reason = r.what + " is someone else's, and is used as it is"
		return step
	case use == adopted:
		step.Action, step.Reason = plan.Adopt, r.what+" has no owner"
	}
	edits := r.edits(r.seen, want)
	for _, e := range edits {
		step.Changes = append(step.Changes, e.changes...)
	}
	if len(edits) > 0 {
		step.Ops = ops(run)
		if step.Action == plan.None {
			step.Action, step.Reason = plan.Update, r.what+" differs from the blueprint"
		}
	} else if waiting, err := r.pending(r.seen.v); waiting != "" || err != nil {
		step.Reason = r.what + " is not ready"
		step.Trouble = step.Reason
		step.Ops = ops(func(ctx context.Context, report report) error {
			return errOf(r.await(ctx, report, nil, r.pending))
		})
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

func (r resource[T]) edits(l *live[T], want tags) []edit {
	edits := tagEdits(&l.object, want)
	if r.compare != nil {
		edits = append(edits, r.compare(l)...)
	}
	return edits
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
	var l *live[T]
	lastSeen := time.Now()
	err := until(ctx, report, cmp.Or(r.limit, networkLimit), func() (waiting string, err error) {
		if l, fresh = fresh, nil; l == nil {
			if l, err = r.find(ctx); err != nil {
				return "", err
			}
		}
		if l == nil {
			if time.Since(lastSeen) > propagation {
				return "", fmt.Errorf("%s has gone; run up again", r.what)
			}
			return r.what + " is not listed yet", nil
		}
		if lastSeen = time.Now(); r.keep != nil {
			r.keep(l.v)
		}
		return check(l.v)
	})
	return l, err
}

func (r resource[T]) run(ctx context.Context, report report, p *planner, want tags) error {
	l, err := r.findOrCreate(ctx, report, want)
	if err != nil {
		return err
	}
	// A refused edit starts the comparison again: whatever was in the way may have been the same edit, by a killed run.
	err = persist(ctx, report, func() (err error) {
		if l, err = r.await(ctx, report, l, r.settled); err != nil {
			return err
		}
		use, err := r.use(p, l)
		if err != nil {
			return err
		}
		if p.record(r.key, l.id); use == borrowed {
			return nil
		}
		for _, e := range r.edits(l, want) {
			l = nil
			if err := e.apply(ctx, report); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errOf(r.await(ctx, report, l, r.pending))
}

// findOrCreate returns nil for a resource that it has just made.
func (r resource[T]) findOrCreate(ctx context.Context, report report, want tags) (*live[T], error) {
	var l *live[T]
	err := until(ctx, report, eksLimit, func() (waiting string, err error) {
		if l, err = r.find(ctx); l != nil && l.leaving {
			waiting = "the old " + l.String() + " is still being deleted"
		}
		return waiting, err
	})
	for attempt := 1; l == nil && err == nil; attempt++ {
		failure := persist(ctx, report, func() error { return r.create(ctx, want) })
		if !uncertain(failure) && !duplicate(failure) {
			return nil, failure
		}
		// The call, or an earlier try of it, may have worked. Listings lag, so look for a while.
		for start := time.Now(); l == nil && err == nil && time.Since(start) < 5*time.Second; {
			if l, err = r.find(ctx); l == nil && err == nil {
				err = pause(ctx, start)
			}
		}
		if l == nil && (duplicate(failure) || attempt == 4) {
			return nil, errors.Join(failure, err)
		}
	}
	return l, err
}

// deletion starts a deletion, and waits until find no longer returns the resource.
// stuck, which may be nil, says why the deletion has failed.
func deletion[T any](start func(context.Context) error, find func(context.Context) (*live[T], error), stuck func(T) error) task {
	return func(ctx context.Context, report report) error {
		l, err := find(ctx)
		if l == nil || err != nil {
			return err
		}
		if !l.leaving {
			err := persist(ctx, report, func() error {
				err := ignoreMissing(start(ctx))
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

// atOnce makes a task of a deletion that takes no time, though AWS may need a moment to see that nothing uses it.
func atOnce(remove func(context.Context) error) task {
	return func(ctx context.Context, report report) error {
		return until(ctx, report, propagation, func() (string, error) {
			err := ignoreMissing(remove(ctx))
			if inUse(err) || busy(err) {
				return "it is still in use: " + errorMessage(err), nil
			}
			return "", err
		})
	}
}

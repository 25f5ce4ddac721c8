// Package limit stops a chart's templates when they loop or grow without end.
//
// Helm's engine has no limits and cannot be interrupted. So the text of each template gets marks, which are calls
// that print nothing and tell a Meter of the work done, and each function that can make much from little is
// asked for its cost before it runs.
package limit

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

// Limits on one render, far above real use.
const (
	// maxSteps counts commands, turns of loops, and the bytes that functions make.
	maxSteps = 10_000_000
	// maxTime is processor time, which does not pass while a busy machine runs something else.
	maxTime = 15 * time.Second
	// maxPrinted bounds all that templates print, those that include and tpl run among them.
	maxPrinted = 64 << 20
	// maxMemory bounds what a render holds at once.
	maxMemory = 256 << 20
	// maxValue bounds one text, list or map.
	maxValue = 32 << 20
	// maxItems bounds a value that is printed, copied or compared. What it holds twice counts twice.
	maxItems = 500_000
	// maxDepth bounds templates inside templates, and values inside values.
	maxDepth = 1000
	// maxNesting bounds the blocks and parentheses of all templates that are running, since each takes stack.
	maxNesting = 20_000
)

// Error says which limit a render went beyond.
type Error struct {
	// File is the template that was running, if one was.
	File   string
	Reason string
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Reason
	}
	return e.File + " " + e.Reason
}

func tooManySteps() string {
	return fmt.Sprintf("takes more than the limit of %d million steps", maxSteps/1_000_000)
}

func tooSlow() string {
	return fmt.Sprintf("takes more than the limit of %v of processor time", maxTime)
}

func tooSlowAfterAnother() string {
	return fmt.Sprintf("takes more than %d million steps or %v, which is the limit once another render has taken too long",
		sharedSteps/1_000_000, sharedTime)
}

func tooMuchPrinted() string {
	return fmt.Sprintf("prints more than the limit of %d MiB", maxPrinted>>20)
}

func tooMuchMemory() string {
	return fmt.Sprintf("needs more than the limit of %d MiB of memory", maxMemory>>20)
}

func tooLarge() string {
	return fmt.Sprintf("makes a value larger than the limit of %d MiB", maxValue>>20)
}

func tooManyItems() string {
	return fmt.Sprintf("uses a value that holds itself, or more than the limit of %d items or %d levels", maxItems, maxDepth)
}

func tooDeep() string {
	return fmt.Sprintf("nests deeper than the limit of %d templates or %d blocks", maxDepth, maxNesting)
}

// clockEvery is how often a render looks at its clock, which takes a system call.
const clockEvery = 50 * time.Millisecond

// Run calls render with a new Meter. It returns an *Error if the render goes beyond a limit, and the context's error
// as soon as there is one. The render then ends at its next step.
func Run[T any](ctx context.Context, render func(*Meter) (T, error)) (T, error) {
	var none, result T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	m := &Meter{ctx: ctx, shared: sharedBy(ctx)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The clock is the thread's.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer m.finish()
		m.started = threadTime()
		result, m.err = render(m)
	}()

	ticker := time.NewTicker(clockEvery)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return result, m.err
		case <-ticker.C:
			m.due.Store(true)
		case <-ctx.Done():
			m.due.Store(true)
			return none, ctx.Err()
		}
	}
}

// end leaves the render's goroutine. An error or a panic would be wrapped again by each include and tpl
// on the way out, which for a deep recursion takes gigabytes.
func (m *Meter) end(err error) {
	m.err = err
	runtime.Goexit()
}

func (m *Meter) stop(reason string) {
	m.end(&Error{File: m.file, Reason: reason})
}

func (m *Meter) overrun(reason string) {
	m.shared.overran.Store(true)
	m.stop(reason)
}

func (m *Meter) finish() {
	// The caller could not recover from a panic in this goroutine.
	if cause := recover(); cause != nil {
		m.err = fmt.Errorf("rendering failed: %v", cause)
	}
	m.leaveShared()
}

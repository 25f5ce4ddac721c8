package limit

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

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

package limit

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Meter counts the work of one render. Its methods do not return once a limit is passed,
// and only the function given to Run may call them.
type Meter struct {
	ctx    context.Context
	shared *shared
	// due is set when it is time to look at the clock and the context.
	due     atomic.Bool
	started time.Duration
	err     error

	file string
	// templates counts the files and definitions, all of which tpl copies.
	templates      int
	steps, printed int
	depth, nesting int
	// held is the most that the render can be holding: all that it has made, unless the heap was found to be smaller.
	held int
	// claimed is the render's part of the shared memory.
	claimed int
	hasTurn bool
	// changes counts the calls that change a map, by which one file can pass something to the next.
	changes int
}

// Position returns the file that is being rendered, and how often a map has been changed so far.
func (m *Meter) Position() (file string, changes int) { return m.file, m.changes }

// bytesPerStep is about as much as can be copied in the time of one command.
const bytesPerStep = 128

func (m *Meter) step(count int) {
	m.steps += count
	if m.steps > maxSteps {
		m.overrun(tooManySteps())
	}
	if m.due.Load() {
		m.checkClock()
	}
}

func (m *Meter) checkClock() {
	m.due.Store(false)
	if err := m.ctx.Err(); err != nil {
		m.end(err)
	}
	used := threadTime() - m.started
	if used > maxTime {
		m.overrun(tooSlow())
	}
	if used <= sharedTime && m.steps <= sharedSteps {
		return
	}
	m.takeTurn()
	if m.shared.overran.Load() {
		m.stop(tooSlowAfterAnother())
	}
}

// OffTheClock runs work whose time is a matter of luck, such as the search for a key's primes. Its steps bound it.
func (m *Meter) OffTheClock(work func()) {
	before := threadTime()
	work()
	m.started += threadTime() - before
}

// lookupSteps leaves room for ten thousand requests.
const lookupSteps = maxSteps / 10_000

// Lookup counts a request to the cluster, whose wait is not on the clock.
func (m *Meter) Lookup() { m.step(lookupSteps) }

func (m *Meter) print(bytes int) {
	m.printed += bytes
	if m.printed > maxPrinted {
		m.stop(tooMuchPrinted())
	}
	// A buffer that grows is there twice for a moment.
	m.hold(2 * bytes)
}

// hold counts memory that the render may keep.
func (m *Meter) hold(bytes int) {
	m.reserve(bytes)
	m.held += bytes
	m.step(bytes / bytesPerStep)
}

// reserve makes sure that there is room for memory that one call needs.
func (m *Meter) reserve(bytes int) {
	m.claim(m.held + bytes)
	if m.held+bytes <= maxMemory {
		return
	}
	// A list that is built item by item leaves mostly garbage.
	m.held = min(m.held, liveHeap())
	// Without the margin a render near the limit would collect garbage at each step.
	if m.held+max(bytes, maxMemory/8) > maxMemory {
		m.stop(tooMuchMemory())
	}
}

func liveHeap() int {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func (m *Meter) enter(nesting int) {
	m.depth++
	m.nesting += nesting
	if m.depth > maxDepth || m.nesting > maxNesting {
		m.stop(tooDeep())
	}
}

func (m *Meter) leave(nesting int) {
	m.depth--
	m.nesting -= nesting
}

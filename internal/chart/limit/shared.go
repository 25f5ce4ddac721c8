package limit

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// Renders run side by side while they are small and quick. Beyond these they take turns,
// so that many charts without end cost little more than one.
const (
	// sharedMemory is for all of them together.
	sharedMemory = 96 << 20
	// sharedTime and sharedSteps are for each.
	sharedTime  = 2 * time.Second
	sharedSteps = 2_000_000
)

// shared is what the renders of one run have in common.
type shared struct {
	memory atomic.Int64
	turn   chan struct{}
	// overran is set once a render has been stopped for its steps or its time. The run has then failed.
	overran atomic.Bool
}

type sharedKey struct{}

// Share returns a context whose renders count their memory together.
func Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedKey{}, sharedBy(ctx))
}

func sharedBy(ctx context.Context) *shared {
	if s, ok := ctx.Value(sharedKey{}).(*shared); ok {
		return s
	}
	return &shared{turn: make(chan struct{}, 1)}
}

// claim raises the render's part of the shared memory, and waits for the turn if there is too little.
func (m *Meter) claim(bytes int) {
	if m.hasTurn || bytes <= m.claimed {
		return
	}
	if m.shared.memory.Add(int64(bytes-m.claimed)) <= sharedMemory {
		m.claimed = bytes
		return
	}
	m.shared.memory.Add(int64(m.claimed - bytes))
	m.takeTurn()
}

func (m *Meter) takeTurn() {
	if m.hasTurn {
		return
	}
	select {
	case m.shared.turn <- struct{}{}:
		m.hasTurn = true
	case <-m.ctx.Done():
		m.end(m.ctx.Err())
	}
}

func (m *Meter) leaveShared() {
	if m.hasTurn && m.err != nil {
		// The next render would otherwise grow on top of this one's garbage.
		runtime.GC()
	}
	m.shared.memory.Add(int64(-m.claimed))
	if m.hasTurn {
		<-m.shared.turn
	}
}

package engine

import (
	"context"
	"slices"
	"sync"
)

// monitor runs guarded actions one at a time. Whoever changes the state also runs
// the actions that the change has made ready, oldest first, so no waiter can miss
// a moment at which its guard held, and a busy stream cannot starve the copy.
type monitor struct {
	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	ready func() bool
	act   func()
	done  chan struct{}
}

// do runs act now.
func (m *monitor) do(act func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	act()
	m.wake()
}

// when runs act as soon as ready holds; act may be nil. If it returns an error,
// which is the cause of ctx ending, act has not run and never will.
func (m *monitor) when(ctx context.Context, ready func() bool, act func()) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w := &waiter{ready, act, make(chan struct{})}
	m.do(func() { m.waiting = append(m.waiting, w) })
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.Index(m.waiting, w)
	if i < 0 {
		return nil
	}
	m.waiting = slices.Delete(m.waiting, i, i+1)
	return context.Cause(ctx)
}

func (m *monitor) wake() {
	for i := 0; i < len(m.waiting); i++ {
		w := m.waiting[i]
		if !w.ready() {
			continue
		}
		m.waiting = slices.Delete(m.waiting, i, i+1)
		if w.act != nil {
			w.act()
		}
		close(w.done)
		i = -1
	}
}

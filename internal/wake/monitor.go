package wake

import (
	"context"
	"slices"
	"sync"
)

// Monitor runs guarded actions one at a time. Whoever changes the state also runs
// the actions that the change has made ready, oldest first, so no waiter can miss
// a moment at which its guard held, and a busy caller cannot starve a patient one.
type Monitor struct {
	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	ready func() bool
	act   func()
	done  chan struct{}
}

// Do runs act now.
func (m *Monitor) Do(act func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	act()
	m.wake()
}

// When runs act as soon as ready holds; act may be nil. If it returns an error,
// which is the cause of ctx ending, act has not run and never will.
func (m *Monitor) When(ctx context.Context, ready func() bool, act func()) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w := &waiter{ready, act, make(chan struct{})}
	m.Do(func() { m.waiting = append(m.waiting, w) })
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

func (m *Monitor) wake() {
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

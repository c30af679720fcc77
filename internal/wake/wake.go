// Package wake lets goroutines wait for a change or a delay without outliving a context.
package wake

import (
	"context"
	"sync"
	"time"
)

// Signal wakes any number of waiters. The zero Signal is ready for use.
type Signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// Next returns a channel that the next Raise closes. Take it before looking at
// the state that it guards.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

// Raise wakes the present waiters.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}

// After waits for d, and reports whether ctx still lives.
func After(ctx context.Context, d time.Duration) bool { return AfterOr(ctx, d, nil) }

// AfterOr is After, cut short when early is closed.
func AfterOr(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-early:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// NextBeat returns the time until the clock next shows a multiple of period. Standing
// polls wait for that, so that an idle process wakes once for all of them.
func NextBeat(period time.Duration) time.Duration {
	return period - time.Duration(time.Now().UnixNano())%period
}

// Sleep is After for callers that return an error: the cause of ctx ending.
func Sleep(ctx context.Context, d time.Duration) error {
	After(ctx, d)
	return context.Cause(ctx)
}

// On waits for a channel to be closed, and reports whether ctx still lives.
func On(ctx context.Context, closed <-chan struct{}) bool {
	select {
	case <-closed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

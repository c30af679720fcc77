package lane

import (
	"context"
	"time"

	"syncer/internal/wake"
	"syncer/sink"
)

// Set is the lanes of one flow.
type Set struct {
	All []*Lane // one for each database of the target store, in its order

	monitor *wake.Monitor
	account account
}

// NewSet returns an empty lane for each target.
func NewSet(monitor *wake.Monitor, targets []Target) *Set {
	s := &Set{monitor: monitor}
	for _, target := range targets {
		s.All = append(s.All, &Lane{Target: target, open: new(sink.Batch)})
	}
	return s
}

// Unfolded reports whether the lanes take every change as a sink.Record.
func (s *Set) Unfolded() bool { return s.All[0].Unfolded }

// Moved is Lane.Moved for every lane.
func (s *Set) Moved() {
	for _, l := range s.All {
		l.Moved()
	}
}

// Committed accounts for the commit of the batch that a lane sealed last.
func (s *Set) Committed(l *Lane, batch *sink.Batch, receipt sink.Receipt) {
	l.committed, l.saved, l.flightSince = l.sealed, batch.Checkpoint, time.Time{}
	l.flightBytes = 0
	s.charge()
	l.doubts.note(batch.Settles, receipt)
}

// Linger lets a lane's open batch grow until a given time, unless someone waits for it.
func (s *Set) Linger(ctx context.Context, l *Lane, until time.Time) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	_ = s.monitor.When(ctx, func() bool { return l.awaited }, nil)
}

// Flush returns once every lane has committed all that it holds now, and saved its position.
func (s *Set) Flush(ctx context.Context) error {
	if err := s.Drain(ctx); err != nil {
		return err
	}
	return s.Sync(ctx)
}

// Sync returns once the lanes have saved all that they have committed.
func (s *Set) Sync(ctx context.Context) error {
	for _, l := range s.All {
		if deferred, ok := l.Lane.(sink.Deferred); ok {
			if err := deferred.Sync(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Drain is Flush for a caller that needs the rows to be in the target, but not the position saved.
func (s *Set) Drain(ctx context.Context) error {
	needed := make([]uint64, len(s.All))
	s.monitor.Do(func() {
		for i, l := range s.All {
			l.urgent = l.urgent || l.unsaved
			if needed[i] = l.sealed; l.Due() {
				needed[i]++
				l.awaited = true
			}
		}
	})
	return s.monitor.When(ctx, func() bool {
		for i, l := range s.All {
			if l.committed < needed[i] {
				return false
			}
		}
		return true
	}, nil)
}

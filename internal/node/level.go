package node

import (
	"sync"
	"time"

	"syncer/internal/engine"
	"syncer/verify"
)

// level follows whether a flow is level with its source. A new flow starts again:
// between two, the lag was not known.
type level struct {
	mu sync.Mutex
	// watched says that the verification record is about the running flow.
	watched bool
	since   time.Time
}

func (l *level) set(watched bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watched, l.since = watched, time.Time{}
}

// levelSince takes in a flow's status, and returns zero unless the flow is level.
func (r *runner) levelSince(status engine.Status) time.Time {
	progress := verify.Progress{Streaming: status.Phase == engine.Streaming, Lag: status.LagSeconds}
	for _, source := range status.Sources {
		progress.Behind += source.Behind
	}
	for _, lane := range status.Lanes {
		progress.Repairing = progress.Repairing || lane.Repairing
	}
	l := &r.level
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.watched || !r.pipeline.Verify.Level(progress) {
		l.since = time.Time{}
	} else if l.since.IsZero() {
		l.since = time.Now().UTC()
	}
	return l.since
}

package lane

import (
	"context"
	"slices"
	"time"

	"syncer/internal/engine/lag"
	"syncer/sink"
)

// doubts is how far the keys that a lane has stored for repair are repaired, by the numbers of its commits.
type doubts struct {
	// The doubts of the commits up to settled are repaired; last is the last commit
	// that raised any, and lastRetry the last that raised one again.
	settled, last, lastRetry uint64
	since                    time.Time // of the oldest that is not settled
}

// note accounts for a commit that settled some doubts and raised others.
func (d *doubts) note(settles uint64, receipt sink.Receipt) {
	if settles > 0 {
		d.settled, d.since = settles, time.Time{}
	}
	if len(receipt.Doubts) > 0 {
		d.last = receipt.Number
	}
	if d.last > d.settled {
		d.since = lag.Earliest(d.since, time.Now())
	}
	if slices.ContainsFunc(receipt.Doubts, func(raised sink.Doubt) bool { return raised.Rival != "" }) {
		d.lastRetry = receipt.Number
	}
}

// InDoubt reports whether the lane has stored keys that are yet to be repaired.
func (l *Lane) InDoubt() bool { return l.doubts.last > l.doubts.settled }

// AwaitRepairs returns once the doubts of all commits so far are settled, however many
// tries that takes, and repaired holds. It does not wait for those of later commits.
func (s *Set) AwaitRepairs(ctx context.Context, repaired func() bool) error {
	for _, l := range s.All {
		var needed uint64
		s.monitor.Do(func() { needed = l.doubts.last })
		err := s.monitor.When(ctx, func() bool {
			needed = max(needed, l.doubts.lastRetry)
			return l.doubts.settled >= needed && repaired()
		}, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

package engine

import (
	"context"
	"fmt"
	"time"

	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/source"
)

const (
	sourcePoll = 500 * time.Millisecond
	// lanePoll is also how often a lane without rows saves its position, which
	// keeps a pipeline of quiet tables ahead of the purging of the log.
	lanePoll = time.Second
	// silenceLimit is how long a server may go without answering before lag is unknown.
	silenceLimit = 3 * time.Second
)

// sourceWatch is what is known of a source apart from its stream.
type sourceWatch struct {
	observed   source.Observation
	observedAt time.Time
	skew       time.Duration // our clock minus the source's
	// levelAt is a time by which the stream has read all that was committed.
	levelAt time.Time
	// asOf is a time by which all that the origin had committed is in observed.
	asOf       time.Time
	lastCommit time.Time // of the last transaction read, on the source's clock
}

// watchSource asks a source how far it is, so that lag is true when the stream is stuck.
func (f *Flow) watchSource(ctx context.Context, s *stream) error {
	for {
		asked, up := time.Now(), f.upstream()
		observed, err := s.Observe(ctx)
		if err != nil {
			return err
		}
		f.do(func() {
			if s.seen.Contains(s.watch.observed.Executed) {
				s.watch.levelAt = s.watch.asOf
			}
			if !up.lag.unknown {
				s.watch.asOf = asked.Add(-up.lag.duration)
			}
			s.watch.observed, s.watch.observedAt = observed, asked
			if took := time.Since(asked); took < sourcePoll/10 {
				s.watch.skew = asked.Add(took/2).Sub(observed.Clock) + up.skew
			}
		})
		if err := wake.Sleep(ctx, sourcePoll); err != nil {
			return err
		}
	}
}

// watchLanes saves the position of idle lanes, and notices a target that is lost or
// taken over while there is nothing to write to it.
func (f *Flow) watchLanes(ctx context.Context) error {
	for {
		err := each(ctx, f.lanes, func(ctx context.Context, _ int, l *lane) error {
			owner, err := l.Owner(ctx)
			if err != nil {
				return err
			}
			if owner.Turn > f.cfg.Turn {
				return ErrTurned
			}
			if owner.Epoch != f.epoch {
				return fault.Transient(fmt.Errorf("target %s is at epoch %d, not at this attempt's %d", l.Name, owner.Epoch, f.epoch))
			}
			f.do(func() { l.answeredAt, l.urgent = time.Now(), l.urgent || l.unsaved })
			return nil
		})
		if err != nil {
			return err
		}
		f.do(func() { f.copyRate.sample(time.Now(), f.cfg.Counters.Copied.Load()) })
		if err := wake.Sleep(ctx, lanePoll); err != nil {
			return err
		}
	}
}

// rateMeter smooths the rate at which a total grows.
type rateMeter struct {
	perSecond float64
	at        time.Time
	total     int64
}

func (m *rateMeter) sample(now time.Time, total int64) {
	const weight = 0.3
	if !m.at.IsZero() {
		rate := float64(total-m.total) / now.Sub(m.at).Seconds()
		if m.perSecond < 1 {
			m.perSecond = rate
		}
		m.perSecond += weight * (rate - m.perSecond)
	}
	m.at, m.total = now, total
}

package engine

import (
	"context"
	"fmt"
	"time"

	"syncer/internal/engine/lane"
	"syncer/internal/engine/stream"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

const (
	sourcePoll = 500 * time.Millisecond
	// lanePoll is also how often a lane without rows saves its position, which
	// keeps a pipeline of quiet tables ahead of the purging of the log.
	lanePoll = time.Second
)

// watchSource asks a source how far it is, so that lag is true when the stream is stuck.
func (f *Flow) watchSource(ctx context.Context, s *stream.Stream) error {
	for {
		asked, up := time.Now(), f.upstream()
		observed, err := s.Observe(ctx)
		if err != nil {
			return err
		}
		f.do(func() { s.Watch.Observe(observed, s.Seen(), asked, time.Now(), up.Upstream) })
		if err := wake.Sleep(ctx, wake.NextBeat(sourcePoll)); err != nil {
			return err
		}
	}
}

// watchLanes saves the position of idle lanes, and notices a target that is lost or
// taken over while there is nothing to write to it.
func (f *Flow) watchLanes(ctx context.Context) error {
	for {
		err := each(ctx, f.lanes.All, func(ctx context.Context, _ int, l *lane.Lane) error {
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
			f.do(func() { l.Answered(time.Now()) })
			return nil
		})
		if err != nil {
			return err
		}
		f.do(func() { f.copyRate.Sample(time.Now(), f.cfg.Counters.Copied.Load()) })
		if err := wake.Sleep(ctx, wake.NextBeat(lanePoll)); err != nil {
			return err
		}
	}
}

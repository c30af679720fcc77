package engine

import (
	"context"
	"time"

	"syncer/internal/engine/lag"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/internal/wake"
	"syncer/sink"
	"syncer/source"
	"syncer/verify"
)

const (
	movePoll        = 100 * time.Millisecond
	firstRepairKeys = 64
	// repairBytes bounds the rows of one window, which may be far larger than those of the last.
	repairBytes = 2 * chunkBytes
)

// repairer makes keys in the target what the origin holds, through the lanes. It
// is for one goroutine.
type repairer struct {
	flow     *Flow
	readers  source.Readers
	portions map[*table.Table]*source.Portion
}

// repair returns once the write that mends each doubt is in its lane.
func (r *repairer) repair(ctx context.Context, t *table.Table, doubts []sink.Doubt) error {
	if r.portions == nil {
		r.portions = map[*table.Table]*source.Portion{}
	}
	if r.portions[t] == nil {
		r.portions[t] = &source.Portion{Rows: firstRepairKeys, Most: chunkRows, Bytes: chunkAim}
	}
	return source.TakeAll(r.portions[t], doubts, func(some []sink.Doubt) (int, error) {
		size, err := r.settle(ctx, t, some)
		if err == nil {
			r.flow.cfg.Counters.Repairs.Add(int64(len(some)))
		}
		return size, err
	})
}

// settle tries windows until one source shard or none holds each key. It returns
// the most bytes that one of them read.
func (r *repairer) settle(ctx context.Context, t *table.Table, doubts []sink.Doubt) (size int, err error) {
	var contestedAt time.Time
	for {
		held := sequence.NewHoldings(doubts)
		var left []sink.Doubt
		var conflict error
		w := &window{table: t, views: map[*stream.Stream]source.Reader{}, tap: sequence.Tap{Touched: held.Touched}}
		for s := range t.Copies {
			if w.views[s], err = r.readers.Get(ctx, &s.Open); err != nil {
				return 0, err
			}
		}
		w.read = func(ctx context.Context) error { return r.lookUp(ctx, w, held) }
		w.emit = func() (err error) {
			left, conflict, err = r.flow.seq.Force(t, doubts, held)
			return err
		}
		ok, err := r.flow.through(ctx, w)
		if size = max(size, held.Bytes()); err != nil || ok && len(left) == 0 {
			return size, err
		}
		if !ok {
			continue
		}
		if contestedAt = lag.Earliest(contestedAt, time.Now()); time.Since(contestedAt) > verify.MovePatience {
			return size, conflict
		}
		doubts = left
		if err := wake.Sleep(ctx, movePoll); err != nil {
			return size, err
		}
	}
}

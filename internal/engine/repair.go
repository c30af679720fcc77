package engine

import (
	"context"
	"fmt"
	"time"

	"syncer/internal/engine/lag"
	"syncer/internal/engine/place"
	"syncer/internal/fault"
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
	portions map[*table]*source.Portion
}

// repair returns once the write that mends each doubt is in its lane.
func (r *repairer) repair(ctx context.Context, t *table, doubts []sink.Doubt) error {
	if r.portions == nil {
		r.portions = map[*table]*source.Portion{}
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
func (r *repairer) settle(ctx context.Context, t *table, doubts []sink.Doubt) (size int, err error) {
	var contestedAt time.Time
	for {
		held := newHoldings(doubts)
		var left []sink.Doubt
		var conflict error
		w := &window{table: t, views: map[*stream]source.Reader{}, touched: held.touched}
		for s := range t.copies {
			if w.views[s], err = r.readers.Get(ctx, &s.Open); err != nil {
				return 0, err
			}
		}
		w.read = func(ctx context.Context) error { return r.lookUp(ctx, w, held) }
		w.emit = func() (err error) {
			left, conflict, err = r.flow.force(t, doubts, held)
			return err
		}
		ok, err := r.flow.through(ctx, w)
		if size = max(size, held.bytes); err != nil || ok && len(left) == 0 {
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

// force queues the origin's row, or a delete, for each doubt. It returns the doubts
// whose key two source shards hold, and a problem that describes one of them.
func (f *Flow) force(t *table, doubts []sink.Doubt, held *holdings) (left []sink.Doubt, conflict, err error) {
	absent, err := f.planFor(held.anyShape)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range doubts {
		f.staged.reset()
		winner := move{plan: absent, origin: sink.NoOrigin}
		var rival *origin
		for _, h := range held.holders(d.Key) {
			p, err := f.planFor(h.shape)
			if err != nil {
				return nil, nil, err
			}
			at, err := p.Place(&f.staged.scratch, h.row)
			switch {
			case err != nil:
				return nil, nil, p.Misfit(h.row, "in "+t.origins[h.origin].String(), err)
			case at.Row == nil || at.Shard != d.Shard && at.Shard != place.EveryShard:
			case winner.Row != nil:
				rival = t.origins[h.origin]
			default:
				winner = move{plan: p, origin: h.origin, Placed: at}
			}
		}
		if rival != nil {
			left, conflict = append(left, d), f.twoHolders(absent.In.DescribeKey(d.Key), t.origins[winner.origin], rival)
			continue
		}
		if f.laneOf(t, d.Shard).Unfolded {
			if winner.Key = d.Key; winner.Row != nil && !d.Swept || winner.Row == nil && !d.Deleted {
				f.record(&winner, d.Shard, sink.Cause{Kind: sink.Repaired})
			}
			continue
		}
		g := f.group(t, winner.plan.Out, d.Shard)
		g.Patient = true
		if t.link != nil {
			winner.origin = sink.NoOrigin // So that the stream's next change is no rival of this one.
		}
		g.Force(winner.origin, d, winner.Row)
		f.doubtOrder(t, g, d.Key, false)
	}
	return left, conflict, nil
}

func (f *Flow) twoHolders(key string, a, b *origin) error {
	return fault.Problem{Where: fmt.Sprintf("table %s, row %s", a.Of, key),
		What: fmt.Sprintf("two source shards keep holding this key: %s on source %s and %s on source %s",
			a.Place, a.stream.Name, b.Place, b.stream.Name),
		Fix: fmt.Sprintf("delete one of the two rows or give it another key, then `syncer resume %s`", f.cfg.Pipeline.Name)}
}

package sequence

import (
	"fmt"

	"syncer/internal/engine/place"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/sink"
)

// Force queues the origin's row, or a delete, for each doubt. It returns the doubts
// whose key two source shards hold, and a problem that describes one of them.
func (q *Sequencer) Force(of *table.Table, doubts []sink.Doubt, held *Holdings) (left []sink.Doubt, conflict, err error) {
	t := q.tracks[of]
	absent, err := q.planFor(held.anyShape)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range doubts {
		q.staged.reset()
		winner := Move{plan: absent, origin: sink.NoOrigin}
		var rival *table.Origin
		for _, h := range held.holders(d.Key) {
			p, err := q.planFor(h.shape)
			if err != nil {
				return nil, nil, err
			}
			at, err := p.Place(&q.staged.scratch, h.row)
			switch {
			case err != nil:
				return nil, nil, p.Misfit(h.row, "in "+t.Origins[h.origin].String(), err)
			case at.Row == nil || at.Shard != d.Shard && at.Shard != place.EveryShard:
			case winner.Row != nil:
				rival = t.Origins[h.origin]
			default:
				winner = Move{plan: p, origin: h.origin, Placed: at}
			}
		}
		if rival != nil {
			left, conflict = append(left, d), q.twoHolders(absent.In.DescribeKey(d.Key), t.Origins[winner.origin], rival)
			continue
		}
		if t.Lane(d.Shard).Unfolded {
			if winner.Key = d.Key; winner.Row != nil && !d.Swept || winner.Row == nil && !d.Deleted {
				q.record(&winner, d.Shard, sink.Cause{Kind: sink.Repaired})
			}
			continue
		}
		g := q.group(t, winner.plan.Out, d.Shard)
		g.Patient = true
		if t.Link != nil {
			winner.origin = sink.NoOrigin // So that the stream's next change is no rival of this one.
		}
		g.Force(winner.origin, d, winner.Row)
		q.doubtOrder(t, g, d.Key, false)
	}
	return left, conflict, nil
}

func (q *Sequencer) twoHolders(key string, a, b *table.Origin) error {
	return fault.Problem{Where: fmt.Sprintf("table %s, row %s", a.Of, key),
		What: fmt.Sprintf("two source shards keep holding this key: %s on source %s and %s on source %s",
			a.Place, a.Stream.Name, b.Place, b.Stream.Name),
		Fix: fmt.Sprintf("delete one of the two rows or give it another key, then `syncer resume %s`", q.pipeline.Name)}
}

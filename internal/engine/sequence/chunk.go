package sequence

import (
	"syncer/change"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/table"
	"syncer/sink"
)

// ChunkRows is the most rows that one window may put into the stream.
const ChunkRows = 32768

// Chunk folds in the rows that the stream has not touched; it has carried the others itself.
func (q *Sequencer) Chunk(shape *change.Table, o *table.Origin, rows []change.Row, touched map[string]struct{}) error {
	p, err := q.planFor(shape)
	if err != nil {
		return err
	}
	q.staged.reset()
	var key change.Row
	for _, row := range rows {
		if len(touched) > 0 {
			key = shape.AppendKey(key[:0], row)
			if _, stale := touched[string(key)]; stale {
				continue
			}
		}
		if err := q.staged.add(p, o.Index, 0, nil, row); err != nil {
			return p.Misfit(row, "in "+o.String(), err)
		}
	}
	q.fold(sink.Cause{Kind: sink.Copied}, func(*lane.Lane, int) bool { return true })
	return nil
}

// EndChunks lets go of the room that a chunk needs, and of the rows that it still points to.
// A copy that goes on elsewhere takes it again.
func (q *Sequencer) EndChunks() { q.staged = stage{} }

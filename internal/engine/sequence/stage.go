package sequence

import (
	"bytes"

	"syncer/change"
	"syncer/internal/engine/place"
)

// stage holds the placed changes of one transaction or chunk. They enter the
// lanes only when all have found a place, so a fault never leaves half of them there.
type stage struct {
	moves   []Move
	scratch change.Row
}

// Move is a change to one key in one place.
type Move struct {
	plan    *plan
	origin  int
	ordinal int        // of the change in its transaction
	Before  change.Row // nil if the place had no such row
	place.Placed
}

// reset keeps the room that a chunk needs, but not that of a larger transaction.
func (s *stage) reset() {
	const keep = 4 << 20
	if cap(s.scratch) > keep || cap(s.moves) > 2*ChunkRows {
		*s = stage{}
	}
	s.moves, s.scratch = s.moves[:0], s.scratch[:0]
}

// add stages a change. One that alters the key or the shard, or takes the row
// out of the filter, is a delete at the old place and an insert at the new.
func (s *stage) add(p *plan, origin, ordinal int, before, after change.Row) error {
	// A row that has no place never reached the target, so there is nothing to remove.
	old, _ := p.Place(&s.scratch, before)
	now, err := p.Place(&s.scratch, after)
	if err != nil {
		return err
	}
	if old.Row != nil && (now.Row == nil || now.Shard != old.Shard || !bytes.Equal(now.Key, old.Key)) {
		s.moves = append(s.moves, Move{p, origin, ordinal, old.Row, place.Placed{Key: old.Key, Shard: old.Shard}})
		old.Row = nil
	}
	if now.Row != nil {
		s.moves = append(s.moves, Move{p, origin, ordinal, old.Row, now})
	}
	return nil
}

// replace stages a change whose earlier row is not known, and so may be in any shard.
func (s *stage) replace(p *plan, c *change.Change, ordinal int) error {
	now, err := p.Place(&s.scratch, c.After)
	if err != nil {
		return err
	}
	for shard := range p.table.Shards {
		if now.Row == nil || now.Shard != shard && now.Shard != place.EveryShard {
			s.moves = append(s.moves, Move{p, c.Shard, ordinal, nil, place.Placed{Key: c.Replaces, Shard: shard}})
		}
	}
	if now.Row != nil {
		s.moves = append(s.moves, Move{p, c.Shard, ordinal, nil, now})
	}
	return nil
}

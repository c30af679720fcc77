package sink

import (
	"slices"

	"syncer/change"
)

// Group is a batch's writes to one destination, at most one for a key. Keys are
// compared as bytes: a respelled key is a delete and an insert, and a sink that
// applies deletes first needs no collation logic.
type Group struct {
	Destination
	// Patient says that a row which a unique key refuses is to become a Doubt: the
	// row in its way may be stale. Otherwise the refusal fails the commit.
	Patient bool

	writes []Write
	index  keyIndex
	arena  *arena
}

// Write is the net effect of a batch on one key.
type Write struct {
	Key change.Row
	// Row is nil for a delete. An insert followed by a delete is still a delete,
	// since a chunk of the copy may have put the row there.
	Row change.Row
	// Changed has a bit for each column in which Row may differ from the row that the
	// batch's first change replaced. It is zero unless the batch only updated the key, within the first 64 columns.
	Changed uint64

	contest *contest // nil unless several source shards, or one and a repair, wrote the key
	expect  uint64   // Guarded, Forced: as in contender
	origin  int32    // Guarded, Forced: the source shard that Row came from
	Tries   int16    // Forced: as in the Doubt being repaired
	Damage  bool     // Forced: as in any Doubt that it repairs
	Rule    Rule

	// Fresh says that the target is expected to have no row with this key.
	Fresh bool
	// Copied says that only the copy wrote the key. Row was then as true at the lane's
	// previous checkpoint as at this batch's, so it may be committed ahead of the batch.
	Copied bool
	// overtook says that a repair took the place of a Blind write.
	overtook bool
}

// Rule says when a write may be made.
type Rule uint8

// The rules. All but Blind act only on a row whose key is the same to the byte.
const (
	// Blind is for a table with one source shard, whose changes arrive in order.
	Blind Rule = iota
	// Guarded is for a table with several. The write is made only over the row that
	// its source shard had, or over none; else the key is in doubt.
	Guarded
	// Contested keys were changed by two source shards, and are always in doubt. A write
	// is made only over the row that one of them had.
	Contested
	// Forced writes are repairs: they hold what the origin holds.
	Forced
)

// NoOrigin is the source shard of a row that no source shard holds.
const NoOrigin = -1

// writeCost is the memory that a write needs beside its key and row: itself,
// its place in the index, and the slack of both.
const writeCost = 128

// Put folds in a change of a table with one source shard. A nil row deletes.
func (g *Group) Put(key, row change.Row) {
	w, _ := g.write(key)
	w.Changed = 0
	g.setRow(&w.Row, row)
}

// Insert is Put for a key that the target is expected to lack.
func (g *Group) Insert(key, row change.Row) {
	w, first := g.write(key)
	w.Changed, w.Fresh = 0, w.Fresh || first
	g.setRow(&w.Row, row)
}

// Copy is Insert for a row that the copy has read, or Merge if it is guarded.
func (g *Group) Copy(guarded bool, origin int, key, row change.Row) {
	n := len(g.writes)
	if guarded {
		g.Merge(origin, key, nil, row)
	} else {
		g.Insert(key, row)
	}
	if len(g.writes) > n {
		g.writes[n].Copied = true
	}
}

// Update is Put for a row that the target is known to hold as before.
func (g *Group) Update(key, before, row change.Row) {
	w, first := g.write(key)
	w.noteChange(first, before, row)
	g.setRow(&w.Row, row)
}

func (w *Write) noteChange(first bool, before, row change.Row) {
	var changed uint64
	if before != nil && (first || w.Changed != 0) {
		changed = changedColumns(before, row)
	}
	if changed == 0 {
		w.Changed = 0
	}
	w.Changed |= changed
}

// changedColumns returns zero if a bit would not fit.
func changedColumns(before, after change.Row) (changed uint64) {
	for bit := uint64(1); len(after) > 0; bit <<= 1 {
		var old, now change.Value
		old, before = before.Next()
		if now, after = after.Next(); old.Equal(now) {
			continue
		}
		if bit == 0 {
			return 0
		}
		changed |= bit
	}
	return changed
}

func (g *Group) write(key change.Row) (w *Write, first bool) {
	i, found := g.index.find(g.writes, key)
	if !found {
		if i == cap(g.writes) {
			g.writes = slices.Grow(g.writes, i+1) // Append alone would grow a long slice in small steps.
		}
		g.writes = append(g.writes, Write{Key: g.arena.keep(key, 0)})
		g.arena.held += writeCost
	}
	g.writes[i].Copied = false
	return &g.writes[i], !found
}

// setRow reuses the room of the previous image, so a hot key costs memory once.
func (g *Group) setRow(image *change.Row, row change.Row) {
	const growth = 4
	switch {
	case row == nil:
		*image = nil
	case len(row) <= cap(*image):
		*image = append((*image)[:0], row...)
	default:
		*image = g.arena.keep(row, growth)
	}
}

// Sorted returns the writes ordered by their keys' bytes, which for integers
// from zero up is the order of the index.
func (g *Group) Sorted() []*Write { return g.index.sorted(g.writes) }

// Inserts reports whether the write adds a row where it expects to find none.
func (w *Write) Inserts() bool {
	return w.Fresh && w.Row != nil && (w.Rule == Blind || w.Rule == Guarded)
}

package sink

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
)

// contest is what each source shard did to one key in a batch. It tells a target's row
// that a shard has since replaced from one that nothing accounts for.
type contest []contender

type contender struct {
	origin int32
	expect uint64     // the digest of the row that the shard had before the batch's changes
	row    change.Row // what it has after them
}

// Merge folds in a change that one of several source shards made, from before to row.
func (g *Group) Merge(origin int, key, before, row change.Row) {
	w, first := g.write(key)
	switch {
	case first:
		w.Rule, w.origin, w.expect, w.Fresh = Guarded, int32(origin), digest(before), before == nil
	case w.origin != int32(origin), w.Rule == Forced && row == nil:
		// After a delete another source shard may hold the key, whatever a repair has seen.
		w.Rule = Contested
	}
	if w.Rule == Contested || w.contest != nil {
		g.contend(w, origin, before, row)
	}
	w.noteChange(first, before, row)
	g.setRow(&w.Row, row)
}

// Force replaces all that the batch held for a doubt's key with what the origin holds.
func (g *Group) Force(origin int, d Doubt, row change.Row) {
	w, first := g.write(d.Key)
	switch {
	case first:
		w.expect = digest(row)
	case w.Rule == Blind:
		w.overtook = !d.Swept
	default:
		g.contend(w, origin, row, row)
	}
	w.Changed = 0
	w.Rule, w.origin, w.Tries, w.Damage = Forced, int32(origin), int16(min(d.Tries, 255)), w.Damage || d.Damage
	g.setRow(&w.Row, row)
}

// contend notes a source shard's change. It must come before that of w.Row.
func (g *Group) contend(w *Write, origin int, before, row change.Row) {
	if w.contest == nil {
		w.contest = &contest{{origin: w.origin, expect: w.expect}}
		g.setRow(&(*w.contest)[0].row, w.Row)
		g.arena.held += writeCost
	}
	i := slices.IndexFunc(*w.contest, func(c contender) bool { return c.origin == int32(origin) })
	if i < 0 {
		i, *w.contest = len(*w.contest), append(*w.contest, contender{origin: int32(origin), expect: digest(before)})
	}
	g.setRow(&(*w.contest)[i].row, row)
}

// Judge decides a write that is not Blind, given the target's row for its key, or nil.
// It gives a Contested write that is to be made its Row.
func (w *Write) Judge(found change.Row) (write, doubt bool) {
	switch w.Rule {
	case Guarded:
		ours := found == nil || digest(found) == w.expect
		// A row that moves between source shards can arrive as insert, then delete.
		return ours, !ours || w.Row == nil
	case Contested:
		owner := w.contest.owner(found)
		if owner != nil {
			w.Row = w.contest.heir(owner)
		}
		return owner != nil, true
	case Blind, Forced:
	}
	return !bytes.Equal(found, w.Row), false
}

// Unaccounted reports whether a repair that replaces the target's row may destroy the only
// copy of it. It does not if the batch's changes would have replaced that row anyway.
func (w *Write) Unaccounted(found change.Row) bool {
	return w.Rule == Forced && (w.Damage || !w.overtook && digest(found) != w.expect && w.contest.owner(found) == nil)
}

// owner returns the contender that had the row, or nil.
func (c *contest) owner(row change.Row) *contender {
	if c == nil || row == nil {
		return nil
	}
	had := digest(row)
	if i := slices.IndexFunc(*c, func(c contender) bool { return c.expect == had }); i >= 0 {
		return &(*c)[i]
	}
	return nil
}

// heir returns the row that Guarded writes would leave, one shard after another, if the owner's came first.
func (c *contest) heir(owner *contender) change.Row {
	row := owner.row
	for _, other := range *c {
		if row == nil {
			row = other.row
		}
	}
	return row
}

const absent = 0

func digest(row change.Row) uint64 {
	if row == nil {
		return absent
	}
	return xxhash.Sum64(row) | 1
}

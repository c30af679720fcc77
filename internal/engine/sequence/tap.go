package sequence

import (
	"slices"

	"syncer/change"
	"syncer/internal/engine/table"
)

// tapBudget bounds what a window may remember of the stream. One that would
// need more is void, and is tried again once the stream has caught up.
const tapBudget = 8 << 20

// Tap is how an open window hears what the stream does to its table.
type Tap struct {
	// Touched hears each key that the stream changes, with its new row or nil, and returns
	// how many bytes it kept. The key and row are valid only during the call. A topic
	// gives sink.NoOrigin, which stands for every shard.
	Touched func(origin int, shape *change.Table, key, row change.Row) int
	// Moved, if set, hears in place of Touched what each change does to the target.
	Moved func([]Move) int

	table      *track
	generation int
	kept       int
	key        change.Row
}

// Open has a tap hear a table from now until it is closed.
func (q *Sequencer) Open(of *table.Table, tap *Tap) {
	t := q.tracks[of]
	tap.table, tap.generation, t.taps = t, t.generation, append(t.taps, tap)
}

// Close ends the hearing.
func (tap *Tap) Close() {
	tap.table.taps = slices.DeleteFunc(tap.table.taps, func(open *Tap) bool { return open == tap })
}

// Generation is that of the table when the tap was opened. It may be asked outside the monitor.
func (tap *Tap) Generation() int { return tap.generation }

// Void reports whether the tap has missed a change, or the table's shape may have changed under it.
func (tap *Tap) Void() bool { return tap.generation != tap.table.generation || tap.kept > tapBudget }

func (tap *Tap) touch(c *change.Change, moves []Move) {
	if tap.kept > tapBudget {
		return
	}
	if tap.Moved != nil {
		tap.kept += tap.Moved(moves)
		return
	}
	if c.Replaces != nil {
		tap.kept += tap.Touched(c.Shard, c.Table, c.Replaces, nil)
	}
	if c.Before != nil {
		tap.key = c.Table.AppendKey(tap.key[:0], c.Before)
		tap.kept += tap.Touched(c.Shard, c.Table, tap.key, nil)
	}
	if c.After != nil {
		tap.key = c.Table.AppendKey(tap.key[:0], c.After)
		tap.kept += tap.Touched(c.Shard, c.Table, tap.key, c.After)
	}
}

package sink

import (
	"context"
	"iter"

	"syncer/change"
)

// Deferred is a Lane whose store has no transactions. Its Commit returns once the
// rows are acknowledged, and saves the checkpoint and notes later. After a crash,
// Claim returns those of an earlier commit, and the changes since are written again.
type Deferred interface {
	// Sync returns once the checkpoint and notes of every finished commit are saved.
	// It may be called during a Commit.
	Sync(ctx context.Context) error
}

// Mirror reads back a store that does not order keys as MySQL does. It is safe for
// concurrent use, and sees every commit that had finished before the call.
type Mirror interface {
	// Keys returns keys that the store holds, in an order of its own, beginning after
	// one that it has returned before, or at the start for nil.
	Keys(ctx context.Context, shape *change.Table, after change.Row, limit int) (keys []change.Row, more bool, err error)
	// Held returns the row that the store holds under each key, or nil. Like has the
	// origin's row for each key, or nil. It supplies the values that the store cannot
	// tell, so that a sound row comes back equal to it.
	Held(ctx context.Context, shape *change.Table, keys, like []change.Row) ([]change.Row, error)
}

// Unsure yields the doubts that a store must raise if it cannot compare a row
// before it writes it: a row that moves between source shards can arrive as
// insert, then delete.
func (b *Batch) Unsure() iter.Seq[Doubt] {
	return func(yield func(Doubt) bool) {
		for _, d := range b.Doubts {
			if !yield(d) {
				return
			}
		}
		for _, g := range b.Groups {
			for i := range g.writes {
				w := &g.writes[i]
				unsure := w.Rule == Contested || w.Rule == Guarded && w.Row == nil
				if unsure && !yield(Doubt{Table: g.Table.Name, Shard: g.Shard, Key: w.Key}) {
					return
				}
			}
		}
		for i := range b.Records {
			r := &b.Records[i]
			unsure := r.Merged && r.Kind == Streamed && r.Row == nil
			if unsure && !yield(Doubt{Table: r.Table.Name, Shard: r.Shard, Key: r.Key, Deleted: true}) {
				return
			}
		}
	}
}

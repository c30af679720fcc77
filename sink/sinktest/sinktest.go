// Package sinktest is the contract that every sink.Lane passes.
package sinktest

import (
	"context"
	"maps"
	"strconv"
	"sync"
	"testing"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
	"syncer/sink"
	"syncer/sink/ledger"
)

// Store is an empty store for the table Items.
type Store struct {
	// Lane connects another lane of one and the same pipeline.
	Lane func(t *testing.T) sink.Lane
	// Create makes the table, after the first claim. It is nil if the table exists.
	Create func(t *testing.T)
	// Rows returns each item's note by its id, as another client than the sink sees them.
	Rows func(t *testing.T) map[int]string
	// Unfolded says that the lane takes records, not groups.
	Unfolded bool
	// Refused is a note that the store will never take.
	Refused string
	// Mirror is nil for a store that has none. It may use the lane that was connected last.
	Mirror func() sink.Mirror
}

// Items is the table that the contract writes, and Shape the shape of its rows.
var (
	Items = &schema.Table{Name: "items", Engine: "InnoDB", Collation: "utf8mb4_bin",
		Columns: []schema.Column{{Name: "id", Type: "int", NotNull: true}, {Name: "note", Type: "varchar(40)", Charset: "utf8mb4", Collation: "utf8mb4_bin"}},
		Indexes: []schema.Index{{Name: "PRIMARY", Unique: true, Columns: []string{"id"}, Parts: []string{"`id`"}}}}
	Shape = Items.Shape("items")
)

// Run tests the contract, each clause on a new store.
func Run(t *testing.T, open func(t *testing.T) Store) {
	for name, clause := range clauses {
		t.Run(name, func(t *testing.T) { clause(&trial{T: t, store: open(t)}) })
	}
}

// Books keeps a ledger in memory.
type Books struct {
	mu   sync.Mutex
	book ledger.Book
}

// Book implements ledger.Books.
func (b *Books) Book() ledger.Book {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.book
}

// Post implements ledger.Books.
func (b *Books) Post(_ context.Context, e ledger.Entry) (_ ledger.Book, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.book, err = b.book.Post(e)
	return b.book, err
}

type trial struct {
	*testing.T
	store   Store
	created bool
}

const identity = "contract"

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) claim(epoch uint64) (sink.Lane, sink.State) {
	t.Helper()
	lane := t.store.Lane(t.T)
	state, err := lane.Claim(t.Context(), sink.Owner{Identity: identity, Epoch: epoch})
	t.must(err)
	if !t.created && t.store.Create != nil {
		t.store.Create(t.T)
	}
	t.created = true
	return lane, state
}

// try commits a batch and has it saved.
func (t *trial) try(lane sink.Lane, b *sink.Batch) (sink.Receipt, error) {
	receipt, err := lane.Commit(t.Context(), b)
	if deferred, ok := lane.(sink.Deferred); ok && err == nil {
		err = deferred.Sync(t.Context())
	}
	return receipt, err
}

func (t *trial) commit(lane sink.Lane, b *sink.Batch) sink.Receipt {
	t.Helper()
	receipt, err := t.try(lane, b)
	t.must(err)
	return receipt
}

func (t *trial) wantRows(want map[int]string) {
	t.Helper()
	if got := t.store.Rows(t.T); !maps.Equal(got, want) {
		t.Fatalf("the store holds %v, want %v", got, want)
	}
}

// edit changes an item's note; an empty one is no row.
type edit struct {
	id          int
	before, now string
}

func keyOf(id int) change.Row { return change.NewRow(change.Value(strconv.Itoa(id))) }

func rowOf(id int, note string) change.Row {
	if note == "" {
		return nil
	}
	return keyOf(id).Append(change.Value(note))
}

// checkpointAt has the first transactions of one server.
func checkpointAt(transactions int) position.Checkpoint {
	var done position.Set
	for n := range transactions {
		done.Add(position.GTID{Number: int64(n + 1)})
	}
	return position.Checkpoint{0: {Done: done}}
}

// batch holds edits of a table with one source shard, or with several if merged.
func (t *trial) batch(transactions int, merged bool, edits ...edit) *sink.Batch {
	b, to := &sink.Batch{Checkpoint: checkpointAt(transactions)}, sink.Destination{Table: Shape}
	for _, e := range edits {
		key, before, row := keyOf(e.id), rowOf(e.id, e.before), rowOf(e.id, e.now)
		switch {
		case t.store.Unfolded:
			b.Append(sink.Record{Destination: to, Definition: Items, Merged: merged, Key: key, Before: before, Row: row,
				GTID: position.GTID{Number: int64(transactions)}, Committed: time.Now()})
		case merged:
			b.Group(to).Merge(0, key, before, row)
		default:
			b.Group(to).Put(key, row)
		}
	}
	return b
}

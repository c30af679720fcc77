package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/sink"
	"syncer/sink/ledger"
	"syncer/sink/sinktest"
)

// store takes every record, but rejects those that have a row.
type store struct{ owner sink.Owner }

func (s *store) Owner(context.Context) (sink.Owner, error) { return s.owner, nil }

func (s *store) Claim(_ context.Context, owner sink.Owner) error {
	s.owner = owner
	return nil
}

func (s *store) Write(_ context.Context, _ ledger.Stamp, b *sink.Batch, reject func(ledger.Rejection) error) (err error) {
	for _, r := range b.Records {
		if r.Row != nil && err == nil {
			err = reject(ledger.Rejection{Table: r.Table, Key: r.Key, Reason: "it is too large"})
		}
	}
	return err
}

func claim(t *testing.T, s *store, books ledger.Books, epoch uint64) (*ledger.Lane, sink.State) {
	t.Helper()
	lane := ledger.NewLane(ledger.Config{Pipeline: "p", Writer: s, Books: books, DeadLetters: true, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(lane.Close)
	state, err := lane.Claim(t.Context(), sink.Owner{Identity: "one", Epoch: epoch})
	if err != nil {
		t.Fatal(err)
	}
	return lane, state
}

// batchOf has a note, and a record for each id below n: a row, or else a delete in a merged table.
func batchOf(n int, row change.Row) *sink.Batch {
	b := new(sink.Batch)
	b.Note("n", []byte("1"))
	for id := range n {
		b.Append(sink.Record{Table: sinktest.Shape, Merged: true, Key: change.NewRow(fmt.Appendf(nil, "%0200d", id)), Row: row})
	}
	return b
}

func save(t *testing.T, lane *ledger.Lane, b *sink.Batch) {
	t.Helper()
	_, err := lane.Commit(t.Context(), b)
	if err = errors.Join(err, lane.Sync(t.Context())); err != nil {
		t.Fatal(err)
	}
}

// slowBooks fail a save when they are told to, and not before.
type slowBooks struct {
	sinktest.Books
	entered func()
	fail    chan struct{}
}

func (b *slowBooks) Post(ctx context.Context, e ledger.Entry) (ledger.Book, error) {
	if e.Claim != "" {
		return b.Books.Post(ctx, e)
	}
	b.entered()
	<-b.fail
	return ledger.Book{}, errors.New("no quorum")
}

func TestRowsDoNotWaitForTheBookButStopWithIt(t *testing.T) {
	saving := make(chan struct{})
	books := &slowBooks{entered: sync.OnceFunc(func() { close(saving) }), fail: make(chan struct{})}
	lane, _ := claim(t, new(store), books, 1)
	for range 2 {
		if _, err := lane.Commit(t.Context(), batchOf(1, nil)); err != nil {
			t.Fatal(err)
		}
		<-saving
	}
	close(books.fail)
	if err := lane.Sync(t.Context()); !fault.IsTransient(err) {
		t.Errorf("sync: %v", err)
	}
	if _, err := lane.Commit(t.Context(), batchOf(1, nil)); !fault.IsTransient(err) {
		t.Errorf("a commit after a lost save: %v", err)
	}
}

func TestABookIsTrustedOnlyWithItsOwnStore(t *testing.T) {
	for name, c := range map[string]struct {
		found sink.Owner
		kept  bool
	}{
		"the same":                     {sink.Owner{Identity: "one", Epoch: 5}, true},
		"the claim did not reach it":   {sink.Owner{Identity: "one", Epoch: 4}, true},
		"written since, by a lost log": {sink.Owner{Identity: "one", Epoch: 6}, false},
		"wiped":                        {sink.Owner{}, false},
		"another deployment's":         {sink.Owner{Identity: "two", Epoch: 5}, false},
	} {
		books := new(sinktest.Books)
		lane, _ := claim(t, new(store), books, 5)
		save(t, lane, batchOf(0, nil))
		if _, state := claim(t, &store{c.found}, books, 9); (len(state.Notes) > 0) != c.kept {
			t.Errorf("%s: the notes are %q", name, state.Notes)
		}
	}
}

func TestTooManyDoubtsBecomeOneAboutTheTable(t *testing.T) {
	s, books := new(store), new(sinktest.Books)
	lane, _ := claim(t, s, books, 1)
	save(t, lane, batchOf(30_000, nil))
	save(t, lane, batchOf(30_000, nil))
	lane, _ = claim(t, s, books, 2)
	doubts, _, err := lane.Doubts(t.Context(), 1<<30)
	if err != nil || len(doubts) != 30_001 || doubts[0].Key == nil || doubts[30_000].Key != nil || doubts[30_000].Table != "items" {
		t.Errorf("%d doubts: %v", len(doubts), err)
	}
}

func TestLettersAreOneForAKeyAndBounded(t *testing.T) {
	books := new(sinktest.Books)
	lane, _ := claim(t, new(store), books, 1)
	save(t, lane, batchOf(3, change.Row{0}))
	if save(t, lane, batchOf(ledger.MaxLetters, change.Row{0})); len(books.Book().Letters) != ledger.MaxLetters {
		t.Errorf("%d letters", len(books.Book().Letters))
	}
	_, err := lane.Commit(t.Context(), batchOf(ledger.MaxLetters+1, change.Row{0}))
	if err == nil || fault.IsTransient(err) || !strings.Contains(err.Error(), "dead-letters p replay") {
		t.Errorf("one too many: %v", err)
	}
}

package engine

import (
	"context"
	"fmt"

	"syncer/change"
	"syncer/internal/fault"
)

// missed handles a transaction whose rows the stream never saw: any table on its
// server may have changed.
func (f *Flow) missed(ctx context.Context, s *stream, txn *change.Transaction) error {
	var tables []*table
	f.do(func() {
		for _, t := range f.tables {
			if t.copies[s] != nil && t.follows(s, txn.GTID) {
				tables = append(tables, t)
			}
		}
	})
	if len(tables) == 0 {
		return f.admit(ctx, s, []change.Transaction{*txn})
	}
	return f.copyAgain(ctx, tables, fmt.Sprintf("XA transaction %s was prepared before the stream began", txn.GTID))
}

// copyAgain ends the flow so that the next one begins the tables anew. That also
// removes the rows that their origin no longer has, and passes over the
// transaction that is the reason.
func (f *Flow) copyAgain(ctx context.Context, tables []*table, reason string) error {
	f.do(func() { f.markStale(tables) })
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	return fault.Transient(fmt.Errorf("copying again, because %s", reason))
}

func (f *Flow) markStale(tables []*table) {
	for _, t := range tables {
		t.note.Stale, t.note.Unasked = true, t.note.Unasked || !t.note.Stale
		f.saveTable(t)
	}
}

package engine_test

import (
	"sync/atomic"
	"testing"

	"syncer/sink"
)

// Keys that the source lacks teach the repair to ask for many, and then the rows are large.
func TestRepairOfSuddenlyLargeRowsStaysSmall(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable)
	r.from[0].Exec(t, fill(1000))
	r.start()
	r.wait()
	r.halt()
	r.from[0].Exec(t, "DELETE FROM items WHERE id <= 400", "UPDATE items SET note = REPEAT('x', 40000)")
	var largest atomic.Int64
	r.afterCommit.Store(new(func(_ int, b *sink.Batch) error {
		var repaired int64
		for _, g := range b.Groups {
			for _, w := range g.Sorted() {
				if w.Rule == sink.Forced {
					repaired += int64(len(w.Row))
				}
			}
		}
		largest.Store(max(largest.Load(), repaired))
		return nil
	}))
	r.orders.Recopy = map[string]string{"items": "again"}
	r.start()
	r.wantEqual()
	if got := largest.Load(); got == 0 || got > 14<<20 {
		t.Errorf("a batch held %d MB of repairs", got>>20)
	}
}

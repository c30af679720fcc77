package engine

import (
	"testing"

	"syncer/change"
	"syncer/internal/config"
	"syncer/sink"
)

func TestFlowsShareOneBudgetAndEachKeepsSome(t *testing.T) {
	const rowBytes = 1 << 20
	var budget Budget
	newFlow := func() *Flow {
		f := New(Config{Pipeline: new(config.Pipeline), Budget: &budget})
		f.lanes = []*lane{{open: new(sink.Batch)}}
		return f
	}
	row := make(change.Row, rowBytes)
	wantRoom := func(f *Flow, want int) {
		t.Helper()
		open := f.lanes[0].open
		for f.hasRoom(batchBudget) {
			open.Append(sink.Record{Row: row})
		}
		if got := open.Bytes(); got < want-rowBytes || got > want+rowBytes {
			t.Fatalf("the open batch has %d MB, want %d", got>>20, want>>20)
		}
	}
	stalled, other := newFlow(), newFlow()
	wantRoom(stalled, batchBudget)
	stalled.seal(stalled.lanes[0])
	wantRoom(stalled, batchBudget)
	wantRoom(other, leastBudget)

	stalled.dropBatches()
	stalled.hasRoom(batchBudget)
	wantRoom(other, batchBudget)
}

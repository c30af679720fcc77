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
	newFlow := func() (*Flow, func()) {
		f := New(Config{Pipeline: new(config.Pipeline), Budget: &budget})
		f.lanes = []*lane{{open: new(sink.Batch)}}
		return f, f.joinBudget()
	}
	row := make(change.Row, rowBytes)
	wantRoom := func(f *Flow, want int) {
		t.Helper()
		open := f.lanes[0].open
		for f.hasRoom(batchBudget) {
			open.Append(sink.Record{Row: row})
		}
		if got := open.Bytes(); got < want-2*rowBytes || got > want+2*rowBytes {
			t.Fatalf("the open batch has %d MB, want %d", got>>20, want>>20)
		}
	}
	stalled, leave := newFlow()
	wantRoom(stalled, batchBudget)
	stalled.seal(stalled.lanes[0])
	other, _ := newFlow()
	wantRoom(stalled, batchBudget-flowCost)
	wantRoom(other, leastBudget)

	leave()
	stalled.hasRoom(batchBudget)
	wantRoom(other, batchBudget)
	other.seal(other.lanes[0])
	wantRoom(other, batchBudget)
}

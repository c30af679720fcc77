package lane

import (
	"testing"

	"syncer/change"
	"syncer/internal/wake"
	"syncer/sink"
)

func TestFlowsShareOneBudgetAndEachKeepsSome(t *testing.T) {
	const rowBytes = 1 << 20
	var budget Budget
	newFlow := func() (*Set, func()) {
		lanes := NewSet(new(wake.Monitor), []Target{{}})
		return lanes, lanes.Join(&budget)
	}
	row := make(change.Row, rowBytes)
	wantRoom := func(lanes *Set, want int) {
		t.Helper()
		open := lanes.All[0].Batch()
		for lanes.HasRoom(Room) {
			open.Append(sink.Record{Row: row})
		}
		if got := open.Bytes(); got < want-2*rowBytes || got > want+2*rowBytes {
			t.Fatalf("the open batch has %d MB, want %d", got>>20, want>>20)
		}
	}
	stalled, leave := newFlow()
	wantRoom(stalled, Room)
	stalled.All[0].Seal(nil, false)
	other, _ := newFlow()
	wantRoom(stalled, Room-flowCost)
	wantRoom(other, leastBudget)

	leave()
	stalled.HasRoom(Room)
	wantRoom(other, Room)
	other.All[0].Seal(nil, false)
	wantRoom(other, Room)
}

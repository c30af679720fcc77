package mysql

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"syncer/internal/testbed/mysqltest"
	"syncer/sink"
)

func TestGateHoldsBackOnlyHeavyBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, heavy := newGate(1), chunkOfItems()
		leave, _ := gate.enter(t.Context(), heavy)
		var entered bool
		go func() {
			_, err := gate.enter(t.Context(), heavy)
			entered = err == nil
		}()
		if _, err := gate.enter(t.Context(), new(sink.Batch)); err != nil {
			t.Fatal(err)
		}
		if synctest.Wait(); entered {
			t.Fatal("two heavy batches are inside a gate for one")
		}
		leave()
		if synctest.Wait(); !entered {
			t.Fatal("a heavy batch still waits at an empty gate")
		}
		ended, end := context.WithCancel(t.Context())
		end()
		if _, err := gate.enter(ended, heavy); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the wait to end with its context", err)
		}
	})
}

func TestFailedCommitLeavesTheGate(t *testing.T) {
	db := newLoadTarget(t, mysqltest.Shared(t, 0), "")
	lane, _ := mustClaim(t, db, 1)
	lane.gate = newGate(1)
	db.Exec(t, "DROP TABLE items")
	if _, err := lane.Commit(t.Context(), chunkOfItems()); err == nil {
		t.Fatal("rows were committed to a table that is gone")
	}
	if !lane.gate.slots.TryAcquire(1) {
		t.Error("the lane kept its place in the gate")
	}
}

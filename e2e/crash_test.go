package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// crashRepeatedly moves from to to under writes, with half of the kills during the copy and half after it.
func crashRepeatedly(t *testing.T, from, to shardSet, kills int, meanwhile func()) {
	seed := crashSeed(t)
	random := rand.New(rand.NewPCG(seed, 0))
	app := startApplication(t, from.load(t, 60_000, seed), 600)
	// At this rate the copy takes half a minute, far longer than its share of the kills.
	node := syncertest.NewNode(t, moveFile(t, from, to, 2000))
	crash := func(state string) {
		node.Start(t)
		if random.IntN(5) > 0 { // The others strike during start-up.
			node.AwaitState(t, "move", state)
		}
		meanwhile()
		time.Sleep(time.Duration(random.Int64N(int64(600 * time.Millisecond))))
		node.Kill()
		if state := node.Process.Wait(); state.Exited() {
			t.Fatalf("syncer had ended by itself, with %s", state)
		}
	}

	for range kills / 2 {
		crash("copying")
	}
	node.File = moveFile(t, from, to, 100_000)
	node.Start(t)
	node.AwaitState(t, "move", "streaming")
	node.Kill()
	for range kills - kills/2 - 1 {
		crash("streaming")
	}

	node.Start(t)
	app.awaitKeyChanges(t)
	app.stop(t)
	node.Wait(t, "move")
	mysqltest.WantEqual(t, to.holds(from))
}

func TestTwentyKillsLeaveEveryRowRight(t *testing.T) {
	t.Parallel()
	crashRepeatedly(t, spread(t, 1, 0), spread(t, 4, 1, 2), 20, func() {})
}

func TestKillsWhileRowsMoveBetweenSources(t *testing.T) {
	t.Parallel()
	from := spread(t, 2, 0, 1)
	tables, moves := from.tables(), 0
	// The application's writers keep to other ids than these.
	const firstID, travellers = 5_000_000_000, 20
	crashRepeatedly(t, from, spread(t, 3, 2, 2, 2), 10, func() {
		for id := range travellers {
			here, there := (id+moves)%2, (id+moves+1)%2
			arrive := func() {
				from.databases[there].Exec(t, fmt.Sprintf("INSERT INTO %s VALUES (%d, %d, 1, 0, 0, 'move %d', NOW(), NOW())",
					tables[there], firstID+id, there+2*(moves/2), moves))
			}
			leave := func() {
				from.databases[here].Exec(t, fmt.Sprintf("UPDATE %s SET status = 1 WHERE id = %d; DELETE FROM %[1]s WHERE id = %[2]d", tables[here], firstID+id))
			}
			if id%4 < 2 {
				arrive()
				leave()
			} else {
				leave()
				arrive()
			}
		}
		moves++
	})
}

func TestAKilledCopyResumesRatherThanStartsAgain(t *testing.T) {
	t.Parallel()
	from, to := spread(t, 1, 0), spread(t, 1, 1)
	from.load(t, 30_000, 1)
	node := syncertest.Start(t, moveFile(t, from, to, 2000))
	node.Await(t, "move", "some progress", func(s testbed.PipelineStatus) bool { return s.Copy.Rows > 0 })
	target := to.databases[0]
	mysqltest.Eventually(t, "the first order", func() error {
		return target.QueryRowContext(t.Context(), "SELECT id FROM orders WHERE id = 1").Scan(new(int))
	})
	node.Kill()

	// A second copy of the first order would undo this mark.
	target.Exec(t, "UPDATE orders SET address = 'marked' WHERE id = 1")
	node.File = moveFile(t, from, to, 1_000_000)
	node.Once(t).Want(t, 0)
	if got := target.Value(t, "SELECT CONCAT(COUNT(*), ' ', SUM(address = 'marked')) FROM orders"); got != "30000 1" {
		t.Errorf("orders and marked orders: %s", got)
	}
}

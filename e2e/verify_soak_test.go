//go:build soak

package e2e

import (
	"fmt"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestSoakVerifyOver1024ShardsInFlatMemory(t *testing.T) {
	const rows, strays = 200_000, 30_000
	from, to := spread(t, 1, 0), spread(t, 1024, 1, 1)
	books := from.load(t, rows, 4)
	from.databases[0].Exec(t, "ALTER TABLE orders DROP KEY by_buyer, DROP KEY by_seller") // They would be built 1,024 times.
	n := syncertest.NewPlainNode(t, moveFile(t, from, to, 0))
	n.Once(t).Want(t, 0)
	n.Start(t) // A new process, whose peak is that of the passes.
	n.Wait(t, "move")
	app := startApplication(t, books, 200)
	runPass(t, n, 0)
	app.stop(t)

	// One shard gets rows above the origin's last key, far more than it has of its own.
	to.databases[0].Exec(t, fmt.Sprintf(`INSERT INTO orders_00 SELECT (1<<62)+n, 0, 0, 0, 1, '', NOW(), NOW()
		FROM JSON_TABLE(CONCAT('[', REPEAT('0,', %d), '0]'), '$[*]' COLUMNS (n FOR ORDINALITY)) numbers`, strays-1))
	if pass := runPass(t, n, 0, "--repair"); pass.Repaired != strays {
		t.Fatalf("%d of %d were repaired", pass.Repaired, pass.Found)
	}
	mysqltest.WantEqual(t, to.holds(from))
	usage, err := testbed.UsageOf(n.PID())
	if t.Logf("peak %d MB\n%s", usage.PeakRSS>>20, n.Log()); err != nil || usage.PeakRSS > memoryLimit {
		t.Fatalf("too much memory, or %v", err)
	}
}

package e2e

import (
	"fmt"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// Only a large, unthrottled copy has loaders, prepared statements and deferred indexes.
// This one dies where they make a difference: with rows committed, and their progress not.
func TestKillBetweenTheLoadersAndTheLane(t *testing.T) {
	// The server is the test's own, since it puts a trigger in `_syncer`.
	server := mysqltest.Own(t, testbed.Options{})
	for name, sources := range map[string]int{"split": 1, "merge": 2} {
		t.Run(name, func(t *testing.T) {
			killAheadOfProgress(t, spread(t, sources, 0), shardSet{[]*mysqltest.DB{mysqltest.AbsentDB(t, server)}, 3 - sources})
		})
	}
}

func killAheadOfProgress(t *testing.T, from, to shardSet) {
	const rows, stallAfter = 30_000, 8_000
	source, target, shard := from.databases[0], to.databases[0], to.tables()[0]
	books := from.load(t, rows, crashSeed(t))
	for _, table := range from.tables() {
		source.Exec(t, "ANALYZE TABLE "+table.String()) // The estimate decides whether indexes wait.
	}
	app := startApplication(t, books, 300)
	node := syncertest.Start(t, moveFile(t, from, to, 10))
	node.Await(t, "move", "some progress", func(s testbed.PipelineStatus) bool { return s.Copy.Rows > 0 })
	node.Kill()

	// The lane's transaction that saves progress past stallAfter waits for a lock of ours.
	const progress = "JSON_EXTRACT(CONVERT(%s USING utf8mb4), '$.rows')"
	stall := beginWith(t, target, "DO GET_LOCK('stall', 0)")
	target.Exec(t, fmt.Sprintf("CREATE TRIGGER _syncer.stall BEFORE UPDATE ON _syncer.notes FOR EACH ROW"+
		" IF NEW.name LIKE 'copy-%%' AND "+progress+" > %d THEN DO GET_LOCK('stall', 600); END IF", "NEW.record", stallAfter))
	node.File = moveFile(t, from, to, 10_000_000)
	node.Start(t)
	mysqltest.Eventually(t, "the lane to stall", func() error {
		return target.QueryRowContext(t.Context(), "SELECT id FROM information_schema.processlist WHERE state = 'User lock'").Scan(new(int))
	})
	const indexes = "SELECT COUNT(DISTINCT table_name, index_name) FROM information_schema.statistics WHERE table_schema = DATABASE() AND non_unique"
	wantValue(t, target, indexes, "0")
	wantValue(t, target, "SELECT COUNT(DISTINCT owner_thread_id) > 1 FROM performance_schema.prepared_statements_instances"+
		" WHERE count_execute > 0 AND sql_text LIKE CONCAT('INSERT INTO `', DATABASE(), '`%')", "1")
	node.Kill()
	saved := target.Value(t, fmt.Sprintf("SELECT "+progress+" FROM _syncer.notes WHERE db = DATABASE() AND name LIKE 'copy-%%'", "record"))
	wantValue(t, target, fmt.Sprintf("SELECT COUNT(*) * %d > %s + 2000 FROM %s", to.shards, saved, shard), "1")

	// Rows that the target has ahead of its progress change before they are copied again.
	for _, table := range from.tables() {
		source.Exec(t, fmt.Sprintf("UPDATE %s SET address = 'changed' WHERE id %% 101 = 0", table),
			fmt.Sprintf("DELETE FROM %s WHERE id %% 103 = 0", table))
	}
	if _, err := stall.ExecContext(t.Context(), "DO RELEASE_LOCK('stall')"); err != nil {
		t.Fatal(err)
	}
	target.Exec(t, "DROP TRIGGER _syncer.stall")
	node.Start(t)
	node.AwaitState(t, "move", "streaming")
	app.awaitKeyChanges(t)
	app.stop(t)
	node.Wait(t, "move")
	mysqltest.WantEqual(t, to.holds(from))
	wantValue(t, target, indexes, fmt.Sprint(2*to.shards))
}

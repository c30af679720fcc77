package e2e

import (
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestFinishNeedsOnlyTheSideThatTakesWrites(t *testing.T) {
	from, to := spread(t, 1, 0), spread(t, 4, 1, 1)
	proxy := mysqltest.Proxy(t, mysqltest.Shared(t, 0))
	from.databases[0].DSN = proxy.DSN(from.databases[0].Name)
	c := newCrossing(t, from, to, eagerly).start(t)
	c.node.Run(t, "arm", "move").Want(t, 0)
	c.switchTo(t, newSide)
	proxy.Refuse()

	for range 2 {
		wantMentions(t, c.node.Run(t, "finish", "move", "--yes").Want(t, 0).Stdout, "new takes writes for good", "does not answer: store old")
	}
	if c.triggers(t, newSide) > 0 {
		t.Error("the side that takes writes still has triggers")
	}
	c.node.Run(t, "disarm", "move").Want(t, 3)
	if tries := strings.Count(c.node.Run(t, "audit").Want(t, 0).Stdout, "disarm"); tries != 1 {
		t.Errorf("an order that a store has failed is in the audit record %d times", tries)
	}
	c.node.Stop(t)
	c.node = syncertest.Start(t, c.file)
	awaitCrossing(t, c.node, "an empty directory to learn of the end", func(s crossingStatus) bool { return s.State == "finished" && s.WritesTo == "new" })

	proxy.Restore()
	c.wantOpen(t, newSide)
	c.node.Run(t, "disarm", "move").Want(t, 0)
	if c.triggers(t, oldSide) > 0 {
		t.Error("the side that has come back still has triggers")
	}
}

func TestSwitchRaisesTheCountersOfCopiesAndOfShardsWithOffsets(t *testing.T) {
	server := mysqltest.Own(t, testbed.Options{Flags: []string{"--auto-increment-increment=2"}})
	old := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	shards := []*mysqltest.DB{mysqltest.AbsentDB(t, server), mysqltest.AbsentDB(t, server), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))}
	for _, table := range []string{"few", "many", "copied"} {
		old.Exec(t, "CREATE TABLE "+table+" (id INT AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL)",
			"INSERT INTO "+table+" VALUES (1, 0), (2, 1), (1000, 1)", "DELETE FROM "+table+" WHERE id = 1000")
	}
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new:
    mysql: [%q, %q, %q]
    layout:
      few: {key: k, route: mod, shards: 2, placement: round_robin}
      many: {key: k, route: mod}
      copied: {route: broadcast}
pipelines:
  move:
    from: old
    to: new
    tables: [few, many, copied]
    cutover: {steady_for: 0s, clean_verifies: 0, max_pause: 30s, globally_unique: {few: [id], many: [id]}}`,
		old.DSN, shards[0].DSN, shards[1].DSN, shards[2].DSN))
	node.Wait(t, "move")
	node.Run(t, "switch", "move", "--to", "new").Want(t, 0)

	for i, want := range []string{"copied,few", "copied,few", "copied"} {
		const raised = "SELECT /*+ SET_VAR(information_schema_stats_expiry=0) */ GROUP_CONCAT(table_name ORDER BY table_name)" +
			" FROM information_schema.tables WHERE table_schema = DATABASE() AND auto_increment > 1000"
		if got := shards[i].Value(t, raised); got != want {
			t.Errorf("database %d goes on above the last id in %q, want %q", i, got, want)
		}
	}
}

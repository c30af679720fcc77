package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func switchBackAndForth(t *testing.T, c *crossing, switches int) {
	c.openShop(t)
	var pauses []float64
	for i := 1; i <= switches; i++ {
		pauses = append(pauses, c.switchTo(t, i%2).Pause)
	}
	c.wantOpen(t, switches%2)
	c.wantEverything(t)
	if status := awaitCrossing(t, c.node, "a status", func(crossingStatus) bool { return true }); status.Cutover.Strays > 0 {
		t.Errorf("%d writes were taken for strays", status.Cutover.Strays)
	}
	slices.Sort(pauses)
	t.Logf("%d switches, %d writes; pause: median %.3f s, longest %.3f s",
		switches, c.shop.Written(oldSide)+c.shop.Written(newSide), pauses[switches/2], pauses[switches-1])
}

func TestSwitchesLoseAndRepeatNothing(t *testing.T) {
	switchBackAndForth(t, startCrossing(t, eagerly), 10)
}

func TestSwitchBetweenShardedStoresEndsQuiet(t *testing.T) {
	c := newCrossing(t, spread(t, 2, 0, 1), spread(t, 16, 0, 1), eagerly).start(t)
	switchBackAndForth(t, c, 3)
	var before string
	mysqltest.Eventually(t, "both servers to go quiet", func() error {
		time.Sleep(1500 * time.Millisecond) // Longer than an idle lane takes to save its position.
		now := c.sides[oldSide].databases[0].Value(t, "SELECT @@gtid_executed") + c.sides[oldSide].databases[1].Value(t, "SELECT @@gtid_executed")
		if was := before; was != now {
			before = now
			return fmt.Errorf("%s, then %s", was, now)
		}
		return nil
	})
}

func TestSwitchWaitsForOpenTransactionsAndStopsOldSnapshots(t *testing.T) {
	c := startCrossing(t, eagerly)
	c.node.Run(t, "arm", "move").Want(t, 0)
	old, table := c.sides[oldSide].databases[0], c.sides[oldSide].tables()[0]
	writer, reader := beginWith(t, old, insertOrder(table, 1000)), beginWith(t, old, "SELECT COUNT(*) FROM orders")
	switching := c.node.Command(t.Context(), "switch", "move", "--to", "new")
	if err := switching.Start(); err != nil {
		t.Fatal(err)
	}
	awaitCrossing(t, c.node, "the switch to begin", func(s crossingStatus) bool { return s.State == "switching" })
	if _, err := writer.ExecContext(t.Context(), insertOrder(table, 1001)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(writer.Commit(), switching.Wait()); err != nil {
		t.Fatal(err)
	}
	if got := c.sides[newSide].databases[0].Value(t, "SELECT COUNT(*) FROM orders_00 JOIN orders_01 b WHERE orders_00.id = 1000 AND b.id = 1001"); got != "1" {
		t.Error("the new side opened without the open transaction's rows")
	}
	if _, err := reader.ExecContext(t.Context(), "DELETE FROM orders WHERE id = 1"); !isFenceError(err) {
		t.Errorf("a transaction with an older snapshot got %v", err)
	}
	if reply := c.trySwitch(t, newSide, 0); reply.Outcome != "unchanged" {
		t.Errorf("a repeated switch: %+v", reply)
	}
	awaitCrossing(t, c.node, "the refusal to be counted", func(s crossingStatus) bool { return s.Cutover.Refused != nil && *s.Cutover.Refused == 1 })
}

func beginWith(t *testing.T, db *mysqltest.DB, statement string) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), nil)
	if err == nil {
		t.Cleanup(func() { _ = tx.Rollback() })
		_, err = tx.ExecContext(t.Context(), statement)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tx
}

func TestWhateverBlocksArmingOrClosingIsNamed(t *testing.T) {
	c := startCrossing(t, "cutover: {steady_for: 0s, clean_verifies: 0, max_pause: 1s}")
	old, table := c.sides[oldSide].databases[0], c.sides[oldSide].tables()[0]
	block := func(statement string) (*sql.Tx, string) {
		tx := beginWith(t, old, statement)
		var id string
		if err := tx.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&id); err != nil {
			t.Fatal(err)
		}
		return tx, "connection " + id + " (root"
	}
	tx, who := block("SELECT COUNT(*) FROM orders")
	wantMentions(t, c.node.Run(t, "arm", "move").Want(t, 1).Stderr, "table orders", who)
	_ = tx.Rollback()
	c.node.Run(t, "arm", "move").Want(t, 0)

	tx, who = block(insertOrder(table, 1000))
	reply := c.trySwitch(t, newSide, 1, "--skip-gate", "writers")
	wantMentions(t, reply.Outcome+reply.Error, "aborted", who)
	c.wantOpen(t, oldSide) // The abort has not waited for the transaction, and has left nothing waiting.
	mysqltest.Eventually(t, "the gate to see the transaction", func() error {
		if result := c.node.Run(t, "switch", "move", "--to", "new", "--dry-run"); !strings.Contains(result.Stdout, who) {
			return errors.New(result.String())
		}
		return nil
	})
	if err := tx.Commit(); err != nil {
		t.Fatal(err)
	}
	c.wantOpen(t, oldSide)
	c.wantLevel(t)
}

func TestGatesRefuseWithReasonsAndDryRunChangesNothing(t *testing.T) {
	c := newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), "cutover: {steady_for: 1h, max_pause: 30s}")
	c.run(t, oldSide, "ALTER TABLE orders MODIFY id BIGINT AUTO_INCREMENT, ADD UNIQUE by_time (created_at), ADD UNIQUE by_both (user_id, id)",
		"CREATE TABLE parcels (id BIGINT PRIMARY KEY, FOREIGN KEY (id) REFERENCES orders (id))",
		"CREATE TRIGGER stamp BEFORE UPDATE ON orders FOR EACH ROW SET NEW.status = 9",
		"CREATE TRIGGER polite BEFORE INSERT ON orders FOR EACH ROW IF @syncer_lane IS NULL THEN SET NEW.status = 1; END IF")
	c.start(t)
	failing := []string{"steady", "verified", "triggers", "foreign-keys", "unique-keys"}
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		if reply := c.trySwitch(t, newSide, 1, flags...); reply.Outcome != "refused" || !slices.Equal(reply.failed(), failing) {
			t.Fatalf("%v: %+v", flags, reply)
		}
	}
	shown := c.node.Run(t, "switch", "move", "--to", "new", "--dry-run").Want(t, 1).Stdout
	wantMentions(t, shown, "trigger stamp would", "column id is AUTO_INCREMENT", "unique key by_time", "parcels has a foreign key", "passed  servers")
	if strings.Contains(shown, "by_both") {
		t.Errorf("a unique key with the shard key is held against the switch:\n%s", shown)
	}
	c.node.Run(t, "switch", "move", "--to", "new", "--skip-gate", "streaming").Want(t, 2)
	c.node.Run(t, "switch", "move", "--to", "nwe").Want(t, 2)
	skip := "--skip-gate=steady,triggers,foreign-keys,unique-keys"
	for range 2 {
		c.node.Run(t, "verify", "move").Want(t, 0)
	}
	if reply := c.trySwitch(t, newSide, 0, "--dry-run", skip); reply.Outcome != "ready" || c.triggers(t, oldSide) != 2 || c.triggers(t, newSide) != 0 {
		t.Fatalf("the dry run has armed, or: %+v", reply)
	}
	c.switchTo(t, newSide, skip)
	wantMentions(t, c.node.Run(t, "audit").Want(t, 0).Stdout, "to new, skipping steady")
	c.switchTo(t, oldSide) // No gate of the way out holds up the way back.
}

func TestSwitchNeedsAWayBack(t *testing.T) {
	from, to := spread(t, 1, 0), spread(t, 1, 1)
	from.load(t, 10, 1)
	source := from.databases[0]
	source.Exec(t, "CREATE USER reader", "GRANT REPLICATION SLAVE, REPLICATION CLIENT, PROCESS ON *.* TO reader", "GRANT SELECT ON "+source.Name+".* TO reader")
	defer source.Exec(t, "DROP USER reader")
	c := &crossing{file: syncertest.File(t, "stores:\n  old: {mysql: [%q]}\n  new: %s\npipelines:\n  move: {from: old, to: new, tables: [{name: orders, columns: [id, user_id]}], %s}\n",
		strings.Replace(source.DSN, "root", "reader", 1), to.store(), eagerly)}
	wantMentions(t, syncertest.Run(t, "check", c.file).Want(t, 0).Stdout, "to be switched", "log_bin_trust_function_creators")
	if reply := c.start(t).trySwitch(t, newSide, 1); !slices.Equal(reply.failed(), []string{"transforms", "servers"}) {
		t.Errorf("%+v", reply)
	}
	wantMentions(t, c.node.Run(t, "arm", "move").Want(t, 1).Stderr, "leaves columns out", "GRANT", "XA_RECOVER_ADMIN")
}

func TestReverseUndoesRenamesAndFeedsOtherPipelines(t *testing.T) {
	from, to, copies := spread(t, 1, 0), spread(t, 2, 1), spread(t, 1, 1)
	from.load(t, 50, 1)
	c := &crossing{sides: [2]shardSet{from, to}, file: syncertest.File(t, `
stores: {old: %s, new: %s, copies: %s}
pipelines:
  move:
    {from: old, to: new, %s, tables: [{name: orders, rename: {address: street},
      columns: [address, id, user_id, seller_id, status, amount, created_at, updated_at]}]}
  fan: {from: new, to: copies, tables: [orders]}
`, from.store(), to.store(), copies.store(), eagerly)}
	c.start(t).switchTo(t, newSide)
	c.run(t, newSide, "UPDATE orders_00 SET street = 'moved'", "DELETE FROM orders_01 LIMIT 3")
	c.node.Run(t, "verify", "move").Want(t, 0)
	if got, want := from.databases[0].Value(t, "SELECT COUNT(*) FROM orders WHERE address = 'moved'"), to.databases[0].Value(t, "SELECT COUNT(*) FROM orders_00"); got != want {
		t.Errorf("%s rows came back changed, of %s", got, want)
	}
	c.switchTo(t, oldSide)
	c.run(t, oldSide, "UPDATE orders SET address = 'back' WHERE id < 9")
	c.node.Wait(t, "fan")
	mysqltest.WantEqual(t, copies.holds(to))
	wantMentions(t, c.node.Run(t, "switch", "fan", "--to", "copies", "--dry-run").Want(t, 1).Stdout, "failed  upstream")
}

func TestGrowthMovesOnlyTheShardsWhosePlaceDiffers(t *testing.T) {
	from := spread(t, 4, 0)
	to := shardSet{shards: 4, databases: []*mysqltest.DB{from.databases[0], spread(t, 1, 1).databases[0]}}
	c := newCrossing(t, from, to, eagerly)
	syncertest.Run(t, "check", c.file).Want(t, 0)
	c.start(t).openShop(t)
	if got := to.databases[1].Value(t, "SELECT GROUP_CONCAT(table_name ORDER BY 1) FROM information_schema.tables WHERE table_schema = DATABASE()"); got != "orders_02,orders_03" {
		t.Errorf("the new database has %s", got)
	}
	for _, side := range []int{newSide, oldSide, newSide} {
		c.switchTo(t, side)
		for i, table := range c.sides[1-side].tables() {
			if fenced := isFenced(t, table); fenced != (i >= 2) {
				t.Errorf("while %s takes writes, %s is fenced: %t", sideNames[side], table, fenced)
			}
		}
	}
	c.node.Run(t, "verify", "move").Want(t, 0)
	c.wantEverything(t)
}

func TestSwitchWaitsForXAThatOutlivedARestart(t *testing.T) {
	server := mysqltest.Own(t, testbed.Options{})
	from := shardSet{shards: 1, databases: []*mysqltest.DB{mysqltest.AbsentDB(t, server)}}
	c := newCrossing(t, from, spread(t, 2, 1), "cutover: {steady_for: 0s, clean_verifies: 0, max_pause: 2s}").start(t)
	c.node.Run(t, "arm", "move").Want(t, 0)
	c.run(t, oldSide, "XA START 'late'", insertOrder(from.tables()[0], 1000), "XA END 'late'", "XA PREPARE 'late'")
	restartServer(t, server)
	c.node.Wait(t, "move")
	if reply := c.trySwitch(t, newSide, 1, "--skip-gate", "writers"); reply.Outcome != "aborted" {
		t.Fatalf("%+v", reply)
	}
	c.run(t, oldSide, "XA COMMIT 'late'")
	c.wantOpen(t, oldSide)
	c.wantLevel(t)
}

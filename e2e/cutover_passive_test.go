package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestDualWritesAreAdmittedOnThePassiveSideAndMended(t *testing.T) {
	c := startCrossing(t, "dual_write: true, "+eagerly)
	const dual = "SET @syncer_dual_write = 1"
	c.run(t, newSide, dual, "UPDATE orders_00 SET address = 'before arming' LIMIT 1")
	c.wantLevel(t)
	for i, side := range []int{oldSide, newSide} {
		if side == oldSide {
			c.node.Run(t, "arm", "move").Want(t, 0)
		} else {
			c.switchTo(t, side)
		}
		c.wantOpen(t, side)
		active, passive := c.sides[side].tables()[0], c.sides[1-side].tables()[0]
		if _, err := c.sides[side].databases[0].ExecContext(t.Context(), dual+"; DELETE FROM "+active.String()); !isFenceError(err) {
			t.Errorf("a dual write to the side that takes writes got %v", err)
		}
		c.sides[side].databases[0].SetMaxIdleConns(0) // That session must not be used again.
		c.run(t, 1-side, dual, "UPDATE "+passive.String()+" SET address = 'late and stale' LIMIT 2", insertOrder(passive, 4000+4*i))
		c.wantLevel(t)
	}
	if got := c.sides[newSide].databases[0].Value(t, "SELECT COUNT(*) FROM orders_00 WHERE id >= 4000 OR address = 'late and stale'"); got != "0" {
		t.Errorf("%s dual writes have become the truth", got)
	}
	if s := awaitCrossing(t, c.node, "a status", func(crossingStatus) bool { return true }).Cutover; s.DualWrites < 7 || s.Strays > 1 {
		t.Errorf("%+v", s)
	}
}

func TestStrayWritesAreRepairedKeptAndShown(t *testing.T) {
	c := startCrossing(t, eagerly)
	c.switchTo(t, newSide)
	c.node.Run(t, "disarm", "move").Want(t, 0)
	if c.triggers(t, oldSide)+c.triggers(t, newSide) > 0 {
		t.Error("triggers are left")
	}
	c.node.Kill()
	c.run(t, oldSide, "UPDATE orders SET address = 'stray street' WHERE id = 7", "DELETE FROM orders WHERE id = 8", insertOrder(c.sides[oldSide].tables()[0], 5000))
	c.node.Start(t)
	c.wantLevel(t)
	if got := c.sides[oldSide].databases[0].Value(t, "SELECT COUNT(*) FROM orders WHERE address NOT IN ('stray street', 'by hand')"); got != "200" {
		t.Errorf("%s orders are as they were", got)
	}
	wantMentions(t, c.node.Run(t, "status", "move").Want(t, 0).Stdout, "new → old", "Stray writes on the passive side: 3 rows", "id=5000")
	wantMentions(t, syncertest.Run(t, "kept", c.file, "move").Want(t, 0).Stdout, "stray street", "by hand")
}

func TestSchemaChangesFlowBackAndKeepTheFence(t *testing.T) {
	c := startCrossing(t, eagerly)
	c.switchTo(t, newSide)
	shards := c.sides[newSide].tables()
	for _, shard := range shards[1:] {
		c.run(t, newSide, "ALTER TABLE "+shard.String()+" ADD note INT")
	}
	// As an online schema change does it, which leaves the triggers with the old table.
	c.run(t, newSide, "CREATE TABLE _orders_00_gho LIKE orders_00", "ALTER TABLE _orders_00_gho ADD note INT",
		"INSERT INTO _orders_00_gho SELECT *, NULL FROM orders_00", "RENAME TABLE orders_00 TO _orders_00_del, _orders_00_gho TO orders_00",
		"UPDATE orders_00 SET note = id")
	c.wantLevel(t)
	mysqltest.Eventually(t, "the new table to be fenced", func() error {
		if got := c.sides[newSide].databases[0].Value(t, "SELECT COUNT(*) FROM information_schema.triggers"+
			" WHERE trigger_schema = DATABASE() AND event_object_table = 'orders_00'"); got != "3" {
			return errors.New(got + " triggers")
		}
		return nil
	})
	c.switchTo(t, oldSide)
	c.wantOpen(t, oldSide)
	c.run(t, oldSide, "ALTER TABLE orders ADD more INT DEFAULT 4", "UPDATE orders SET note = 1, more = 2 WHERE id < 50")
	c.wantLevel(t)

	c.run(t, newSide, "TRUNCATE orders_01")
	wantMentions(t, c.node.AwaitState(t, "move", "stopped").Error, "TRUNCATE", "takes no writes")
	c.trySwitch(t, newSide, 1)
	c.node.Run(t, "ddl", "move", "apply").Want(t, 0)
	c.wantLevel(t)
}

func TestApplicationsAreToldAndFinishEndsIt(t *testing.T) {
	var calls atomic.Int64
	var heard atomic.Value
	centre := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); calls.Add(1) > 2 {
			heard.Store(string(body))
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer centre.Close()
	told := filepath.Join(t.TempDir(), "told")
	c := startCrossing(t, fmt.Sprintf(`cutover: {steady_for: 0s, clean_verifies: 0, max_pause: 30s, hooks: [{url: "%s/secret"}, {command: [tee, %q]}]}`, centre.URL, told))
	c.node.Run(t, "finish", "move", "--yes").Want(t, 1)

	poll := func(query string) string {
		body, err := httpGet(t.Context(), c.node.URL()+"/v1/pipelines/move/writer"+query)
		return fmt.Sprint(string(body), err)
	}
	wantMentions(t, poll("?after=0&timeout_seconds=0.01"), `"writes_to":"old","switch":0`)
	wantMentions(t, poll("?after=x"), "400")
	polled := make(chan string, 1)
	go func() { polled <- poll("?after=0&timeout_seconds=600") }()
	c.switchTo(t, newSide)
	wantMentions(t, <-polled, `"writes_to":"new"`)
	mysqltest.Eventually(t, "both hooks to be told", func() error {
		if text, _ := os.ReadFile(told); !strings.Contains(string(text), `"writes_to":"new"`) || heard.Load() != string(text) {
			return fmt.Errorf("the command has %s and the URL %v", text, heard.Load())
		}
		return nil
	})
	if strings.Contains(c.node.Log(), "secret") {
		t.Error("the hook's URL is in the log")
	}

	wantMentions(t, c.node.Run(t, "finish", "move").Want(t, 1).Stderr, "under 7 days", "not confirmed")
	wantMentions(t, c.node.Run(t, "finish", "move", "--yes").Want(t, 0).Stdout, "final backup")
	c.wantOpen(t, newSide)
	if c.triggers(t, newSide) > 0 {
		t.Error("the side that takes writes still has triggers")
	}
	c.node.Run(t, "switch", "move", "--to", "old").Want(t, 1)
	wantMentions(t, c.node.Run(t, "recopy", "move").Want(t, 1).Stderr, "is finished")
	c.node.Stop(t)
	c.node = syncertest.Start(t, c.file)
	c.node.AwaitState(t, "move", "finished")
	c.node.Run(t, "disarm", "move").Want(t, 0)
	if c.triggers(t, oldSide) > 0 {
		t.Error("the retired side still has triggers")
	}
}

func TestSwitchGivesNoIDOutTwice(t *testing.T) {
	c := newCrossing(t, spread(t, 1, 0), spread(t, 1, 1), eagerly)
	c.run(t, oldSide, "ALTER TABLE orders MODIFY id BIGINT NOT NULL AUTO_INCREMENT")
	c.start(t)
	for i, side := range []int{newSide, oldSide} {
		left, last := c.sides[1-side].tables()[0], 1000*(i+1)
		c.run(t, 1-side, "BEGIN", insertOrder(left, last), "ROLLBACK")
		c.switchTo(t, side)
		c.run(t, side, insertOrder(c.sides[side].tables()[0], 0))
		c.wantLevel(t)
		if got := c.sides[side].databases[0].Value(t, "SELECT MAX(id) FROM orders"); got != fmt.Sprint(last+1) {
			t.Errorf("store %s went on with id %s after %d", sideNames[side], got, last)
		}
	}
}

func TestDualWritesWhileArmingAreNoStrays(t *testing.T) {
	c := startCrossing(t, "dual_write: true, "+eagerly)
	reader, err := c.sides[newSide].databases[0].BeginTx(t.Context(), nil)
	if err == nil {
		_, err = reader.ExecContext(t.Context(), "SELECT COUNT(*) FROM orders_00")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Rollback() }()
	c.node.Run(t, "arm", "move").Want(t, 1)
	c.run(t, newSide, "SET @syncer_dual_write = 1", "UPDATE orders_01 SET address = 'no trigger yet' LIMIT 1")
	c.wantLevel(t)
	if s := awaitCrossing(t, c.node, "a status", func(crossingStatus) bool { return true }).Cutover; s.DualWrites != 1 || s.Strays != 0 {
		t.Errorf("%+v", s)
	}
}

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// The two stores of a crossing, and their names.
const oldSide, newSide = 0, 1

var sideNames = [2]string{"old", "new"}

// eagerly lets a switch go ahead at once, and outlast a loaded machine.
const eagerly = "cutover: {steady_for: 0s, clean_verifies: 0, max_pause: 30s}"

// A crossing is the pipeline "move" between two stores of orders, and a shop that writes to either.
type crossing struct {
	sides [2]shardSet
	file  string
	node  *syncertest.Node
	shop  *orders.Shop
}

// newCrossing loads the old store. Settings are those of the pipeline, besides its ends and tables.
func newCrossing(t *testing.T, from, to shardSet, settings string) *crossing {
	from.load(t, 200, 1)
	return &crossing{sides: [2]shardSet{from, to}, file: syncertest.File(t,
		"stores:\n  old: %s\n  new: %s\npipelines:\n  move: {from: old, to: new, tables: [orders], %s}\n", from.store(), to.store(), settings)}
}

// startCrossing returns once one table has been copied to four, on another server.
func startCrossing(t *testing.T, settings string) *crossing {
	return newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), settings).start(t)
}

func (c *crossing) start(t *testing.T, flags ...string) *crossing {
	c.node = syncertest.Start(t, c.file, flags...)
	c.node.Wait(t, "move")
	return c
}

// openShop arms the pipeline first: until then nothing would keep the shop from the new store.
func (c *crossing) openShop(t *testing.T) {
	c.node.Run(t, "arm", "move").Want(t, 0)
	c.openShopAt(t, oldSide, 5*time.Millisecond)
}

// openShopAt returns once the side has taken writes. The clerks rest for pace between two.
func (c *crossing) openShopAt(t *testing.T, side int, pace time.Duration) {
	shop, err := orders.OpenShop(t.Context(), [2]orders.Store{c.sides[0].tables(), c.sides[1].tables()}, pace, 20*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shop.Stop() })
	c.shop = shop
	c.awaitSales(t, side)
}

func (c *crossing) awaitSales(t *testing.T, side int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	if err := c.shop.Await(ctx, side, 20); err != nil {
		t.Fatal(err)
	}
}

type switchJSON struct {
	Outcome, Error string
	Pause          float64 `json:"pause_seconds"`
	Gates          []struct{ Name, Verdict, Reason string }
}

func (s switchJSON) failed() (names []string) {
	for _, gate := range s.Gates {
		if gate.Verdict == "failed" {
			names = append(names, gate.Name)
		}
	}
	return names
}

func (c *crossing) trySwitch(t *testing.T, side, code int, flags ...string) switchJSON {
	t.Helper()
	return verbJSON[switchJSON](t, c.node, code, append([]string{"switch", "move", "--to", sideNames[side]}, flags...)...)
}

func (c *crossing) switchTo(t *testing.T, side int, flags ...string) switchJSON {
	t.Helper()
	reply := c.trySwitch(t, side, 0, flags...)
	if reply.Outcome != "switched" {
		t.Fatalf("switch to %s: %+v", sideNames[side], reply)
	}
	if c.shop != nil {
		c.awaitSales(t, side)
	}
	return reply
}

type crossingStatus struct {
	State, Direction, Error string
	WritesTo                string `json:"writes_to"`
	Cutover                 struct {
		Armed      bool
		Error      string
		Refused    *int `json:"refused_writes"`
		DualWrites int  `json:"dual_writes"`
		Strays     int  `json:"stray_writes"`
	}
}

func awaitCrossing(t *testing.T, n *syncertest.Node, what string, accept func(crossingStatus) bool) (status crossingStatus) {
	t.Helper()
	mysqltest.Eventually(t, what, func() (err error) {
		if status, err = getJSON[crossingStatus](t.Context(), n.URL()+"/v1/pipelines/move"); err == nil && !accept(status) {
			err = fmt.Errorf("%+v", status)
		}
		return err
	})
	return status
}

// writer returns the side that takes writes, once changes flow from it, and proves that it alone does.
func (c *crossing) writer(t *testing.T) int {
	t.Helper()
	status := awaitCrossing(t, c.node, "changes to flow", func(s crossingStatus) bool { return s.State == "streaming" })
	side := slices.Index(sideNames[:], status.WritesTo)
	c.wantOpen(t, side)
	return side
}

func (c *crossing) wantOpen(t *testing.T, side int) {
	t.Helper()
	for i, set := range c.sides {
		for _, table := range set.tables() {
			if fenced := isFenced(t, table); fenced == (i == side) {
				t.Fatalf("%s is to take writes, and %s is fenced: %t", sideNames[side], table, fenced)
			}
		}
	}
}

func isFenceError(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && refusal.Number == orders.ErrFenced && string(refusal.SQLState[:]) == "45000"
}

func insertOrder(table testbed.Table, id int) string {
	return fmt.Sprintf("INSERT INTO %s (id, user_id, seller_id, status, amount, address, created_at, updated_at)"+
		" VALUES (%d, %[2]d, 1, 0, 0, 'by hand', NOW(), NOW())", table, id)
}

// isFenced tries a write as root, and takes it back.
func isFenced(t *testing.T, table testbed.Table) bool {
	t.Helper()
	tx, err := table.Server.Admin().BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback() }()
	if _, err = tx.ExecContext(t.Context(), insertOrder(table, -1)); err != nil && !isFenceError(err) {
		t.Fatal(err)
	}
	return err != nil
}

// wantEverything closes the shop, and finds all that it was promised, once, on both sides.
func (c *crossing) wantEverything(t *testing.T) {
	t.Helper()
	if err := c.shop.Stop(); err != nil {
		t.Fatal(err)
	}
	c.wantLevel(t)
	for side, name := range sideNames {
		if err := c.shop.Audit(t.Context(), side); err != nil {
			t.Errorf("store %s: %v", name, err)
		}
	}
}

func (c *crossing) wantLevel(t *testing.T) {
	t.Helper()
	c.node.Wait(t, "move")
	mysqltest.WantEqual(t, c.sides[newSide].holds(c.sides[oldSide]))
}

// run runs statements as root in one session on the server of a side's first database.
func (c *crossing) run(t *testing.T, side int, statements ...string) {
	t.Helper()
	c.sides[side].databases[0].Exec(t, statements...)
}

func (c *crossing) triggers(t *testing.T, side int) (count int) {
	for _, db := range c.sides[side].databases {
		var n int
		if _, err := fmt.Sscan(db.Value(t, "SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = DATABASE()"), &n); err != nil {
			t.Fatal(err)
		}
		count += n
	}
	return count
}

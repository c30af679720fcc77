package manual

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// stock puts back the defaults of MySQL that other tests' servers do without.
var stock = testbed.Options{Flags: []string{"--gtid-mode=OFF", "--enforce-gtid-consistency=OFF", "--binlog-row-metadata=MINIMAL", "--max-connections=151"}}

// A shop is the reader's three servers, and the application that writes to them.
type shop struct {
	t       *testing.T
	servers [3]*testbed.MySQL // old, shard0 and shard1
	orders  int               // that the application has placed
}

const shards = 16 // as `syncer init` chooses for two databases

func openShop(t *testing.T) *shop {
	s := &shop{t: t}
	var starts errgroup.Group
	for i := range s.servers {
		starts.Go(func() (err error) {
			if s.servers[i], err = testbed.StartMySQL(t.Context(), stock); err == nil {
				t.Cleanup(s.servers[i].Stop)
			}
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}
	// A twentieth of its orders will do.
	runSQL(t, s.servers[0], strings.Replace(readFile(t, repository, "deploy/compose/shop.sql"), "i < 100000", "i < 5000", 1))
	return s
}

func (s *shop) old(table string) testbed.Table {
	return testbed.Table{Server: s.servers[0], Database: "shop", Name: table}
}

func (s *shop) shard(n int) testbed.Table {
	database := 2 * n / shards
	return testbed.Table{Server: s.servers[1+database], Database: fmt.Sprint("shop_", database), Name: fmt.Sprintf("orders_%04d", n)}
}

// order has one buyer place an order, change it and lose the oldest, on the side that lets them.
// It returns that side's name and, as the mysql client would print it, old's refusal.
func (s *shop) order() (side, refusal string) {
	s.t.Helper()
	s.orders++
	id, buyer := 1_000_000+s.orders, s.orders*7
	for _, try := range []struct {
		side  string
		table testbed.Table
	}{{"old", s.old("orders")}, {"new", s.shard(buyer % shards)}} {
		_, err := try.table.Server.Admin().ExecContext(s.t.Context(), fmt.Sprintf(`
			INSERT INTO %[1]s (id, user_id, seller_id, region_id, status, amount, created_at) VALUES (%[2]d, %[3]d, 1, 1, 'created', 9.90, NOW());
			UPDATE %[1]s SET status = 'paid' WHERE id = %[2]d;
			DELETE FROM %[1]s WHERE user_id = %[3]d ORDER BY id LIMIT 1`, try.table, id, buyer))
		if err == nil {
			return try.side, refusal
		}
		fence, ok := errors.AsType[*mysql.MySQLError](err)
		if !ok || fence.Number != 50001 {
			s.t.Fatalf("order on %s: %v", try.side, err)
		}
		refusal = fmt.Sprintf("ERROR %d (%s): %s\n", fence.Number, fence.SQLState[:], fence.Message)
	}
	s.t.Fatal("neither side takes writes")
	return "", ""
}

// settle requires that writes go to that side, and that all rows are on both.
func (s *shop) settle(sh *shell, side string) {
	s.t.Helper()
	if took, _ := s.order(); took != side {
		s.t.Fatalf("%s takes writes, and not %s", took, side)
	}
	sh.run("syncer wait reshard")
	orders := testbed.Comparison{Sources: []testbed.Table{s.old("orders")}, Place: testbed.Mod("user_id", shards)}
	for n := range shards {
		orders.Shards = append(orders.Shards, s.shard(n))
	}
	regions := testbed.Comparison{Sources: []testbed.Table{s.old("regions")}, Shards: []testbed.Table{s.shard(0), s.shard(shards - 1)}}
	regions.Shards[0].Name, regions.Shards[1].Name = "regions", "regions"
	mysqltest.WantEqual(s.t, orders)
	mysqltest.WantEqual(s.t, regions)
}

// Only the addresses and the waiting differ from what a reader does. syncer has just the documented account.
func TestRunbookOnStockServers(t *testing.T) {
	t.Parallel()
	const runbook = "docs/runbook.md#"
	manual, shop, sh := read(t), openShop(t), newShell(t)
	for i, host := range []string{"old", "shard0", "shard1"} {
		sh.alias(host+":3306", shop.servers[i].Addr())
	}
	sh.change("sleep 60", "sleep 0.2")
	prepare := manual.next(runbook+"Prepare the servers", "sql")
	for _, server := range shop.servers {
		runSQL(t, server, prepare.text)
	}
	sh.after = func() { shop.order() }

	sh.follow(manual.next("README.md#Shard your own database", "sh"))
	shop.settle(sh, "old")
	sh.stopNode()
	discard := manual.next(runbook+"Starting over", "sql")
	runSQL(t, shop.servers[1], discard.text)
	runSQL(t, shop.servers[2], discard.text)
	file := filepath.Join(sh.dir, "pipeline.yaml")
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}

	sh.follow(manual.next(runbook+"Plan", "sh"))
	writeFile(t, strings.Replace(readFile(t, file), "# cutover: {steady_for: 5m", "cutover: {steady_for: 0s", 1), file)
	wantColumns(t, manual.next("docs/planning.md#The plan", "text"), sh.follow(manual.next(runbook+"Plan", "sh")))
	sh.follow(manual.next(runbook+"Copy", "sh"))
	sh.follow(manual.next(runbook+"Catch up and verify", "sh"))
	sh.follow(manual.next("docs/reads.md#", "sh"))
	sh.follow(manual.next(runbook+"Move reads", "sh"))
	shop.settle(sh, "old")

	sh.follow(manual.next(runbook+"Move writes", "sh"))
	shop.settle(sh, "new")
	followCutover(manual, sh, shop)

	sh.follow(manual.next(runbook+"Roll back", "sh"))
	shop.settle(sh, "old")
	sh.follow(manual.next(runbook+"Roll back", "sh"))
	shop.settle(sh, "new")

	sh.after = nil
	mysqltest.Eventually(t, "the lag to be known", func() error {
		if status := sh.run("syncer status reshard"); strings.Contains(status, "unknown") {
			return errors.New(status)
		}
		return nil
	})
	sh.follow(manual.next("docs/http.md#", "console"))
	if audit := sh.run("syncer audit"); !strings.Contains(audit, "rate reshard 5000") { // curl exits with 0 at a refusal too.
		t.Errorf("the order by HTTP was not taken:\n%s", audit)
	}
	followRepairs(manual, sh, shop)
	sh.input = "reshard\n"
	sh.follow(manual.next(runbook+"Finish", "sh"))
	if side, _ := shop.order(); side != "new" || !strings.Contains(sh.run("syncer status"), "finished") {
		t.Errorf("at the end %s takes writes: %s", side, sh.run("syncer status"))
	}
	wantColumns(t, manual.next("docs/monitoring.md#Logs and the audit record", "text"), sh.run("syncer audit"))
}

// followCutover needs new to take the writes.
func followCutover(manual *reading, sh *shell, shop *shop) {
	const section = "docs/cutover.md#Following a switch"
	_, refusal := shop.order()
	sample := manual.next(section, "text")
	if refusal != sample.text {
		sh.t.Errorf("%s shows %s, but the fence says %s", sample, sample.text, refusal)
	}
	sh.follow(manual.next(section, "console"))
	if status := sh.run("syncer status reshard"); !strings.Contains(status, "equal at the switch") {
		sh.t.Errorf("status does not say why nothing was copied:\n%s", status)
	}
}

// followRepairs needs new to take the writes. It damages old, and has a schema change held.
func followRepairs(manual *reading, sh *shell, shop *shop) {
	t := sh.t
	sh.run("syncer rate reshard default")
	sh.follow(manual.next("docs/verification.md#", "sh"))
	// A row that is in no binlog is one that only verification finds.
	runSQL(t, shop.servers[1], fmt.Sprintf("SET sql_log_bin = 0; UPDATE %s SET amount = amount + 1 LIMIT 1", shop.shard(0)))
	wantColumns(t, manual.next("docs/verification.md#", "text"), sh.try("syncer verify reshard").Want(t, 1).Stdout)
	sh.run("syncer verify reshard --repair")
	if kept := sh.run("syncer kept pipeline.yaml reshard"); !strings.Contains(kept, "UPDATE ") {
		t.Errorf("the row that the repair overwrote is not kept:\n%s", kept)
	}

	for database, server := range shop.servers[1:] {
		runSQL(t, server, fmt.Sprintf("ALTER TABLE shop_%d.regions DROP COLUMN name", database))
	}
	sh.try("syncer wait reshard").Want(t, 1)
	sh.follow(manual.next("docs/schema-changes.md#", "sh"))
	shop.settle(sh, "new")
}

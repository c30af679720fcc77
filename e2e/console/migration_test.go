//go:build chromium

package console

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

const (
	currentStep = "#playbook [aria-current]"
	writer      = "#map .writer title"
)

func TestMigrationByClicking(t *testing.T) {
	t.Parallel()
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	book := orders.Book{Table: from.Table("orders"), Rows: 3000, Seed: 1}
	if err := book.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	tripwire := filepath.Join(t.TempDir(), "freeze")
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q], layout: {orders: {key: user_id, route: mod, shards: 4}}}
  events: %s
pipelines:
  reshard: {from: old, to: new, tables: [orders], copy: {rows_per_second: 10}, cutover: {steady_for: 0s, clean_verifies: 2, max_pause: 60s}}
  publish: {from: new, to: events, tables: [orders]}`, from.DSN, to.DSN, kafkatest.Own(t).Store()), "--freeze-at", tripwire)
	b := openBrowser(t)
	b.visit(node.URL())

	shop := book.Write(t.Context(), orders.Traffic{Mix: orders.Lifecycle, PerSecond: 50})
	b.see(currentStep, "Copy")
	b.see("#copy", "orders", "of about", "Limit 10 rows/s")
	b.see("#map", "oldMySQL", "4 tables", "eventsKafka", "1 topic")
	b.see("#cluster", "1 of 1 up", "leader")
	b.holds(`parseInt(document.querySelector("#throughput strong").innerText) > 0`)
	b.picture("copying")
	if err := shop.Stop(); err != nil {
		t.Fatal(err)
	}

	// Escape gives no order. The focus outlasts the refreshes, so the keyboard is enough for the rest.
	b.click("#hold")
	b.see("dialog[open]", "Pause reshard?")
	b.press(kb.Escape)
	b.has(0, "dialog[open]")
	node.Run(t, "rate", "reshard", "unlimited").Want(t, 0)
	b.see(currentStep, "Verify", "0 of 2 clean")
	b.press(kb.Enter + kb.Tab + kb.Enter)
	b.see("#heading", "paused", "Resume")
	b.see("#lag strong", "unknown")
	b.click("#hold")
	b.click("#confirm")
	b.see("#heading", "streaming")

	b.click("#verify")
	b.picture("verify-dialog")
	b.click("#confirm")
	b.see("#verification", "1 clean full pass in a row")
	b.see("#playbook .gates", "verified", "cutover.clean_verifies is 2")
	b.picture("streaming")

	b.click("#switch")
	b.see("#held", "failed verified", "run syncer verify reshard")
	b.click("#typed")
	b.press("new" + kb.Enter)
	b.has(1, "#confirm:disabled")
	b.picture("dialog")
	b.click("#gate-verified input")
	b.see("#verdict", "The dry run has passed")
	b.click("#typed")
	b.press("er")
	b.has(1, "#confirm:disabled")
	b.press(kb.Backspace + kb.Backspace)
	if got := b.text(writer); got != "old" {
		t.Fatalf("before the confirmation, %q takes writes", got)
	}
	b.click("#confirm")
	b.see("#outcome", "new takes writes", "from new to old")
	b.click("#dismiss")
	b.see("#heading", "new → old")
	b.see(currentStep, "Finish")
	if got := b.text(writer); got != "new" {
		t.Errorf("after the switch, %q takes writes", got)
	}
	if _, err := from.ExecContext(t.Context(), "DELETE FROM orders"); err == nil || !strings.Contains(err.Error(), "50001") {
		t.Fatalf("the old side is not fenced: %v", err)
	}
	to.Exec(t, "UPDATE orders_1 SET status = 77")
	mysqltest.AwaitEqual(t, testbed.Comparison{Sources: from.Tables("orders"),
		Shards: to.Tables("orders_0", "orders_1", "orders_2", "orders_3"), Place: testbed.Mod("user_id", 4)})
	audit := node.Run(t, "audit").Want(t, 0).Stdout
	if strings.Count(audit, "pause") != 1 || strings.Count(audit, "switch") != 1 || !strings.Contains(audit, "to new, skipping verified") {
		t.Errorf("the orders given:\n%s", audit)
	}
	b.see("#verification", "No pass has run since the switch")
	b.picture("switched")

	b.click(`#map a[href="#publish"]`)
	b.see("#heading", "publish", "new → events")
	b.has(0, "#switch")
	b.click(`#map a[href="#reshard"]`)

	// The node hangs in the middle of a rollback, and then dies.
	if err := os.WriteFile(tripwire, []byte("drain"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.click("#switch")
	b.see("#verdict", "The dry run has passed")
	b.click("#typed")
	b.press("old" + kb.Enter)
	b.see("#unreachable", "does not answer")
	b.see("#lag strong", "unknown")
	b.see("#map .badge", "took writes")
	b.has(3, "#heading button:disabled")
	node.Signal(syscall.SIGKILL)
	b.see("dialog[open]", "The outcome is unknown")
	b.click("#dismiss")
	b.picture("unreachable")
	node.AwaitExit(t)
	node.Start(t)
	b.has(0, "#unreachable")
	b.see("#heading", "reshard streaming new → old")
}

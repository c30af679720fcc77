// Package demo performs a whole migration on throwaway servers, with the real
// program and its real commands, and tells what is happening.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	// copyRate holds the copy back so that there is something to watch.
	copyRate  = 25_000
	writeRate = 500
)

type demo struct {
	binary string
	rows   int64
	out    io.Writer

	workspace *testbed.Workspace
	servers   [3]*testbed.MySQL // the old server, then the two new ones
	book      orders.Book
	migration orders.Migration
	writer    *orders.Writer
	front     storefront
	node      *testbed.Node
}

// Run moves that many orders with the syncer program at binary. Whatever the
// outcome, it leaves no process and no temporary file behind.
func Run(ctx context.Context, binary string, rows int64, out io.Writer) error {
	d := &demo{binary: binary, rows: rows, out: out}
	defer d.cleanUp()
	return d.perform(ctx, []step{
		{"Start three throwaway MySQL servers", d.startServers},
		{fmt.Sprintf("Load %d orders into the old one", rows), d.load},
		{"Describe the move, and check it", d.check},
		{"Copy the orders while the service and a script keep writing", d.startCopy},
		{"Kill syncer with SIGKILL, and start it again", d.crash},
		{"Follow the binlog", d.stream},
		{"Stop both, and compare every row", d.compare},
		{"Arm the fence, verify twice, and ask the gates", d.prove},
		{"Move the service's reads to the shards", d.moveReads},
		{"Cut over, and write to the shards", d.cutOver},
		{"Roll back, and write to the old server again", d.rollBack},
		{"Verify, and look for every acknowledged order", d.audit},
	})
}

type step struct {
	title   string
	perform func(context.Context) error
}

func (d *demo) perform(ctx context.Context, steps []step) error {
	for i, step := range steps {
		fmt.Fprintf(d.out, "\n[%d/%d] %s\n", i+1, len(steps), step.title)
		if err := step.perform(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) startServers(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range d.servers {
		group.Go(func() (err error) {
			d.servers[i], err = testbed.StartMySQL(ctx, testbed.Options{})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	old := d.servers[0]
	d.say("MySQL %s: old on %s, new on %s and %s", old.Version(), old.Addr(), d.servers[1].Addr(), d.servers[2].Addr())
	return nil
}

func (d *demo) load(ctx context.Context) error {
	d.book = orders.Book{Table: testbed.Table{Server: d.servers[0], Database: "shop", Name: "orders"}, Rows: d.rows, Seed: 1}
	d.migration = orders.Migration{From: d.book.Table, To: [2]*testbed.MySQL(d.servers[1:])}
	if err := d.book.Load(ctx); err != nil {
		return err
	}
	d.writer = d.book.Write(ctx, orders.Traffic{Mix: orders.Everything, PerSecond: writeRate})
	d.say("A script now inserts, updates, deletes and re-keys them, %d transactions a second.", writeRate)
	return d.createTables(ctx)
}

const fileName = "reshard.yaml"

const reshardFile = `stores:
  old:
    mysql: [%q]
  new:
    mysql: [%q, %q]
    layout:
      orders: {key: user_id, route: mod, shards: 4, gene: {column: id, bits: 10, from: 1099511627776}}
      outbox: {key: user_id, route: mod, shards: 4}
      sales:  {key: seller_id, route: mod}
pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, outbox, sales]
    copy: {rows_per_second: %d}
    # The defaults hold each step for minutes or hours, and are stricter.
    reads: {ladder: {10: 0s, 100: 0s}, shadow_percent: 20, min_comparisons: 0, max_slower_percent: 1000000}
    cutover: {steady_for: 0s, max_pause: 10s}
`

func (d *demo) path(name string) string { return filepath.Join(d.workspace.Dir, name) }

// describeIn writes the pipeline file, and shows it.
func (d *demo) describeIn(name, text string) (err error) {
	if d.workspace, err = testbed.NewWorkspace("demo"); err != nil {
		return err
	}
	d.say("$ cat %s\n%s", name, text)
	return os.WriteFile(d.path(name), []byte(text), 0o600)
}

func (d *demo) check(ctx context.Context) error {
	text := fmt.Sprintf(reshardFile, d.servers[0].DSN("shop"), d.servers[1].DSN("shop_0"), d.servers[2].DSN("shop_1"), copyRate)
	if err := d.describeIn(fileName, text); err != nil {
		return err
	}
	for _, args := range [][]string{{"check", fileName}, {"route", fileName, "new", "orders", "41", "42"}} {
		cmd := exec.CommandContext(ctx, d.binary, args...)
		cmd.Dir = d.workspace.Dir
		if err := d.show(cmd); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) startCopy(ctx context.Context) (err error) {
	if d.node, err = testbed.NewNode(ctx, d.binary); err != nil {
		return err
	}
	if err := d.serve(ctx); err != nil {
		return err
	}
	return d.runUntil(ctx, func(s testbed.PipelineStatus) bool { return s.Copy.Rows >= d.rows/3 || s.State == "streaming" })
}

func (d *demo) crash(ctx context.Context) error {
	d.node.Kill()
	return d.runUntil(ctx, func(s testbed.PipelineStatus) bool { return s.State == "streaming" })
}

func (d *demo) runUntil(ctx context.Context, done func(testbed.PipelineStatus) bool) error {
	d.say("$ syncer run %s", fileName)
	if err := d.node.Launch(d.path(fileName)); err != nil {
		return err
	}
	return d.watch(ctx, done)
}

func (d *demo) stream(ctx context.Context) error {
	end := time.Now().Add(min(10*time.Second, time.Duration(d.rows)*time.Second/copyRate))
	if err := d.watch(ctx, func(testbed.PipelineStatus) bool { return time.Now().After(end) }); err != nil {
		return err
	}
	return d.show(d.node.Command(ctx, "status", orders.Pipeline))
}

func (d *demo) compare(ctx context.Context) error {
	if err := d.writer.Stop(); err != nil {
		return err
	}
	if err := d.auditCustomers(ctx); err != nil {
		return err
	}
	w := d.writer
	d.say("The script made %d inserts, %d updates, %d deletes, %d primary-key changes and %d shard-key changes.", w.Count(orders.Insert),
		w.Count(orders.Update, orders.Touch, orders.Revive), w.Count(orders.Delete), w.Count(orders.ChangeID), w.Count(orders.ChangeBuyer))
	if err := d.show(d.node.Command(ctx, "wait", orders.Pipeline)); err != nil {
		return err
	}
	return d.compareRows(ctx)
}

func (d *demo) compareRows(ctx context.Context) error {
	expected, err := d.migration.Comparison().Expect(ctx)
	if err != nil {
		return err
	}
	if err := expected.Check(ctx); err != nil {
		return fmt.Errorf("the shards are not equal to the source: %w", err)
	}
	d.say("All %d orders are on the right shard, once each, and the same to the last byte.", expected.Rows)
	return nil
}

func (d *demo) cleanUp() {
	d.front.close()
	if d.node != nil {
		d.node.Close()
	}
	if d.workspace != nil {
		d.workspace.Close()
	}
	if d.writer != nil {
		_ = d.writer.Stop() // The step that depends on it has reported any failure.
	}
	for _, server := range d.servers {
		if server != nil {
			server.Stop()
		}
	}
	fmt.Fprintln(d.out, "\nCleaned up: no server and no temporary file is left.")
}

// say prints indented lines.
func (d *demo) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(d.out, "     ", strings.TrimSuffix(line, "\n"))
	}
}

// show runs one of syncer's verbs in plain sight.
func (d *demo) show(cmd *exec.Cmd) error {
	line := "syncer " + strings.Join(cmd.Args[1:], " ")
	d.say("$ %s", line)
	printed, err := cmd.CombinedOutput()
	d.say("%s", printed)
	if err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return nil
}

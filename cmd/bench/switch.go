package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A switchWorkload switches one table onto shards and back, under writers that time every write.
type switchWorkload struct {
	name              string
	tables, databases int
	goal              time.Duration
}

var switchWorkloads = []switchWorkload{{"switch", 4, 2, 250 * time.Millisecond}, {"switch-1024", 1024, 16, time.Second}}

const (
	// switchRows is small because a pause does not depend on the size of the table.
	switchRows        = 10_000
	switchesPerRepeat = 4
	switchPace        = 2 * time.Millisecond
)

type switchResult struct {
	arming time.Duration
	// pauses are the slowest write during each switch, from its first try to its acknowledgement.
	pauses []time.Duration
	writes int64
}

func (w switchWorkload) file(r *rig, book orders.Book) (text string, shards orders.Store) {
	var dsns []string
	for i := range w.tables {
		database := fmt.Sprintf("%s_%d", book.Table.Database, i*w.databases/w.tables)
		shards = append(shards, testbed.Table{Server: r.target, Database: database, Name: fmt.Sprintf("orders_%d", i)})
		dsns = append(dsns, fmt.Sprintf("%q", r.target.DSN(database)))
	}
	return fmt.Sprintf(`stores:
  old: {mysql: [%q]}
  new: {mysql: [%s], layout: {orders: {key: user_id, route: mod, shards: %d, name: "orders_{shard}"}}}
pipelines:
  %s: {from: old, to: new, tables: [orders], cutover: {steady_for: 0s, clean_verifies: 0}}
`, r.source.DSN(book.Table.Database), strings.Join(slices.Compact(dsns), ", "), w.tables, orders.Pipeline), shards
}

func (r *rig) measureSwitch(ctx context.Context, w switchWorkload) (result switchResult, err error) {
	book := orders.Book{Table: testbed.Table{Server: r.source, Database: fmt.Sprint("cut", w.tables), Name: "orders"}, Rows: switchRows, Seed: 1}
	text, shards := w.file(r, book)
	file := r.path(w.name + ".yaml")
	r.sourceState = ""
	if err := errors.Join(r.target.Restore(ctx, r.emptyTarget()), book.Load(ctx), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		return result, err
	}
	node, err := testbed.NewNode(ctx, r.syncer)
	if err != nil {
		return result, err
	}
	defer node.Close()
	verb := func(args ...string) error {
		printed, err := node.Command(ctx, args...).CombinedOutput()
		if r.verbose {
			log.Printf("%s", printed)
		}
		if err != nil {
			return fmt.Errorf("syncer %s: %w: %s", args[0], err, printed)
		}
		return nil
	}
	if err := node.Launch(file); err != nil {
		return result, err
	}
	if err := node.CatchUp(ctx, orders.Pipeline); err != nil {
		return result, err
	}
	began := time.Now()
	if err := verb("arm", orders.Pipeline); err != nil {
		return result, err
	}
	result.arming = time.Since(began)

	shop, err := orders.OpenShop(ctx, [2]orders.Store{{book.Table}, shards}, switchPace, 0)
	if err != nil {
		return result, err
	}
	for i := 1; i <= switchesPerRepeat*r.repeats && err == nil; i++ {
		shop.Longest()
		if err = verb("switch", orders.Pipeline, "--to", []string{"old", "new"}[i%2]); err == nil {
			err = shop.Await(ctx, i%2, 500)
		}
		result.pauses = append(result.pauses, shop.Longest())
	}
	if err := errors.Join(err, shop.Stop(), verb("wait", orders.Pipeline)); err != nil {
		return result, err
	}
	result.writes = shop.Written(0) + shop.Written(1)
	equal := testbed.Comparison{Sources: []testbed.Table{book.Table}, Shards: shards, Place: testbed.Mod("user_id", w.tables)}
	return result, errors.Join(shop.Audit(ctx, 0), equal.Check(ctx))
}

func printSwitch(out io.Writer, w switchWorkload, r switchResult) {
	fmt.Fprintf(out, "\n%s (goal: a pause under %s with %d tables in %d databases)\n", w.name, w.goal, w.tables, w.databases)
	fmt.Fprintf(out, "  arming took %.1f s; %d switches, there and back in turn; none of %d acknowledged writes lost or repeated\n",
		r.arming.Seconds(), len(r.pauses), r.writes)
	all := make([]int64, len(r.pauses))
	for i, pause := range r.pauses {
		all[i] = pause.Milliseconds()
	}
	sorted := slices.Sorted(slices.Values(all))
	fmt.Fprintf(out, "  slowest write of a switch: median %d ms, max %d ms, all %v\n", sorted[len(all)/2], sorted[len(all)-1], all)
}

package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A stage is a shape on the rig's servers.
type stage struct {
	shape
	from, to store
	// twins are the floor's own copies of to, so that neither has to be put back for the other.
	// A fenced shape has a second, which gets the fence's triggers.
	twins []store
}

func (r *rig) stage(s shape) stage {
	names := []string{"orders"}
	for i := 1; i < s.tables; i++ {
		names = append(names, fmt.Sprint("orders", i))
	}
	t := stage{shape: s,
		from: store{layout: s.from, server: r.source, name: "source", table: s.table, tables: names},
		to:   store{layout: s.to, server: r.target, name: "target", table: s.table, tables: names}}
	if s.transform != nil {
		t.to.table = s.transform.result
	}
	t.twins = []store{t.to.named("floor")}
	if s.fenced() {
		t.twins = append(t.twins, t.to.named("fenced"))
	}
	return t
}

// file returns the text of the pipeline file.
func (t stage) file(target way) string {
	old, young := t.from.yaml(t.from.server), t.to.yaml(target)
	if t.reversed {
		old, young = young, old
	}
	tables := strings.Join(t.from.tables, ", ")
	if t.transform != nil {
		tables = fmt.Sprintf("{name: %s, %s}", tables, strings.Join(strings.Fields(t.transform.yaml), " "))
	}
	return fmt.Sprintf(`stores:
  old: %s
  new: %s
pipelines:
  %s: {from: old, to: new, tables: [%s], cutover: {steady_for: 0s, clean_verifies: 0}}
`, old, young, orders.Pipeline, tables)
}

// transformed is a view that shows what the transform should make of the source.
func (t stage) transformed() testbed.Table {
	return testbed.Table{Server: t.from.server, Database: ownDatabase, Name: "transformed"}
}

// moves returns the way of each table from the source into a store.
func (t stage) moves(into store) []move {
	moves := into.moves()
	for i, name := range t.from.tables {
		if moves[i].Sources = t.from.shardsOf(name); t.transform != nil {
			moves[i].Sources = []testbed.Table{t.transformed()}
		}
	}
	return moves
}

// check returns an error unless each store has the source's rows, and all its indexes.
func (t stage) check(ctx context.Context, stores ...store) error {
	var checks errgroup.Group
	for _, s := range stores {
		checks.Go(func() error {
			for _, m := range t.moves(s) {
				if err := m.Check(ctx); err != nil {
					return fmt.Errorf("the rows are wrong: %w", err)
				}
			}
			var found int
			err := s.server.Admin().QueryRowContext(ctx, `SELECT COUNT(*) FROM information_schema.statistics
				WHERE table_schema LIKE ? AND non_unique AND seq_in_index = 1`, s.name+"%").Scan(&found)
			if want := len(s.tables) * max(s.shards, 1) * len(s.table.indexes); err == nil && found != want {
				return fmt.Errorf("the %s's tables have %d non-unique indexes, and should have %d", s.name, found, want)
			}
			return err
		})
	}
	return checks.Wait()
}

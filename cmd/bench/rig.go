package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A rig is the two servers, and the saved states that every run starts from.
// States are whole data directories, so no run inherits anything from another.
type rig struct {
	settings
	workspace      *testbed.Workspace
	source, target *testbed.MySQL
	book           orders.Book
	migration      orders.Migration
	programs       []*program // syncer, then the peer if there is one
	sourceState    string     // the saved state that the source is in, if any
}

func (r *rig) open(ctx context.Context) (err error) {
	if r.workspace, err = testbed.NewWorkspace("bench"); err != nil {
		return err
	}
	if r.cache == "" {
		r.cache = r.workspace.Dir
	}
	if r.syncer == "" {
		if r.syncer, err = testbed.BuildSyncer(ctx, r.workspace.Dir); err != nil {
			return err
		}
	}
	// Only the source does without flushing, so that a backlog is quick to write.
	r.source, err = testbed.StartMySQL(ctx, testbed.Options{Flags: []string{"--innodb-buffer-pool-size=1G",
		"--innodb-redo-log-capacity=512M", "--innodb-flush-log-at-trx-commit=0", "--binlog-expire-logs-seconds=0"}})
	if err != nil {
		return err
	}
	r.target, err = testbed.StartMySQL(ctx, testbed.Options{Durable: true,
		Flags: []string{"--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=2G"}})
	if err != nil {
		return err
	}
	r.book = orders.Book{Table: testbed.Table{Server: r.source, Database: "shop", Name: "orders"}, Rows: r.rows, Seed: 1}
	r.migration = orders.Migration{From: r.book.Table, To: [2]*testbed.MySQL{r.target, r.target}}
	if err := r.addPrograms(ctx); err != nil {
		return err
	}
	if err := r.target.Save(ctx, r.emptyTarget()); err != nil {
		return err
	}
	return r.buildSource(ctx, r.loadedSource(), func() error {
		log.Printf("loading %d orders", r.rows)
		return r.book.Load(ctx)
	})
}

func (r *rig) close() {
	for _, server := range []*testbed.MySQL{r.source, r.target} {
		if server != nil {
			server.Stop()
		}
	}
	if r.workspace != nil {
		r.workspace.Close()
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.workspace.Dir, name) }

func (r *rig) emptyTarget() string { return r.path("empty") }

func (r *rig) loadedSource() string { return r.cachePath("loaded") }

// cachePath keeps together the states that descend from one loaded source, and so share its UUID.
func (r *rig) cachePath(name string) string {
	return filepath.Join(r.cache, fmt.Sprintf("mysql-%s-rows-%d", r.source.Version(), r.rows), name)
}

// buildSource saves the source as state after fill has run, unless that state exists.
func (r *rig) buildSource(ctx context.Context, state string, fill func() error) error {
	if _, err := os.Stat(state); err == nil {
		return nil
	}
	if err := fill(); err != nil {
		return err
	}
	partial := state + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := r.source.Save(ctx, partial); err != nil {
		return err
	}
	r.sourceState = state
	return os.Rename(partial, state)
}

// useSource leaves the source with the loaded orders and a backlog of that many transactions.
func (r *rig) useSource(ctx context.Context, w workload, backlog int64) error {
	if backlog == 0 {
		return r.restoreSource(ctx, r.loadedSource())
	}
	state := r.cachePath(fmt.Sprintf("%s-%d", w.name, backlog))
	err := r.buildSource(ctx, state, func() error {
		if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
			return err
		}
		log.Printf("%s: writing a backlog of %d transactions", w.name, backlog)
		return r.book.Backlog(ctx, backlog, w.spread)
	})
	if err != nil {
		return err
	}
	return r.restoreSource(ctx, state)
}

func (r *rig) restoreSource(ctx context.Context, state string) error {
	if r.sourceState == state {
		return nil
	}
	r.sourceState = state
	return r.source.Restore(ctx, state)
}

// unsharded says where a tool that cannot route must put the rows.
func (r *rig) unsharded() testbed.Comparison {
	copied := r.book.Table
	copied.Server = r.target
	return testbed.Comparison{Sources: []testbed.Table{r.book.Table}, Shards: []testbed.Table{copied}}
}

// warm reads every index of the tables into memory, and so proves that each exists.
func warm(ctx context.Context, tables []testbed.Table) error {
	for _, table := range tables {
		for _, index := range append([]orders.Index{{Name: "PRIMARY", Column: "id"}}, orders.Indexes...) {
			query := fmt.Sprintf("SELECT MAX(%s + 0) FROM %s FORCE INDEX (`%s`)", index.Column, table, index.Name)
			if _, err := table.Server.Admin().ExecContext(ctx, query); err != nil {
				return fmt.Errorf("read %s: %w", table, err)
			}
		}
	}
	return nil
}

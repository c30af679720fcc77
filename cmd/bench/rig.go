package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A rig is the two servers, and what the workloads share on them.
type rig struct {
	settings
	report         *report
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
	if r.profiles != "" {
		if err := os.MkdirAll(r.profiles, 0o755); err != nil {
			return err
		}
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
	if !slices.ContainsFunc(r.workloads, func(w workload) bool { return w.restores }) {
		return nil
	}
	return r.saveStates(ctx)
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

// rotateBinlogs spares the next reader what was written before, since a server scans a file from its start.
func (r *rig) rotateBinlogs(ctx context.Context) error {
	flush := script{{{"FLUSH BINARY LOGS"}}}
	return errors.Join(flush.run(ctx, r.source, ""), flush.run(ctx, r.target, ""))
}

// wipe drops every database but MySQL's own from both servers.
func (r *rig) wipe(ctx context.Context) error {
	r.sourceState = ""
	var servers errgroup.Group
	for _, server := range []*testbed.MySQL{r.source, r.target} {
		servers.Go(func() error {
			drops, err := texts(ctx, server, `SELECT CONCAT('DROP DATABASE ', schema_name) FROM information_schema.schemata
				WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`)
			if err != nil {
				return err
			}
			return script{halves(drops)}.run(ctx, server, unlogged)
		})
	}
	return servers.Wait()
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncer/internal/testbed"
	"syncer/loopguard"
)

// A floor is the least that the target must do for a piece of work, made ready beforehand.
type floor struct {
	target *testbed.MySQL
	script script
	rows   int64 // that it writes or deletes
}

// run allows LOAD DATA LOCAL only while it lasts, since syncer is to meet a server with default settings.
func (f *floor) run(ctx context.Context, target way) (testbed.Usage, error) {
	if _, err := f.target.Admin().ExecContext(ctx, "SET GLOBAL local_infile = ON"); err != nil {
		return testbed.Usage{}, err
	}
	// Within the default limit, a long list of keys would be found by scanning the table.
	err := f.script.run(ctx, target, "&range_optimizer_max_mem_size=0")
	_, reset := f.target.Admin().ExecContext(ctx, "SET GLOBAL local_infile = DEFAULT")
	return testbed.Usage{}, errors.Join(err, reset)
}

// passTriggers has the floor's connections pass the fence as syncer's own do.
func (f *floor) passTriggers() {
	for _, step := range f.script {
		for _, requests := range step {
			for i, request := range requests {
				requests[i] = "SET " + loopguard.LaneVariable + " = 1;" + request
			}
		}
	}
}

// A move is one table's way from its sources to its shards.
type move struct {
	testbed.Comparison
	table table  // as the shards have it
	place string // SQL for a row's index in Shards
}

// scanSources calls each with every row, in the order of the key.
func (m move) scanSources(ctx context.Context, each func(shard int, r row) error) error {
	selects := make([]string, len(m.Sources))
	for i, source := range m.Sources {
		selects[i] = fmt.Sprintf("SELECT %s, t.* FROM %s t", m.place, source)
	}
	return scan(ctx, m.Sources[0].Server, strings.Join(selects, " UNION ALL ")+" ORDER BY "+m.table.keyList(), func(r row) error {
		shard, err := strconv.Atoi(string(r.values[0]))
		if err != nil {
			return err
		}
		return each(shard, r.slice(1, len(r.values)))
	})
}

// share splits the work of some shards between the connections: by shard, unless there is only one.
func share[T any](shards [][]T) [2][]T {
	if len(shards) == 1 {
		return halves(shards[0])
	}
	parts := halves(shards)
	return [2][]T{slices.Concat(parts[0]...), slices.Concat(parts[1]...)}
}

// creation returns the script that creates the shards, without their non-unique indexes.
func creation(moves []move) script {
	var databases, tables []string
	for _, m := range moves {
		for _, shard := range m.Shards {
			if create := "CREATE DATABASE IF NOT EXISTS " + shard.Database; !slices.Contains(databases, create) {
				databases = append(databases, create)
			}
			tables = append(tables, fmt.Sprintf("CREATE TABLE %s (%s)", shard, m.table.definition))
		}
	}
	return script{{databases}, halves(tables)}
}

// indexing returns the step that completes creation.
func indexing(moves []move) step {
	var alters []string
	for _, m := range moves {
		for _, shard := range m.Shards {
			if len(m.table.indexes) > 0 {
				alters = append(alters, fmt.Sprintf("ALTER TABLE %s ADD KEY %s", shard, strings.Join(m.table.indexes, ", ADD KEY ")))
			}
		}
	}
	return halves(alters)
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// upsertRows is the size of the floor's statements.
const upsertRows = 5000

// floor is the target's own time for a workload: two connections, one for each
// database, send it what was made ready beforehand.
func (r *rig) floor(ctx context.Context, w workload) (contender, error) {
	layout := r.migration.Comparison()
	ready, reset := r.upserts, r.programs[0].resume // The very state that syncer starts from.
	if w.isCopy() {
		ready, reset = r.loads, r.createBareShards
	}
	scripts := map[string][]string{}
	for i, shard := range layout.Shards {
		statements, err := ready(ctx, shard, fmt.Sprintf("user_id %% %d = %d", len(layout.Shards), i))
		if err != nil {
			return contender{}, fmt.Errorf("prepare the floor: %w", err)
		}
		scripts[shard.Database] = append(scripts[shard.Database], statements...)
	}
	run := func(ctx context.Context) (testbed.Usage, error) {
		var group errgroup.Group
		for _, script := range scripts {
			group.Go(func() error { return r.execute(ctx, script) })
		}
		return testbed.Usage{}, group.Wait()
	}
	return contender{name: "floor", units: r.rows, layout: layout, reset: reset, run: run}, nil
}

func (r *rig) execute(ctx context.Context, script []string) error {
	for _, statement := range script {
		if _, err := r.target.Admin().ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.80s: %w", statement, err)
		}
	}
	return nil
}

// createBareShards also allows LOAD DATA LOCAL, until the target is next restored.
func (r *rig) createBareShards(ctx context.Context) error {
	if err := r.target.Restore(ctx, r.emptyTarget()); err != nil {
		return err
	}
	script := []string{"SET GLOBAL local_infile = ON"}
	for _, shard := range r.migration.Comparison().Shards {
		script = append(script, "CREATE DATABASE IF NOT EXISTS "+shard.Database, orders.Create(shard))
	}
	return r.execute(ctx, script)
}

// loads returns the statements that fill one shard from a file in memory, and index it.
func (r *rig) loads(ctx context.Context, shard testbed.Table, where string) ([]string, error) {
	lines, err := r.render(ctx, `CONCAT_WS('\t', `+strings.Join(orders.Columns, ", ")+")", where)
	if err != nil {
		return nil, err
	}
	file := []byte(strings.Join(lines, "\n"))
	mysql.RegisterReaderHandler(shard.Name, func() io.Reader { return bytes.NewReader(file) })
	return []string{fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s", shard.Name, shard), orders.AddIndexes(shard)}, nil
}

// upserts returns the statements that give one shard the final image of each changed order.
func (r *rig) upserts(ctx context.Context, shard testbed.Table, where string) ([]string, error) {
	tuples, err := r.render(ctx, `CONCAT('(', CONCAT_WS(',', id, user_id, seller_id, status, amount,
		QUOTE(address), QUOTE(created_at), QUOTE(updated_at)), ')')`, where+" AND "+orders.Changed)
	if err != nil {
		return nil, err
	}
	var assignments, statements []string
	for _, column := range orders.Columns[1:] {
		assignments = append(assignments, fmt.Sprintf("%s=VALUES(%[1]s)", column))
	}
	for batch := range slices.Chunk(tuples, upsertRows) {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES %s ON DUPLICATE KEY UPDATE %s",
			shard, strings.Join(batch, ","), strings.Join(assignments, ",")))
	}
	return statements, nil
}

// render has the source evaluate an expression for each matching order, in key order.
func (r *rig) render(ctx context.Context, expression, where string) ([]string, error) {
	rows, err := r.source.Admin().QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY id", expression, r.book.Table, where))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var texts []string
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}

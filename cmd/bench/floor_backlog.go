package main

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// The floor's statements, and its transactions, end at either limit.
const (
	statementRows  = 5000
	statementBytes = 4 << 20
)

// backlogFloor brings the shards from where they are now up to the sources: it
// deletes the keys that have gone, and upserts the rows that differ, both in the order of the key.
func (r *rig) backlogFloor(ctx context.Context, moves []move) (*floor, error) {
	f := &floor{target: r.target}
	var shards [][]statement
	for _, m := range moves {
		statements, err := m.differences(ctx)
		if err != nil {
			return nil, fmt.Errorf("prepare the floor: %w", err)
		}
		shards = append(shards, statements...)
	}
	for _, s := range slices.Concat(shards...) {
		f.rows += int64(s.rows)
	}
	parts := share(shards)
	f.script = script{{transactions(parts[0]), transactions(parts[1])}}
	return f, nil
}

type statement struct {
	text string
	rows int
}

// differences returns the statements for each shard. It holds every key of the table in memory.
func (m move) differences(ctx context.Context) ([][]statement, error) {
	seed := maphash.MakeSeed()
	var key, tuple []byte
	spell := func(r row) {
		key, tuple = r.slice(0, len(m.table.key)).appendTuple(key[:0]), r.appendTuple(tuple[:0])
	}

	keys := make([][]string, len(m.Shards))
	unmatched := make([]map[string]uint64, len(m.Shards)) // the hash of each row that a shard has
	for i, shard := range m.Shards {
		unmatched[i] = map[string]uint64{}
		err := scan(ctx, shard.Server, fmt.Sprintf("SELECT * FROM %s ORDER BY %s", shard, m.table.keyList()), func(r row) error {
			spell(r)
			text := string(key)
			keys[i], unmatched[i][text] = append(keys[i], text), maphash.Bytes(seed, tuple)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}

	changed := make([][]string, len(m.Shards))
	var columns []column
	err := m.scanSources(ctx, func(shard int, r row) error {
		spell(r)
		if hash, had := unmatched[shard][string(key)]; !had || hash != maphash.Bytes(seed, tuple) {
			changed[shard], columns = append(changed[shard], string(tuple)), r.columns[len(m.table.key):]
		}
		delete(unmatched[shard], string(key))
		return nil
	})
	if err != nil {
		return nil, err
	}

	assignments := make([]string, len(columns))
	for i, c := range columns {
		assignments[i] = fmt.Sprintf("%s=VALUES(%[1]s)", c.name)
	}
	statements := make([][]statement, len(m.Shards))
	for i, shard := range m.Shards {
		gone := slices.DeleteFunc(keys[i], func(key string) bool { _, left := unmatched[i][key]; return !left })
		statements[i] = slices.Concat(
			listing(fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (", shard, m.table.keyList()), gone, ")"),
			listing(fmt.Sprintf("INSERT INTO %s VALUES ", shard), changed[i], " ON DUPLICATE KEY UPDATE "+strings.Join(assignments, ",")))
	}
	return statements, nil
}

// listing returns statements that have the tuples between head and tail.
func listing(head string, tuples []string, tail string) (statements []statement) {
	for _, batch := range batches(tuples, func(tuple string) (int, int) { return 1, len(tuple) }) {
		statements = append(statements, statement{head + strings.Join(batch, ",") + tail, len(batch)})
	}
	return statements
}

// transactions joins small statements, so that many shards do not cost the floor a commit each.
func transactions(statements []statement) (requests []string) {
	for _, batch := range batches(statements, func(s statement) (int, int) { return s.rows, len(s.text) }) {
		request := []string{"BEGIN"}
		for _, s := range batch {
			request = append(request, s.text)
		}
		requests = append(requests, strings.Join(append(request, "COMMIT"), ";"))
	}
	return requests
}

// batches cuts items into runs that each end once they have reached a limit.
func batches[T any](items []T, weigh func(T) (rows, bytes int)) (runs [][]T) {
	var first, rows, bytes int
	for i, item := range items {
		r, b := weigh(item)
		if rows, bytes = rows+r, bytes+b; rows >= statementRows || bytes >= statementBytes || i == len(items)-1 {
			runs, first, rows, bytes = append(runs, items[first:i+1]), i+1, 0, 0
		}
	}
	return runs
}

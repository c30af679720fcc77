package shardkit

import (
	"context"

	"syncer/shardkit/scatter"
)

// Scatter runs a query on every shard of the side that takes writes, or on one copy of a
// broadcast table. It is the only way to read without a key. Look at the result's
// Degraded before taking its rows for all there are.
func Scatter[T any](ctx context.Context, t *Table, limits scatter.Limits, query Query[[]T]) scatter.Result[T] {
	writer := t.kit.view.Load().writer
	layout, shards := t.layouts[writer], 1
	if split(layout) {
		shards = len(layout.Shards())
	}
	return scatter.Gather(ctx, shards, limits, func(ctx context.Context, shard int) ([]T, error) {
		at := At{table: t}
		at.shards[writer] = shard
		return query(ctx, at.reader(writer))
	})
}

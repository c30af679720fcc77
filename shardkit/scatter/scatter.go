// Package scatter asks many shards at once, and merges their answers into pages.
package scatter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"syncer/internal/parallel"
)

// Limits bound a scatter. The zero Limits are 8 shards at a time and 200 ms in all.
type Limits struct {
	AtOnce   int
	Deadline time.Duration
}

// Failure is a shard that has not answered.
type Failure struct {
	Shard int
	Err   error
}

// Result holds the rows of the shards that have answered, in the order of the shards.
type Result[T any] struct {
	Rows   []T
	Failed []Failure
}

// Degraded reports whether rows may be missing.
func (r Result[T]) Degraded() bool { return len(r.Failed) > 0 }

// Gather calls ask for each shard. A shard fails if ask does, or if the deadline
// comes before its turn; ask must heed its context.
func Gather[T any](ctx context.Context, shards int, limits Limits, ask func(ctx context.Context, shard int) ([]T, error)) (result Result[T]) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(limits.Deadline, 200*time.Millisecond))
	defer cancel()
	rows := make([][]T, shards)
	errs := parallel.All(shards, cmp.Or(max(limits.AtOnce, 0), 8), func(shard int) (err error) {
		if err = ctx.Err(); err == nil {
			rows[shard], err = ask(ctx, shard)
		}
		return err
	})
	for shard, err := range errs {
		if err != nil {
			result.Failed = append(result.Failed, Failure{shard, err})
			rows[shard] = nil
		}
	}
	result.Rows = slices.Concat(rows...)
	return result
}

// Package scatter asks many shards at once, and merges their answers into pages.
package scatter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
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
	rows, errs := make([][]T, shards), make([]error, shards)
	var group errgroup.Group
	group.SetLimit(cmp.Or(max(limits.AtOnce, 0), 8))
	for shard := range shards {
		group.Go(func() error {
			if errs[shard] = ctx.Err(); errs[shard] == nil {
				rows[shard], errs[shard] = ask(ctx, shard)
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are in errs.
	for shard, err := range errs {
		if err != nil {
			result.Failed = append(result.Failed, Failure{shard, err})
		} else {
			result.Rows = append(result.Rows, rows[shard]...)
		}
	}
	return result
}

// MaxOffset is the deepest offset, since every shard must return all rows before it.
const MaxOffset = 1000

// ErrDeepOffset refuses an offset above MaxOffset.
var ErrDeepOffset = fmt.Errorf("an offset above %d is refused; ask for the rows after the last one seen", MaxOffset)

// Window is the part of the merged rows that is wanted.
type Window struct{ Offset, Limit int }

// Page is a window's rows. The cursor of the next page is the last of them; if this
// one is degraded, going on from there passes over rows of the shards that failed.
type Page[T any] struct {
	Result[T]
	More bool
}

// Paged merges a page. Gather must return of each shard its first rows after the
// cursor, up to limit, in the given order, which must tell any two rows apart.
func Paged[T any](w Window, order func(a, b T) int, gather func(limit int) Result[T]) (Page[T], error) {
	end := w.Offset + w.Limit
	switch {
	case w.Offset > MaxOffset:
		return Page[T]{}, ErrDeepOffset
	case w.Offset < 0 || w.Limit < 1 || end+1 <= w.Offset:
		return Page[T]{}, fmt.Errorf("offset %d and limit %d make no page", w.Offset, w.Limit)
	}
	page := Page[T]{Result: gather(end + 1)}
	slices.SortFunc(page.Rows, order)
	found := len(page.Rows)
	page.Rows, page.More = page.Rows[min(w.Offset, found):min(end, found)], found > end
	return page, nil
}

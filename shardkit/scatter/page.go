package scatter

import (
	"fmt"
	"slices"
)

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

package verify

import (
	"context"

	"syncer/change"
	"syncer/source"
)

// ceiling returns the greatest key on either side, or nil if there is no row. A pass
// ends there, however fast the table grows.
func ceiling(ctx context.Context, v View, parts int) (top change.Row, err error) {
	// A part's last rows may be deleted between two questions, and top then falls. It
	// takes a second round for an earlier part's keys to count again.
	for range 2 {
		for part := range parts {
			above, err := firstKey(ctx, v, part, top)
			if err == nil && above != nil {
				if top, err = v.LastKey(ctx, part); top == nil {
					top = above
				}
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return top, nil
}

// firstKey returns a part's first key after the given one, or nil.
func firstKey(ctx context.Context, v View, part int, after change.Row) (change.Row, error) {
	first, err := v.Scan(ctx, part, source.Range{After: after, Limit: 1}, func(int, change.Row, change.Row) {})
	return first.Last, err
}

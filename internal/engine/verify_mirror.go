package engine

import (
	"context"
	"errors"
	"slices"

	"syncer/change"
	"syncer/sink"
	"syncer/source"
	"syncer/verify"
)

// mirror returns the way to read the table's target, or nil if that is read like a source.
func (s *sides) mirror() sink.Mirror { return s.flow.laneOf(s.table, 0).Mirror }

// Held implements verify.Mirrored.
func (v *view) Held(ctx context.Context, keys, like []change.Row) ([]change.Row, error) {
	return v.mirror().Held(ctx, v.shape.Table, keys, like)
}

// Unmatched implements verify.Mirrored.
func (v *view) Unmatched(ctx context.Context, after change.Row, limit int) ([]change.Row, verify.Scanned, error) {
	keys, more, err := v.mirror().Keys(ctx, v.shape.Table, after, limit)
	if err != nil || len(keys) == 0 {
		return nil, verify.Scanned{}, err
	}
	got := verify.Scanned{Rows: len(keys), Last: keys[len(keys)-1], More: more}
	matched := make(map[string]bool, len(keys))
	for rest, n := keys, firstRepairKeys; len(rest) > 0; {
		n = min(n, len(rest))
		g := gathering{view: v, alone: n == 1}
		switch err := g.origins(ctx, rest[:n], func(_ int, key, _ change.Row) { matched[string(key)] = true }); {
		case errors.Is(err, source.ErrTooLarge):
			n = max(n/8, 1)
		case err != nil:
			return nil, got, err
		default:
			rest, n = rest[n:], min(nextLimit(n, n, max(g.bytes, 1)), source.LookupAtOnce)
		}
	}
	return slices.DeleteFunc(keys, func(key change.Row) bool { return matched[string(key)] }), got, nil
}

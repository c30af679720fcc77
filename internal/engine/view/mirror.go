package view

import (
	"context"
	"slices"

	"syncer/change"
	"syncer/source"
	"syncer/verify"
)

// Held implements verify.Mirrored.
func (v *View) Held(ctx context.Context, keys, like []change.Row) ([]change.Row, error) {
	return v.mirror.Held(ctx, v.shape.Table, keys, like)
}

// Unmatched implements verify.Mirrored.
func (v *View) Unmatched(ctx context.Context, after change.Row, limit int) ([]change.Row, verify.Scanned, error) {
	keys, more, err := v.mirror.Keys(ctx, v.shape.Table, after, limit)
	if err != nil || len(keys) == 0 {
		return nil, verify.Scanned{}, err
	}
	got := verify.Scanned{Rows: len(keys), Last: keys[len(keys)-1], More: more}
	matched := make(map[string]bool, len(keys))
	err = source.TakeAll(NewPortion(), keys, func(some []change.Row) (int, error) {
		g := gathering{View: v, alone: len(some) == 1}
		err := g.fromOrigins(ctx, some, func(_ int, key, _ change.Row) { matched[string(key)] = true })
		return g.bytes, err
	})
	if err != nil {
		return nil, got, err
	}
	return slices.DeleteFunc(keys, func(key change.Row) bool { return matched[string(key)] }), got, nil
}

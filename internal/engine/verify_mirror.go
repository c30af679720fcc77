package engine

import (
	"bytes"
	"context"
	"slices"

	"syncer/change"
	"syncer/sink"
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
	for part := range v.table.origins {
		for some := range slices.Chunk(keys, keysPerLookup) {
			if _, err := v.lookUp(ctx, part, some, func(_ int, key, _ change.Row) { matched[string(key)] = true }); err != nil {
				return nil, got, err
			}
		}
	}
	return slices.DeleteFunc(keys, func(key change.Row) bool { return matched[string(key)] }), got, nil
}

// keysPerLookup is small because a lookup holds all of its rows, whose size is not known.
const keysPerLookup = 256

// gatherMirrored is gather for a target that is read through its mirror.
func (v *view) gatherMirrored(ctx context.Context, keys []change.Row, trial *verify.Trial) (size int, err error) {
	wanted := map[string]change.Row{}
	for part := range v.table.origins {
		n, err := v.lookUp(ctx, part, keys, func(shard int, key, row change.Row) {
			trial.Expect(shard, key, row)
			wanted[string(key)] = bytes.Clone(row)
		})
		if size += n; err != nil {
			return 0, err
		}
	}
	like := make([]change.Row, len(keys))
	for i, key := range keys {
		like[i] = wanted[string(key)]
	}
	held, err := v.Held(ctx, keys, like)
	for i := 0; err == nil && i < len(held); i++ {
		trial.Find(0, keys[i], held[i])
	}
	return size + totalBytes(held), err
}

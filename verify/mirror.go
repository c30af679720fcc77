package verify

import (
	"bytes"
	"context"
	"slices"

	"syncer/change"
)

// Mirrored is the View of a Table whose target keeps its keys in no order that the
// origin knows. Such a target has one shard and is no part of its own: it is asked for
// the keys of each range of the origin, and a full pass then walks it for other keys.
type Mirrored interface {
	// Held returns the target's row for each of the origin's, or nil.
	Held(ctx context.Context, keys, like []change.Row) ([]change.Row, error)
	// Unmatched reads the target's next keys, and returns those that have no row in the origin.
	Unmatched(ctx context.Context, after change.Row, limit int) ([]change.Row, Scanned, error)
}

// pairing gathers the origin's rows of one scan, and looks them up in a Mirrored target
// whenever they come to scanBytes.
type pairing struct {
	target Mirrored
	tally  *tally

	keys, rows []change.Row
	bytes      int
	err        error // of the first lookup that failed
}

func (p *pairing) add(ctx context.Context, key, row change.Row) {
	both := slices.Concat(key, row)
	p.keys, p.rows = append(p.keys, both[:len(key)]), append(p.rows, both[len(key):])
	if p.bytes += len(both); p.bytes >= scanBytes {
		_ = p.find(ctx) // The scan's last call returns it.
	}
}

func (p *pairing) find(ctx context.Context) error {
	var held []change.Row
	if p.err == nil && len(p.keys) > 0 {
		held, p.err = p.target.Held(ctx, p.keys, p.rows)
	}
	for i, row := range held {
		if row != nil {
			p.tally.find(0, p.keys[i], row)
		}
	}
	p.keys, p.rows, p.bytes = nil, nil, 0
	return p.err
}

// unmatchedKeys tries the keys that only a Mirrored target has.
func (c *tableCheck) unmatchedKeys(ctx context.Context) error {
	for got := (Scanned{More: c.table.Mirrored}); got.More; {
		allowed, err := c.sides.Pace(ctx, got.Rows)
		if err != nil {
			return err
		}
		var keys []change.Row
		err = c.sides.Survey(ctx, func(v View) (err error) {
			keys, got, err = v.(Mirrored).Unmatched(ctx, c.report.Cursor.Mirror, min(allowed, scanRows))
			return err
		})
		if err != nil {
			return err
		}
		for _, key := range keys {
			c.suspects = append(c.suspects, Suspect{Key: key})
		}
		if got.Rows > 0 {
			c.report.Cursor.Mirror = bytes.Clone(got.Last)
		}
		if len(c.suspects) >= suspectsAtOnce || c.due() || !got.More {
			if err := c.settle(ctx, c.totals); err != nil {
				return err
			}
		}
	}
	return nil
}

package verify

import (
	"bytes"
	"context"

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

// pairing gathers the origin's rows of one scan, to look them up in a Mirrored target.
type pairing struct{ keys, rows []change.Row }

func (p *pairing) add(key, row change.Row) {
	both := append(append(make(change.Row, 0, len(key)+len(row)), key...), row...)
	p.keys, p.rows = append(p.keys, both[:len(key)]), append(p.rows, both[len(key):])
}

func (p *pairing) find(ctx context.Context, v View, t *tally) error {
	if len(p.keys) == 0 {
		return nil
	}
	held, err := v.(Mirrored).Held(ctx, p.keys, p.rows)
	for i := 0; err == nil && i < len(held); i++ {
		if held[i] != nil {
			t.find(0, p.keys[i], held[i])
		}
	}
	*p = pairing{}
	return err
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

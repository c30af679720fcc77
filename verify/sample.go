package verify

import (
	"bytes"
	"context"
	"math"
	"math/big"
	"math/rand/v2"

	"syncer/change"
)

const (
	// strata is how many stretches of the key range a sample is spread over.
	strata = 32
	// leastSample is the fewest rows of a sample that is taken in key order.
	leastSample = 100
)

// sample screens a share of the rows without reading past the others. An integer key
// is sampled at random; any other by a stretch that begins where the last one ended.
func (c *tableCheck) sample(ctx context.Context) error {
	if c.report.Percent == 0 {
		return nil
	}
	var top change.Row
	var spans []span
	err := c.sides.Survey(ctx, func(v View) (err error) {
		if top, err = ceiling(ctx, v, c.table.parts()); err != nil {
			return err
		}
		var first change.Row
		for part := 0; first == nil && err == nil && part < c.table.parts(); part++ {
			first, err = firstKey(ctx, v, part, nil)
		}
		spans = scatter(v.Shape().Table, first, top, c.report.Percent/100, rand.Float64)
		return err
	})
	if err != nil || top == nil {
		return err
	}
	before := c.report.Rows
	if err := c.screen(ctx, spans, math.MaxInt); err != nil || c.report.Rows > before {
		return err
	}
	c.report.Cursor.After = nil
	if err := c.screen(ctx, []span{{c.bookmark(), top}}, int(max(c.share(c.table), leastSample))); err != nil {
		return err
	}
	if end := c.report.Cursor.After; !bytes.Equal(end, top) {
		c.totals.Bookmark = end
	}
	return nil
}

func (c *tableCheck) bookmark() change.Row {
	for _, t := range c.Record().Finished[c.report.Slot].Tables {
		if t.Name == c.table.Name {
			return t.Bookmark
		}
	}
	return nil
}

// scatter returns a random stretch of each stratum from first to last, so that all
// keys are about as likely to be in one. It returns none unless the key is an integer.
func scatter(shape *change.Table, first, last change.Row, share float64, random func() float64) (spans []span) {
	if share >= 1 {
		return []span{{nil, last}}
	}
	kind := shape.Columns[shape.Key[0]].Kind
	if first == nil || last == nil || len(shape.Key) > 1 || kind != change.Int && kind != change.Uint {
		return nil
	}
	from := exact(string(first.Value(0)))
	width := new(big.Rat).Sub(exact(string(last.Value(0))), from)
	key := func(position float64) change.Row {
		at := new(big.Rat).SetFloat64(position / strata)
		return change.NewRow(change.Value(at.Add(from, at.Mul(at, width)).FloatString(0)))
	}
	for stratum := range strata {
		start := float64(stratum) + random()*(1-share)
		if s := (span{key(start), key(start + share)}); !bytes.Equal(s.after, s.through) {
			spans = append(spans, s)
		}
	}
	return spans
}

package verify

import (
	"context"
	"errors"
	"math"
	"time"

	"syncer/change"
)

// suspectsAtOnce is how many suspects wait for a trial, and differences for a repair.
const suspectsAtOnce = 1000

// tableCheck is a pass over one table.
type tableCheck struct {
	*run
	table  Table
	totals *TableReport
	sides  Sides

	suspects []Suspect
	// reported holds the differences so far, where a pass can meet a row twice.
	reported map[string]bool
}

func (c *tableCheck) all(ctx context.Context) error {
	steps := []func(context.Context) error{c.everyRow, c.unmatchedKeys}
	if c.report.Mode != Full {
		c.reported = map[string]bool{}
		steps = []func(context.Context) error{c.sample, c.changedKeys, c.openKeys}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	cursor := &c.report.Cursor
	cursor.Pending = append(cursor.Pending, cursor.Sorter.finish()...)
	return c.dispose(ctx)
}

func (c *tableCheck) everyRow(ctx context.Context) error {
	var top change.Row
	err := c.sides.Survey(ctx, func(v View) (err error) {
		if _, err = newTotals(v.Shape(), c.Policy.Money[c.table.Name]); err == nil {
			top, err = ceiling(ctx, v, c.table.parts())
		}
		return err
	})
	if err != nil || top == nil {
		return err
	}
	return c.screen(ctx, []span{{c.report.Cursor.After, top}}, math.MaxInt)
}

var errEnough = errors.New("enough rows are screened")

// screen compares the spans, or about as many of their first rows as the quota.
// Invariant: when progress is saved, every suspect up to the cursor has been tried.
func (c *tableCheck) screen(ctx context.Context, spans []span, quota int) error {
	most := min(quota, math.MaxInt32)
	open := func() *screener {
		return newScreener(c.table, c.Pipeline.Open(c.table.Name), c.Policy.Money[c.table.Name], most)
	}
	err := walkSpans(ctx, spans, open, func(s screened) error {
		c.totals.add(s.totals)
		c.report.Rows, c.report.Cursor.After = c.report.Rows+int64(s.read), s.through
		if c.suspects = append(c.suspects, s.suspects...); len(c.suspects) >= suspectsAtOnce || c.due() {
			if err := c.settle(ctx, c.totals); err != nil {
				return err
			}
		}
		if quota -= s.read; quota <= 0 {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return c.settle(ctx, c.totals)
}

// changedKeys tries the keys that the pipeline has written lately.
func (c *tableCheck) changedKeys(ctx context.Context) error {
	if c.report.WithinSeconds == 0 {
		return nil
	}
	within := time.Duration(min(c.report.WithinSeconds, math.MaxInt32) * float64(time.Second))
	keys, since := c.Changes.after(c.table.Name, c.report.StartedAt.Add(-within))
	c.report.ChangesSince = since.UTC()
	count := int64(len(keys.places))
	c.totals.ChangedKeys, c.report.Estimate = count, c.report.Estimate+count
	allowed, err := c.sides.Pace(ctx, 0)
	if err != nil {
		return err
	}
	for key := range keys.all {
		c.report.Rows++
		if c.suspects = append(c.suspects, key); len(c.suspects) < min(allowed, suspectsAtOnce) {
			continue
		}
		tried := len(c.suspects)
		if err := c.settle(ctx, nil); err != nil {
			return err
		}
		if allowed, err = c.sides.Pace(ctx, tried); err != nil {
			return err
		}
	}
	return c.settle(ctx, nil)
}

// openKeys tries again the differences that earlier passes left.
func (c *tableCheck) openKeys(ctx context.Context) error {
	for _, d := range c.Record().Open {
		if d.Table == c.table.Name {
			c.suspects = append(c.suspects, d.At)
		}
	}
	return c.settle(ctx, nil)
}

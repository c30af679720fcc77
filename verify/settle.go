package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"syncer/internal/wake"
)

// retrialPause gives a late write of an application that writes both sides, or a
// row that waits for a unique value, the time to be mended by the stream.
const retrialPause = 100 * time.Millisecond

// MovePatience is how long two source shards may both hold a key, as they do while
// an application moves a row from one to the other.
const MovePatience = 10 * time.Second

// settle tries the suspects, and saves the progress if that is due. Differences
// correct the totals, if those are given.
func (c *tableCheck) settle(ctx context.Context, totals *TableReport) error {
	err := c.confirm(ctx, c.suspects, func(shape *Shape, cases []evidence) error {
		money, err := newTotals(shape, c.Policy.Money[c.table.Name])
		if err != nil {
			return err
		}
		for _, e := range cases {
			c.found(describe(c.table, shape, e), e, money.columns, totals)
		}
		if len(c.report.Cursor.Pending) < suspectsAtOnce {
			return nil
		}
		return c.dispose(ctx)
	})
	if err != nil {
		return err
	}
	c.suspects = nil
	return c.save(ctx)
}

// confirm passes on the suspects that two trials in a row find wrong, or more
// while a row may be moving between source shards.
func (c *tableCheck) confirm(ctx context.Context, suspects []Suspect, each func(*Shape, []evidence) error) error {
	for began := time.Now(); ; {
		var again []Suspect
		var moving bool
		err := c.try(ctx, suspects, func(_ *Shape, cases []evidence) error {
			for _, e := range cases {
				again, moving = append(again, e.Suspect), moving || len(e.moreWanted) > 0
			}
			return nil
		})
		if suspects = again; err != nil || len(suspects) == 0 {
			return err
		}
		if !wake.After(ctx, retrialPause) {
			return context.Cause(ctx)
		}
		if !moving || time.Since(began) > MovePatience {
			return c.try(ctx, suspects, each)
		}
	}
}

func (c *tableCheck) try(ctx context.Context, suspects []Suspect, each func(*Shape, []evidence) error) error {
	for len(suspects) > 0 {
		trial, err := c.sides.Try(ctx, suspects)
		if err == nil {
			err = each(trial.Shape, trial.wrong())
		}
		if err != nil {
			return err
		}
		suspects = suspects[len(trial.cases):]
	}
	return nil
}

func (c *tableCheck) found(d Difference, e evidence, money []moneyColumn, totals *TableReport) {
	if c.reported[d.id()] {
		return
	}
	if c.reported != nil && len(c.reported) < 10*MaxListed {
		c.reported[d.id()] = true
	}
	if totals != nil {
		totals.differ(money, e)
	}
	d.FoundAt, d.Repairs = time.Now().UTC(), c.Record().Strikes[d.id()]
	if c.count(d) {
		for _, column := range money {
			if c.report.Breach == "" && column.exceeds(column.gap(e.want, e.got)) {
				c.report.Breach = fmt.Sprintf("%s.%s differs by more than %s in row %s", d.Table, column.name, column.limit, d.Key)
			}
		}
		c.judgeThresholds()
	}
	cursor := &c.report.Cursor
	cursor.Pending = append(cursor.Pending, cursor.Sorter.add(d)...)
}

// dispose repairs the pending differences, if it may, and lists them.
func (c *tableCheck) dispose(ctx context.Context) error {
	pending := c.report.Cursor.Pending
	slices.SortStableFunc(pending, func(a, b Difference) int {
		return cmp.Compare(slices.Index(Kinds(), a.Kind), slices.Index(Kinds(), b.Kind))
	})
	for repair := len(pending) > 0 && c.mayRepair(); ; {
		var due []*Difference
		for i := range pending {
			switch d := &pending[i]; {
			case d.Outcome != Open || d.Kind == Systematic:
			case d.Repairs >= c.Policy.Strikes:
				d.Outcome = Frozen
			case repair:
				due = append(due, d)
			}
		}
		if len(due) == 0 {
			break
		}
		if err := c.repair(ctx, due); err != nil {
			return err
		}
	}
	c.report.list(pending)
	c.report.Cursor.Pending = nil
	return nil
}

// repair mends the rows once, and marks those that are right afterwards.
func (c *tableCheck) repair(ctx context.Context, due []*Difference) error {
	rows := make([]Suspect, len(due))
	for i, d := range due {
		rows[i] = d.At
	}
	if err := c.sides.Repair(ctx, rows); err != nil {
		return err
	}
	wrong := map[string]bool{}
	err := c.confirm(ctx, rows, func(_ *Shape, cases []evidence) error {
		for _, e := range cases {
			wrong[Difference{Table: c.table.Name, At: e.Suspect}.id()] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, d := range due {
		if d.Repairs++; !wrong[d.id()] {
			d.Outcome = Repaired
		}
	}
	return nil
}

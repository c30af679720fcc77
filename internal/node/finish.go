package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/election"
)

// reverseSyncFor is how long a migration should keep its way back.
const reverseSyncFor = 7 * 24 * time.Hour

// Farewell says what finishing a pipeline means, or has meant.
type Farewell struct {
	Pipeline Status   `json:"pipeline"`
	Warnings []string `json:"warnings"`
	Left     []string `json:"left_to_do"`
}

// Finish ends a pipeline for good. Unless it is confirmed, it only says what that would mean.
func (n *Node) Finish(ctx context.Context, who, name string, confirmed bool) (f Farewell, err error) {
	f.Pipeline, err = n.alone(ctx, name, func(ctx context.Context, r *runner) error {
		c := r.record().Cutover
		if c.Number == 0 {
			return election.Refusal(fmt.Sprintf("pipeline %s has never been armed or switched; to end it, take it out of the file", name))
		}
		if f = r.farewell(c, time.Now()); !confirmed {
			return nil
		}
		if err := r.audit(ctx, who, "finish", "writes stay on "+r.store(c.Writer)); err != nil {
			return err
		}
		lost, err := r.finish(ctx)
		if lost != nil {
			f.Left = append(f.Left, fmt.Sprintf("note that %v; it is told if it comes back while pipeline %s is in the file", lost, name))
		}
		return err
	})
	return f, err
}

// finish ends the pipeline even if the side that it leaves is lost, and then says how.
func (r *runner) finish(ctx context.Context) (lost, err error) {
	err = r.amend(ctx, func(t cutover.Terms) bool { return t.Finished }, func(now cutover.Record) error { return r.cut.keeper.Finish(ctx, now) })
	if errors.Is(err, fence.ErrSideLost) {
		lost, err = err, nil
	}
	// Unarmed, a fit would only look for leftovers, and on both sides.
	if err == nil && (lost == nil || r.record().Cutover.Armed) {
		err = r.fit(ctx, madeTriggers)
	}
	return lost, err
}

func (r *runner) farewell(c election.Cutover, now time.Time) Farewell {
	name, kept, left := r.pipeline.Name, r.store(c.Writer), r.store(c.Writer.Other())
	f := Farewell{Warnings: []string{}, Left: []string{
		fmt.Sprintf("take a final backup of store %s", left),
		fmt.Sprintf("turn off dual writes, and move or end the jobs, reports, alerts and pipelines that use store %s", left),
		fmt.Sprintf("`syncer disarm %s` if its tables are to be written again: an armed store %s goes on refusing writes", name, left),
		fmt.Sprintf("take pipeline %s out of the file, then retire the tables or servers that only store %s has", name, left),
	}}
	switch age := now.Sub(c.TurnedAt); {
	case c.Finished:
	case c.Writer == cutover.From:
		f.Warnings = append(f.Warnings, fmt.Sprintf("store %s takes the writes, so this abandons the move to %s", kept, left))
	case age < reverseSyncFor:
		f.Warnings = append(f.Warnings, fmt.Sprintf("only %s have passed since the switch, which is under 7 days", age.Round(time.Second)))
	}
	return f
}

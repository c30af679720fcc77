package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/fault"
)

// reverseSyncFor is how long a migration should keep its way back.
const reverseSyncFor = 7 * 24 * time.Hour

// alone runs a verb of the cutover once no other is under way.
func (n *Node) alone(ctx context.Context, name string, verb func(context.Context, *runner) error) (Status, error) {
	r, err := n.runner(name)
	if err != nil {
		return Status{}, err
	}
	ctx, cancel, err := n.withinTerm(ctx)
	if err != nil {
		return Status{}, err
	}
	defer cancel()
	err = holding(ctx, r.cut.triggers, func() error {
		r.awaitStart(ctx)
		return verb(ctx, r)
	})
	if errors.As(err, new(fault.Problem)) && !fault.IsTransient(err) {
		err = election.Refusal(err.Error())
	}
	return r.status(), err
}

func (r *runner) audit(ctx context.Context, who, verb, detail string) error {
	action := newAction(who, verb, r.pipeline.Name, detail)
	if _, err := r.node.Cluster.Order(ctx, action, &election.Note{}); err != nil {
		return err
	}
	r.node.logAction(action)
	return nil
}

// amend changes the terms, unless they are so already, and fits the triggers to them.
func (r *runner) amend(ctx context.Context, armed, finished bool) error {
	err := holding(ctx, r.cut.posts, func() error {
		c := r.record().Cutover
		same := c.Armed == armed && c.Finished == finished
		// A Machine that finds a committed switch completes it, and amends nothing.
		if same || c.Switching() {
			if err := r.cut.keeper.Settle(ctx, c.Record); err != nil || same {
				return err
			}
		}
		return r.cut.keeper.Amend(ctx, armed, finished)
	})
	if err != nil {
		return err
	}
	return r.fit(ctx, "the fence's triggers have been made")
}

func (r *runner) refuseFinished() error {
	if c := r.record().Cutover; c.Finished {
		return election.Refusal(fmt.Sprintf("pipeline %s is finished, and store %s takes writes for good", r.pipeline.Name, r.store(c.Writer)))
	}
	return nil
}

// Arm fences the tables of both sides, and leaves open the side that takes writes.
func (n *Node) Arm(ctx context.Context, who, name string) (Status, error) {
	return n.alone(ctx, name, func(ctx context.Context, r *runner) error {
		if err := r.refuseFinished(); err != nil {
			return err
		}
		found, err := r.examine(ctx)
		if err != nil {
			return err
		}
		var obstacles []error
		for _, problem := range slices.Concat(found[cutover.Streaming], found[cutover.Transforms], found[cutover.Servers]) {
			obstacles = append(obstacles, problem)
		}
		if len(obstacles) > 0 {
			return errors.Join(obstacles...)
		}
		if err := r.audit(ctx, who, "arm", ""); err != nil {
			return err
		}
		return r.arm(ctx)
	})
}

// arm returns once the flow that runs also watches the passive side.
func (r *runner) arm(ctx context.Context) error {
	if !r.record().Cutover.Armed {
		r.cut.arming.Store(true)
	}
	if err := r.amend(ctx, true, false); err != nil {
		return err
	}
	defer r.cut.arming.Store(false)
	return r.await(ctx, settled)
}

// Disarm removes the triggers from both sides. The direction stays as it is.
func (n *Node) Disarm(ctx context.Context, who, name string) (Status, error) {
	return n.alone(ctx, name, func(ctx context.Context, r *runner) error {
		c := r.record().Cutover
		if c.Number == 0 {
			return nil
		}
		if err := r.audit(ctx, who, "disarm", ""); err != nil {
			return err
		}
		return r.amend(ctx, false, c.Finished)
	})
}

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
		return r.amend(ctx, c.Armed, true)
	})
	return f, err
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

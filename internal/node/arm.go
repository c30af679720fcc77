package node

import (
	"context"
	"errors"
	"slices"

	"syncer/cutover"
)

// setArmed returns once the tables have their triggers, or have none.
func (r *runner) setArmed(ctx context.Context, armed bool) error {
	err := r.amend(ctx, func(t cutover.Terms) bool { return t.Armed == armed }, func(cutover.Record) error { return r.cut.keeper.Arm(ctx, armed) })
	if err != nil {
		return err
	}
	return r.fit(ctx, madeTriggers)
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
	if err := r.setArmed(ctx, true); err != nil {
		return err
	}
	defer r.cut.arming.Store(false)
	return r.await(ctx, settled)
}

// Disarm removes the triggers from both sides. The direction stays as it is.
func (n *Node) Disarm(ctx context.Context, who, name string) (Status, error) {
	return n.alone(ctx, name, func(ctx context.Context, r *runner) error {
		if r.record().Cutover.Number == 0 {
			return nil
		}
		if err := r.audit(ctx, who, "disarm", ""); err != nil {
			return err
		}
		return r.setArmed(ctx, false)
	})
}

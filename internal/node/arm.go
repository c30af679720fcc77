package node

import (
	"context"
	"errors"
	"slices"

	"syncer/cutover"
)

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

package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"syncer/internal/fault"
	"syncer/internal/parallel"
	"syncer/internal/wake"
)

const waitRetry = 100 * time.Millisecond

// Wait returns once the copy is done and the target has all that was committed,
// at the time of the call, at the head of the pipeline's chain. It outlasts
// retries, but not a pause, a stop or this node's term.
func (n *Node) Wait(ctx context.Context, name string) (Status, error) { return n.wait(ctx, name, 0) }

// WaitAll waits for this node to lead and then for every pipeline as Wait does.
// A pipeline that has been failing for longer than patience gives a transient
// error. The others are waited for all the same, and a stop outranks a fault.
func (n *Node) WaitAll(ctx context.Context, patience time.Duration) error {
	for {
		changed := n.runners[0].changes.Next()
		if n.Leading() {
			break
		}
		if !wake.On(ctx, changed) {
			return ctx.Err()
		}
	}
	errs := parallel.All(len(n.runners), len(n.runners), func(i int) error {
		_, err := n.wait(ctx, n.runners[i].pipeline.Name, patience)
		return err
	})
	var stops, faults []error
	for _, err := range errs {
		if fault.IsTransient(err) {
			faults = append(faults, err)
		} else if err != nil {
			stops = append(stops, err)
		}
	}
	if len(stops) > 0 {
		return errors.Join(stops...)
	}
	return errors.Join(faults...)
}

func (n *Node) wait(ctx context.Context, name string, patience time.Duration) (Status, error) {
	return n.inTerm(ctx, name, func(ctx context.Context, r *runner) error { return r.await(ctx, patience) })
}

// await takes its goal anew with each attempt. A later goal contains the earlier.
func (r *runner) await(ctx context.Context, patience time.Duration) error {
	for _, up := range r.feeders() {
		if err := up.await(ctx, patience); err != nil {
			return fmt.Errorf("pipeline %s is fed by %s: %w", r.pipeline.Name, up.pipeline.Name, err)
		}
	}
	for {
		changed := r.changes.Next()
		record, v := r.record(), r.look()
		switch name, halted := r.pipeline.Name, r.halted(record); {
		case record.Cutover.Finished:
			return nil
		case halted != nil:
			return halted
		case v.flow == nil && v.fault != nil && patience > 0 && time.Since(v.failingSince) > patience:
			return fmt.Errorf("pipeline %s has been failing for %s: %w", name, patience, v.fault)
		case v.flow != nil && v.revision == record.Revision && awaitFlow(ctx, v) == nil:
			return nil
		}
		if !wake.AfterOr(ctx, waitRetry, changed) {
			return context.Cause(ctx)
		}
	}
}

func awaitFlow(ctx context.Context, v view) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.attempt, cancel)()
	return v.flow.Wait(ctx)
}

package node

import (
	"context"
	"errors"

	"syncer/cutover"
	"syncer/internal/engine"
	"syncer/internal/fault"
)

// store names one side of the pipeline.
func (r *runner) store(side cutover.Side) string { return r.pipeline.Stores()[side].Name }

// direct completes an attempt's configuration with the direction that the fences
// have. Where the log knows of none, the lanes will tell if there are any.
func (r *runner) direct(ctx context.Context, cfg *engine.Config) (err error) {
	var record cutover.Record
	err = holding(ctx, r.cut.posts, func() error {
		if record = r.record().Cutover.Record; record.Number == 0 && !errors.Is(r.look().fault, engine.ErrTurned) {
			return nil
		}
		err := r.cut.keeper.Settle(ctx, record)
		record = r.record().Cutover.Record
		return fault.Transient(err)
	})
	if err != nil {
		return err
	}
	cfg.Turn, cfg.Watch = record.Number, record.Armed || record.Writer == cutover.To
	cfg.Fenced = func() bool { return record.Armed && !r.cut.arming.Load() }
	cfg.Fed = cfg.Fed && record.Writer == cutover.From
	cfg.Issued = func(epoch uint64) bool { return epoch <= r.record().Epoch }
	cfg.Pipeline, err = r.pipeline.Directed(record.Writer)
	return err
}

// feeders returns the pipelines that write, as they run now, what this one reads.
// One that has been switched has none: its source takes the application's writes.
func (r *runner) feeders() (feeders []*runner) {
	if r.record().Cutover.Writer == cutover.To {
		return nil
	}
	for _, other := range r.node.runners {
		c := other.record().Cutover
		if running, err := other.pipeline.Directed(c.Writer); err == nil && !c.Finished && running.Feeds(r.pipeline) {
			feeders = append(feeders, other)
		}
	}
	return feeders
}

// runningFlow returns the flow that this node runs for a pipeline now, or nil.
func (n *Node) runningFlow(pipeline string) *engine.Flow {
	r, err := n.runner(pipeline)
	if err != nil {
		return nil
	}
	flow, _ := r.look().flow.(*engine.Flow)
	return flow
}

package node

import (
	"context"
	"errors"
	"time"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/election"
	"syncer/internal/wake"
)

// lostSidePoll is how often a finished pipeline looks whether the side that it left is back.
const lostSidePoll = 10 * time.Second

// tendPosts ends any switch that was left undone. Writes may be held up meanwhile,
// so it waits for no check and heeds no pause or stop.
func (r *runner) tendPosts(term context.Context) {
	r.discover(term)
	for pauses := newBackoff(); term.Err() == nil; {
		changed := r.node.Cluster.Changed()
		err := holding(term, r.cut.posts, func() error {
			if record := r.record().Cutover.Record; record.Phase != cutover.Steady {
				return r.cut.keeper.Settle(term, record)
			}
			return nil
		})
		switch r.cut.postsFault.Store(&err); {
		case err == nil:
			pauses.Reset()
			wake.On(term, changed)
		case errors.Is(err, fence.ErrSideLost): // No write waits for it.
			wake.After(term, lostSidePoll)
		case wake.After(term, min(pauses.NextBackOff(), time.Second)):
			r.log.Warn("the fences are not all as they should be; trying again", "error", err)
		}
	}
}

// discover keeps a lost data directory and a lost server from hiding, together, which side takes writes.
func (r *runner) discover(term context.Context) {
	for r.record().Cutover.Number == 0 && wake.AfterOr(term, time.Second, r.checked) && r.unchecked() {
		// Why a server is down is told by the checks, and most pipelines have no fences.
		_ = holding(term, r.cut.posts, func() error { return r.cut.keeper.Discover(term) })
	}
}

// cutoverLog implements fence.Log.
type cutoverLog struct{ *runner }

func (l cutoverLog) Elect(ctx context.Context, above uint64) (uint64, cutover.Record, error) {
	state, err := l.node.Cluster.Apply(ctx, &election.ClaimFences{Pipeline: l.pipeline.Name, Above: above})
	if err != nil {
		return 0, cutover.Record{}, err
	}
	c := state.Pipelines[l.pipeline.Name].Cutover
	return c.Epoch, c.Record, nil
}

func (l cutoverLog) Store(ctx context.Context, epoch uint64, r cutover.Record) error {
	_, err := l.node.Cluster.Apply(ctx, &election.StoreCutover{Pipeline: l.pipeline.Name, Epoch: epoch, Record: r, At: time.Now().UTC()})
	return err
}

// amend makes a change to the terms, unless it is done already.
func (r *runner) amend(ctx context.Context, done func(cutover.Terms) bool, change func(cutover.Record) error) error {
	return holding(ctx, r.cut.posts, func() error {
		// A Machine that finds a committed switch completes it, and amends nothing.
		if c := r.record().Cutover; done(c.Terms) || c.Switching() {
			if err := r.cut.keeper.Settle(ctx, c.Record); err != nil || done(c.Terms) {
				return err
			}
		}
		return change(r.record().Cutover.Record)
	})
}

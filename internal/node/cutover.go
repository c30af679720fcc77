package node

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

// The triggers are looked at within fitSoon of any DDL, and every fitAnyway.
const (
	fitSoon   = 500 * time.Millisecond
	fitAnyway = 10 * time.Second
)

// Stores is how a node reaches a pipeline's stores outside a flow.
type Stores struct {
	Connector func(engine.Config) engine.Connector
	Fence     func(*config.Pipeline) fence.Fence
	Examine   func(context.Context, *config.Pipeline) cutover.Findings
	// Sizes estimates the rows of some tables of a database.
	Sizes func(ctx context.Context, db config.Database, tables []string) (map[string]int64, error)
	// At, unless it is nil, is called before each step of a switch.
	At func(cutover.Step)
}

// cut is a runner's part in switching.
type cut struct {
	// triggers is held through a whole verb, or a look at the triggers. Posts is held
	// while the fences are written, and is taken second.
	triggers, posts *semaphore.Weighted
	keeper          fence.Keeper // guarded by posts, but for its Fence
	// arming is set until the flow has seen all that was written before the triggers were there.
	arming atomic.Bool

	postsFault, triggersFault, hooksFault atomic.Pointer[error]
	refused                               atomic.Pointer[int64]
	pause                                 atomic.Pointer[float64] // of this node's last switch, in seconds
}

func newCut(r *runner) *cut {
	stores := r.node.Stores
	return &cut{triggers: semaphore.NewWeighted(1), posts: semaphore.NewWeighted(1),
		keeper: fence.Keeper{Fence: stores.Fence(r.pipeline), Log: cutoverLog{r}, MaxPause: r.pipeline.Cutover.MaxPause, At: stores.At}}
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

func holding(ctx context.Context, lock *semaphore.Weighted, do func() error) error {
	if lock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer lock.Release(1)
	return do()
}

// directed returns the pipeline as it runs while that side takes writes.
func (r *runner) directed(writer cutover.Side) (*config.Pipeline, error) {
	if writer == cutover.From {
		return r.pipeline, nil
	}
	return r.pipeline.Reverse()
}

func (r *runner) store(side cutover.Side) string {
	if side == cutover.From {
		return r.pipeline.From.Name
	}
	return r.pipeline.To.Name
}

// feeders returns the pipelines that write, as they run now, what this one reads.
// One that has been switched has none: its source takes the application's writes.
func (r *runner) feeders() (feeders []*runner) {
	if r.record().Cutover.Writer == cutover.To {
		return nil
	}
	for _, other := range r.node.runners {
		c := other.record().Cutover
		if running, err := other.directed(c.Writer); err == nil && !c.Finished && feeds(running, r.pipeline) {
			feeders = append(feeders, other)
		}
	}
	return feeders
}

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
	cfg.Pipeline, err = r.directed(record.Writer)
	return err
}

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
		if r.cut.postsFault.Store(&err); err == nil {
			pauses.Reset()
			wake.AfterOr(term, time.Hour, changed)
		} else if wake.After(term, min(pauses.NextBackOff(), time.Second)) {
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

// tendTriggers finishes an arming or disarming that was left undone, and fences
// again a table that has been recreated or swapped.
func (r *runner) tendTriggers(term context.Context) {
	var fitted cutover.Terms
	var statements int64
	var looked time.Time
	for wake.After(term, fitSoon) {
		c, seen := r.record().Cutover, r.counters.Statements.Load()
		live := c.Armed && !c.Finished
		due := time.Since(looked) > fitAnyway && (live || c.Terms != fitted) || live && seen != statements
		if !due || c.Number == 0 || c.Phase != cutover.Steady || r.unchecked() {
			continue
		}
		err := holding(term, r.cut.triggers, func() error {
			c = r.record().Cutover
			err := r.fit(term, "triggers of the fence were missing, and have been made")
			if err == nil {
				r.cut.arming.Store(false)
			}
			return err
		})
		if looked, statements = time.Now(), seen; err == nil {
			fitted = c.Terms
		} else if term.Err() == nil {
			r.log.Warn("the fence's triggers are not all in place", "error", err)
		}
		if live {
			r.cut.refused.Store(r.cut.keeper.Fence.Refused(term))
		}
	}
}

// fit makes the triggers what the record calls for, and logs the news if it made any.
func (r *runner) fit(ctx context.Context, news string) error {
	made, err := r.cut.keeper.Fence.Fit(ctx, r.record().Cutover.Record)
	if r.cut.triggersFault.Store(&err); made > 0 {
		r.log.Warn(news, "triggers", made)
	}
	return err
}

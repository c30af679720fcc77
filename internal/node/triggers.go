package node

import (
	"context"
	"time"

	"syncer/cutover"
	"syncer/internal/wake"
)

// The triggers are looked at within fitSoon of any DDL, and every fitAnyway.
const (
	fitSoon   = 500 * time.Millisecond
	fitAnyway = 10 * time.Second
)

const madeTriggers = "the fence's triggers have been made"

// tendTriggers finishes an arming or disarming that was left undone, and fences
// again a table that has been recreated or swapped.
func (r *runner) tendTriggers(term context.Context) {
	var fitted cutover.Terms
	var statements int64
	var looked time.Time
	for wake.After(term, wake.NextBeat(fitSoon)) {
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

package shardkit

import (
	"slices"
	"time"

	"syncer/cutover"
	"syncer/reads"
	"syncer/route"
)

// view is all that a kit has been told. One that is published never changes.
type view struct {
	writer cutover.Side
	// number orders the news of the writer, from the cluster and the fences alike.
	number              uint64
	switching, finished bool

	reads   reads.Routing
	allowed map[uint64]bool // the hashes of reads.Allow
	heardAt time.Time       // from a member that knew a leader
	braked  bool
}

// learn takes news of the writer, unless later news has come.
func (v *view) learn(writer cutover.Side, number uint64, finished bool) {
	if number > v.number {
		if v.number = number; writer != v.writer {
			v.writer, v.switching, v.reads = writer, false, reads.Routing{}
		}
	}
	v.finished = v.finished || finished && writer == v.writer
}

// hear takes a member's answer. One without a leader may be stale, so it can lower the share but not raise it.
func (v *view) hear(r reads.Routing, writer cutover.Side, now time.Time) {
	v.learn(writer, r.Switch, r.Finished)
	switch {
	case writer != v.writer:
	case r.Led:
		v.switching, v.reads, v.heardAt, v.allowed = r.Switching, r, now, map[uint64]bool{}
		for _, key := range r.Allow {
			v.allowed[hashKey(route.String(key))] = true
		}
	case r.Level > v.reads.Level && r.Percent < v.reads.Percent:
		v.reads.Percent = r.Percent
	}
}

func (k *Kit) update(edit func(*view)) {
	k.updating.Lock()
	defer k.updating.Unlock()
	was := k.view.Load()
	next := *was
	edit(&next)
	k.view.Store(&next)
	if next.writer != was.writer {
		k.options.Log.Info("writes have moved", "pipeline", k.pipeline.Name, "to", k.sides[next.writer].Name)
		k.changed.Raise()
	}
}

// readsTarget reports whether the passive target may be read at all.
func (k *Kit) readsTarget(v *view) bool {
	limit := k.pipeline.Reads.MaxSilence
	return v.writer == cutover.From && v.reads.Active() && !v.switching && !v.finished && !v.braked &&
		(limit == 0 || time.Since(v.heardAt) < limit)
}

// targetServes reports whether the passive target has these rows as the source has them, as far as is known.
func (k *Kit) targetServes(v *view, at At) bool {
	return k.readsTarget(v) && at.moves() && !slices.Contains(v.reads.Withheld, at.shard(cutover.To).Database) &&
		!k.recent.has(at.subject) && !k.recent.has(at.id)
}

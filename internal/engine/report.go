package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"syncer/position"
)

// Status describes the flow now.
func (f *Flow) Status() (status Status) {
	up := f.upstream()
	f.do(func() { status = f.status(time.Now(), up) })
	return status
}

func (f *Flow) status(now time.Time, up upstream) Status {
	status := Status{Phase: Starting, Activity: strings.Join(slices.Sorted(maps.Values(f.activity)), "; ")}
	if !f.started {
		if f.awaiting {
			status.Phase, status.Activity = Waiting, "waiting for the upstream pipeline to create its tables"
		}
		return status
	}
	status.Phase, status.Epoch, status.Copy = Streaming, f.epoch, f.copyStatus()
	if !f.copied() {
		status.Phase = Copying
	}
	status.Activity = cmp.Or(status.Activity, up.idle)
	unread, unwritten := up.lag, age{}
	for _, s := range f.streams {
		unread = unread.max(s.unread(now))
	}
	for _, l := range f.lanes {
		unwritten = unwritten.max(l.unwritten(now))
		lane := LaneStatus{Name: l.Name, Checkpoint: map[string]string{}, Repairing: l.inDoubt(),
			LagSeconds: unread.max(l.unwritten(now)).seconds()}
		for _, s := range f.streams {
			lane.Checkpoint[s.Name] = l.saved[s.id].Done.String()
		}
		status.Lanes = append(status.Lanes, lane)
	}
	for _, s := range f.streams {
		status.Sources = append(status.Sources, f.sourceStatus(s, now, unwritten.max(s.unread(now)).max(up.lag)))
	}
	status.LagSeconds = unread.max(unwritten).seconds()
	return status
}

func (f *Flow) sourceStatus(s *stream, now time.Time, lag age) SourceStatus {
	executed, applied := s.watch.observed.Executed.Union(s.seen), f.applied(s)
	status := SourceStatus{Name: s.Name, Executed: executed.String(), Read: s.seen.String(), Applied: applied.String(),
		Behind: executed.Minus(applied).Count(), LagSeconds: lag.seconds()}
	if retention := s.watch.observed.Retention; retention > 0 && !lag.unknown {
		status.RetainedUntil = new(now.Add(retention - lag.duration))
	}
	return status
}

// applied returns the source's transactions that no lane still has to write.
func (f *Flow) applied(s *stream) position.Set {
	applied := s.seen
	for _, l := range f.lanes {
		if !earliest(l.openSince, l.flightSince).IsZero() {
			applied = applied.Intersect(l.saved[s.id].Done)
		}
	}
	return applied
}

func (f *Flow) copyStatus() CopyStatus {
	var status CopyStatus
	reading := false
	for _, t := range f.tables {
		table := TableStatus{Name: t.name, Stage: t.stage(), Writes: slices.Clone(t.writes)}
		for _, c := range t.copies {
			table.Rows += c.Rows
		}
		if table.Estimate = table.Rows; table.Stage == Sweeping || table.Stage == Reading {
			table.Estimate, reading = max(table.Rows, t.estimate), true
		}
		status.Rows, status.Estimate = status.Rows+table.Rows, status.Estimate+table.Estimate
		status.Tables = append(status.Tables, table)
	}
	if reading && f.copyRate.perSecond >= 1 {
		status.RowsPerSecond = f.copyRate.perSecond
		status.SecondsLeft = new(float64(status.Estimate-status.Rows) / status.RowsPerSecond)
	}
	return status
}

// age is how long ago a change that is still on its way was committed.
type age struct {
	duration time.Duration
	unknown  bool
}

// ageOf is never zero, whatever the clocks say: zero means that nothing is on its way.
func ageOf(committed, now time.Time) age {
	return age{duration: max(now.Sub(committed), time.Microsecond)}
}

func (a age) max(b age) age { return age{max(a.duration, b.duration), a.unknown || b.unknown} }

func (a age) seconds() *float64 {
	if a.unknown {
		return nil
	}
	return new(a.duration.Seconds())
}

// unread is the age of the oldest change that the stream has yet to read. That was
// committed after the last one it read, and after it was last level with the source.
func (s *stream) unread(now time.Time) age {
	w := &s.watch
	switch {
	case now.Sub(w.observedAt) > silenceLimit:
		return age{unknown: true}
	case s.seen.Contains(w.observed.Executed):
		return age{}
	case w.lastCommit.IsZero() && w.levelAt.IsZero():
		return age{unknown: true}
	case w.levelAt.After(w.local(w.lastCommit)):
		return ageOf(w.levelAt, now)
	default:
		return ageOf(w.local(w.lastCommit), now)
	}
}

// unwritten is the age of the oldest change that the lane holds or has yet to repair.
func (l *lane) unwritten(now time.Time) age {
	if now.Sub(l.answeredAt) > silenceLimit {
		return age{unknown: true}
	}
	if oldest := earliest(earliest(l.openSince, l.flightSince), l.doubtedAt); !oldest.IsZero() {
		return ageOf(oldest, now)
	}
	return age{}
}

// activities holds what each job last said of itself.
type activities map[string]string

// speaker returns a function through which one goroutine tells Status what a job
// is waiting for; "" takes that back.
func (f *Flow) speaker(job string) func(activity string) {
	said := ""
	return func(activity string) {
		if activity == said {
			return
		}
		said = activity
		f.do(func() {
			if delete(f.activity, job); activity != "" {
				f.activity[job] = activity
			}
		})
	}
}

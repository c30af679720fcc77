package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"syncer/internal/engine/lag"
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
	unread, unwritten := up.Lag, lag.Age{}
	for _, s := range f.streams {
		unread = unread.Max(s.watch.Unread(s.seen, now))
	}
	for _, l := range f.lanes {
		unwritten = unwritten.Max(l.unwritten(now))
		lane := LaneStatus{Name: l.Name, Checkpoint: map[string]string{}, Repairing: l.inDoubt(),
			LagSeconds: unread.Max(l.unwritten(now)).Seconds()}
		for _, s := range f.streams {
			lane.Checkpoint[s.Name] = l.saved[s.id].Done.String()
		}
		status.Lanes = append(status.Lanes, lane)
	}
	for _, s := range f.streams {
		status.Sources = append(status.Sources, f.sourceStatus(s, now, unwritten.Max(s.watch.Unread(s.seen, now)).Max(up.Lag)))
	}
	status.LagSeconds = unread.Max(unwritten).Seconds()
	return status
}

func (f *Flow) sourceStatus(s *stream, now time.Time, behind lag.Age) SourceStatus {
	executed, applied := s.watch.Observed.Executed.Union(s.seen), f.applied(s)
	status := SourceStatus{Name: s.Name, Executed: executed.String(), Read: s.seen.String(), Applied: applied.String(),
		Behind: executed.Minus(applied).Count(), LagSeconds: behind.Seconds()}
	if retention := s.watch.Observed.Retention; retention > 0 && !behind.Unknown {
		status.RetainedUntil = new(now.Add(retention - behind.Duration))
	}
	return status
}

// applied returns the source's transactions that no lane still has to write.
func (f *Flow) applied(s *stream) position.Set {
	applied := s.seen
	for _, l := range f.lanes {
		if !lag.Earliest(l.openSince, l.flightSince).IsZero() {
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
	if reading && f.copyRate.PerSecond >= 1 {
		status.RowsPerSecond = f.copyRate.PerSecond
		status.SecondsLeft = new(float64(status.Estimate-status.Rows) / status.RowsPerSecond)
	}
	return status
}

// unwritten is the age of the oldest change that the lane holds or has yet to repair.
func (l *lane) unwritten(now time.Time) lag.Age {
	if now.Sub(l.answeredAt) > lag.SilenceLimit {
		return lag.Age{Unknown: true}
	}
	if oldest := lag.Earliest(lag.Earliest(l.openSince, l.flightSince), l.doubtedAt); !oldest.IsZero() {
		return lag.Since(oldest, now)
	}
	return lag.Age{}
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

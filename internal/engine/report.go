package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"syncer/internal/engine/lag"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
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
	if !f.tables.Copied() {
		status.Phase = Copying
	}
	status.Activity = cmp.Or(status.Activity, up.idle)
	unread, unwritten := up.Lag, lag.Age{}
	for _, s := range f.streams {
		unread = unread.Max(s.Watch.Unread(s.Seen(), now))
	}
	for _, l := range f.lanes.All {
		unwritten = unwritten.Max(l.Unwritten(now))
		way := LaneStatus{Name: l.Name, Checkpoint: map[string]string{}, Repairing: l.InDoubt(),
			LagSeconds: unread.Max(l.Unwritten(now)).Seconds()}
		for _, s := range f.streams {
			way.Checkpoint[s.Name] = l.Saved()[s.ID()].Done.String()
		}
		status.Lanes = append(status.Lanes, way)
	}
	for _, s := range f.streams {
		status.Sources = append(status.Sources, f.sourceStatus(s, now, unwritten.Max(s.Watch.Unread(s.Seen(), now)).Max(up.Lag)))
	}
	status.LagSeconds = unread.Max(unwritten).Seconds()
	return status
}

func (f *Flow) sourceStatus(s *stream.Stream, now time.Time, behind lag.Age) SourceStatus {
	executed, applied := s.Watch.Observed.Executed.Union(s.Seen()), f.applied(s)
	status := SourceStatus{Name: s.Name, Executed: executed.String(), Read: s.Seen().String(), Applied: applied.String(),
		Behind: executed.Minus(applied).Count(), LagSeconds: behind.Seconds()}
	if retention := s.Watch.Observed.Retention; retention > 0 && !behind.Unknown {
		status.RetainedUntil = new(now.Add(retention - behind.Duration))
	}
	return status
}

// applied returns the source's transactions that no lane still has to write.
func (f *Flow) applied(s *stream.Stream) position.Set {
	applied := s.Seen()
	for _, l := range f.lanes.All {
		if l.Writing() {
			applied = applied.Intersect(l.Saved()[s.ID()].Done)
		}
	}
	return applied
}

func (f *Flow) copyStatus() CopyStatus {
	var status CopyStatus
	reading := false
	for _, t := range f.tables.All {
		one := TableStatus{Name: t.Name, Stage: stageOf(t), Writes: f.seq.Writes(t)}
		for _, c := range t.Copies {
			one.Rows += c.Rows
		}
		if one.Estimate = one.Rows; one.Stage == Sweeping || one.Stage == Reading {
			one.Estimate, reading = max(one.Rows, t.Estimate), true
		}
		status.Rows, status.Estimate = status.Rows+one.Rows, status.Estimate+one.Estimate
		status.Tables = append(status.Tables, one)
	}
	if reading && f.copyRate.PerSecond >= 1 {
		status.RowsPerSecond = f.copyRate.PerSecond
		status.SecondsLeft = new(float64(status.Estimate-status.Rows) / status.RowsPerSecond)
	}
	return status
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

func stageOf(t *table.Table) Stage {
	switch {
	case !t.Swept():
		return Sweeping
	case t.Copied():
		return Copied
	}
	for _, c := range t.Copies {
		if !c.Done {
			return Reading
		}
	}
	return Indexing
}

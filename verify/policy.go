package verify

import (
	"fmt"
	"time"
)

// Policy says when a pipeline is verified unasked, and when a person must look.
type Policy struct {
	// A routine whose interval is zero never runs.
	RecentEvery, SampleEvery, FullEvery time.Duration
	RecentWithin                        time.Duration
	SamplePercent                       float64

	Repair  bool // routine passes mend what they find
	Strikes int  // repairs after which a row that is wrong again is frozen

	// Passing one of these suspends the repairs of routine passes.
	MaxDifferences int
	MaxPercent     float64
	Money          map[string]map[string]string // by table and column, the limit on one difference

	// A pipeline is level while it is under either of these.
	MaxLag    time.Duration
	MaxBehind int
}

// DefaultPolicy is the policy of a file that says nothing.
func DefaultPolicy() Policy {
	return Policy{
		RecentEvery: 5 * time.Minute, SampleEvery: time.Hour, FullEvery: 24 * time.Hour,
		RecentWithin: 30 * time.Minute, SamplePercent: 0.5,
		Repair: true, Strikes: 3, MaxDifferences: 100, MaxPercent: 0.01,
		MaxLag: time.Second, MaxBehind: 5,
	}
}

// Memory is how long changed keys are of use.
func (p Policy) Memory() time.Duration { return max(p.RecentWithin, p.SampleEvery) }

// retryFailed bounds the wait after a routine pass that failed.
const retryFailed = time.Hour

// Routine returns the routine pass of a mode and when it is due, or false if there is
// none. Before any has run, intervals count from the record's start.
func (p Policy) Routine(mode Mode, record Record) (request Request, due time.Time, ok bool) {
	request = Request{Mode: mode, Repair: p.Repair}
	var every time.Duration
	switch mode {
	case Recent:
		every, request.WithinSeconds = p.RecentEvery, p.RecentWithin.Seconds()
	case Sample:
		every, request.WithinSeconds, request.Percent = p.SampleEvery, p.SampleEvery.Seconds(), p.SamplePercent
	case Full:
		every = p.FullEvery
	}
	last, ran := record.Finished[Slot(mode)]
	switch {
	case !ran:
		due = record.Since.Add(every)
	case last.Error != "":
		due = last.FinishedAt.Add(min(every, retryFailed))
	default:
		due = last.FinishedAt.Add(every)
	}
	return request, due, every > 0
}

// breach says which threshold is passed by fresh differences among that many rows,
// with earlier ones not yet acknowledged, or returns "".
func (p Policy) breach(earlier, fresh, rows int64) string {
	switch {
	case fresh == 0:
		return ""
	case earlier+fresh > int64(p.MaxDifferences):
		return fmt.Sprintf("more than %d differences were found", p.MaxDifferences)
	case float64(fresh)*100 > p.MaxPercent*float64(max(rows, fresh)):
		return fmt.Sprintf("more than %g%% of the rows that a pass compared were different", p.MaxPercent)
	}
	return ""
}

// Progress is a pipeline's stream at one moment.
type Progress struct {
	Streaming bool
	Lag       *float64 // in seconds; nil if it is not known
	Behind    int64    // transactions
	Repairing bool
}

// Level reports whether the pipeline is as close to its source as being caught up
// demands. Few transactions excuse a lag only if no repair is pending.
func (p Policy) Level(now Progress) bool {
	return now.Streaming && now.Lag != nil &&
		(*now.Lag < p.MaxLag.Seconds() || now.Behind < int64(p.MaxBehind) && !now.Repairing)
}

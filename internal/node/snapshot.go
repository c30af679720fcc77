package node

import (
	"time"

	"syncer/cutover"
	"syncer/internal/config"
)

// Snapshot is what a node knows of a pipeline without asking a store or holding up a verb.
type Snapshot struct {
	Pipeline *config.Pipeline
	Status   Status
	Totals   Totals
	Reads    Reads
	// ReadsMovable says that MoveReads would not be refused outright.
	ReadsMovable bool
	// Gates are those of a switch away from the side that takes writes. Those that
	// need a look at the stores are shown as passed.
	Gates    []cutover.Gate
	Warnings []string // that finishing would give
	// Chained says that in the file another pipeline writes the source, and Fed that one does so now.
	Chained, Fed bool
}

// Totals count since this member started.
type Totals struct {
	Transactions, Changes, Copied, Commits, Repairs int64 // as in engine.Counters
	Retries, Stops                                  int64 // faults that ended an attempt
}

// Snapshots describes every pipeline, in the file's order.
func (n *Node) Snapshots() []Snapshot {
	all := make([]Snapshot, len(n.runners))
	for i, r := range n.runners {
		all[i] = r.snapshot()
	}
	return all
}

func (r *runner) snapshot() Snapshot {
	c, status, counters := r.record().Cutover, r.status(), &r.counters
	found := cutover.Findings{}
	found.AddProgress(r.progress(status, c))
	gates, _ := found.Judge(c.Writer.Other(), nil)
	return Snapshot{
		Pipeline: r.pipeline, Status: status, Gates: gates, Warnings: r.farewell(c, time.Now()).Warnings,
		Reads: r.describeReads(status), ReadsMovable: r.refuseReads() == nil,
		Chained: len(r.upstream) > 0, Fed: len(r.feeders()) > 0,
		Totals: Totals{
			Transactions: counters.Transactions.Load(), Changes: counters.Changes.Load(), Copied: counters.Copied.Load(),
			Commits: counters.Commits.Load(), Repairs: counters.Repairs.Load(), Retries: r.retries.Load(), Stops: r.stops.Load(),
		},
	}
}

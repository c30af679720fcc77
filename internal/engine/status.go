package engine

import (
	"sync/atomic"
	"time"

	"syncer/internal/engine/passive"
)

// Phase is how far a running flow has come.
type Phase string

// The phases of a flow.
const (
	Starting  Phase = "starting"
	Waiting   Phase = "waiting" // for upstream tables that do not exist yet
	Copying   Phase = "copying"
	Streaming Phase = "streaming"
)

// Status is a flow at one moment. A lag is the age of the oldest committed
// change that is not yet in the target, and nil whenever that is not known.
type Status struct {
	Phase      Phase          `json:"phase"`
	Epoch      uint64         `json:"epoch"`
	Activity   string         `json:"activity,omitempty"` // what it is busy with or waiting for, for people
	LagSeconds *float64       `json:"lag_seconds"`
	Copy       CopyStatus     `json:"copy"`
	Sources    []SourceStatus `json:"sources"`
	Lanes      []LaneStatus   `json:"lanes"`
}

// CopyStatus is the progress of the copy.
type CopyStatus struct {
	Rows          int64         `json:"rows"`
	Estimate      int64         `json:"estimate"`
	RowsPerSecond float64       `json:"rows_per_second"`
	SecondsLeft   *float64      `json:"seconds_left"` // nil unless rows are being copied
	Tables        []TableStatus `json:"tables"`
}

// Stage is how far the copy of one table has come.
type Stage string

// The stages of a table's copy, in order.
const (
	Sweeping Stage = "sweeping" // a recopy is checking the rows that the target already has
	Reading  Stage = "copying"
	Indexing Stage = "indexing"
	Copied   Stage = "done"
)

// TableStatus is the progress of one table.
type TableStatus struct {
	Name     string `json:"name"`
	Stage    Stage  `json:"stage"`
	Rows     int64  `json:"rows"`
	Estimate int64  `json:"estimate"`
	// Writes counts the rows that this flow has sent to each target shard.
	Writes []int64 `json:"writes"`
}

// SourceStatus describes one source server. Positions are GTID sets.
type SourceStatus struct {
	Name       string   `json:"name"`
	Executed   string   `json:"executed"` // what the server had committed when last asked
	Read       string   `json:"read"`
	Applied    string   `json:"applied"` // what every lane has, or did not need
	Behind     int64    `json:"transactions_behind"`
	LagSeconds *float64 `json:"lag_seconds"`
	// RetainedUntil is when the server may purge the oldest change that is not yet
	// applied. It is nil if the server keeps its log for ever, or that is not known.
	RetainedUntil *time.Time `json:"retained_until"`
}

// LaneStatus describes one target database.
type LaneStatus struct {
	Name       string            `json:"name"`
	Checkpoint map[string]string `json:"checkpoint"` // the stored GTID set of each source
	LagSeconds *float64          `json:"lag_seconds"`
	Repairing  bool              `json:"repairing"`
}

// Counters are totals that outlive a flow.
type Counters struct {
	Transactions atomic.Int64 // read from the sources
	Changes      atomic.Int64 // to followed tables, read from the sources
	Copied       atomic.Int64 // rows read by the copy
	Commits      atomic.Int64 // in the target
	Repairs      atomic.Int64 // keys that were read again from the origin
	Statements   atomic.Int64 // logged as text, on either side
	// Rows that others changed on the passive side. A restart may count some twice.
	DualWrites, Strays atomic.Int64
	LastStray          atomic.Pointer[passive.Stray]
}

func (c *Counters) sighted(seen passive.Sighting) {
	if seen.Stray == nil {
		c.DualWrites.Add(seen.Rows)
		return
	}
	c.Strays.Add(seen.Rows)
	c.LastStray.Store(seen.Stray)
}

// Package plan shows where a pipeline file would put the rows that its sources
// hold now, and what sharding costs each table. It writes nothing.
package plan

import "syncer/internal/sample"

// Limits say how much to read, and what to warn of.
type Limits struct {
	SampleRows int     // of each table; one that has no more is read whole
	Skew       float64 // of a shard over the mean
	HotShare   float64 // of the rows that the ten commonest keys hold
	// A table that is below all of these needs no sharding.
	TableRows, TableGigabytes, TableWrites int64
}

// DefaultLimits returns the usual ones.
func DefaultLimits() Limits {
	return Limits{SampleRows: 100_000, Skew: 1.5, HotShare: 0.2, TableRows: 50_000_000, TableGigabytes: 1000, TableWrites: 2000}
}

// Report has a Table for each table of each pipeline that writes MySQL.
type Report struct {
	Tables []*Table `json:"tables"`
}

// Table is the plan for one table of one pipeline. Unless Method is whole, its
// counts are estimates. Bytes are those of values, without indexes or overhead.
type Table struct {
	Pipeline string   `json:"pipeline"`
	Table    string   `json:"table"`
	From     string   `json:"from"` // the store that was read
	To       string   `json:"to"`
	Key      []string `json:"key"`

	Method   sample.Method `json:"method"`
	RowsRead int           `json:"rows_read"`
	Runs     int           `json:"runs"`

	SourceRows      int64    `json:"source_rows"`
	DiskBytes       int64    `json:"disk_bytes"`
	WritesPerSecond *float64 `json:"writes_per_second"`
	NeedsSharding   bool     `json:"needs_sharding"`

	Rows       int64   `json:"rows"` // that reach the target
	Filtered   int64   `json:"filtered"`
	Unroutable int64   `json:"unroutable"`
	Shards     []Shard `json:"shards"`
	RowSkew    float64 `json:"row_skew"` // the largest shard over the mean
	ByteSkew   float64 `json:"byte_skew"`

	HotKeys  []HotKey  `json:"hot_keys"`
	HotShare float64   `json:"hot_share"`
	Moves    Moves     `json:"moves"`
	Warnings []Warning `json:"warnings"`

	broadcast bool
}

// Shard is what one target table would hold.
type Shard struct {
	Shard    int    `json:"shard"`
	Entry    string `json:"entry"` // the name of the store's mysql entry
	Table    string `json:"table"`
	Rows     int64  `json:"rows"`
	Bytes    int64  `json:"bytes"`
	Margin   int64  `json:"margin"` // of Rows, from sampling, at 95% confidence
	Overfull bool   `json:"overfull"`
}

// HotKey is one of the commonest values of the shard key.
type HotKey struct {
	Key   string `json:"key"`
	Shard int    `json:"shard"`
	Rows  int64  `json:"rows"`
}

// Moves gives shares of the rows, from 0 to 1.
type Moves struct {
	Table  float64  `json:"to_another_table"`
	Server float64  `json:"to_another_server"`
	Later  []Resize `json:"later"`
}

// Resize is what a later change of the number of shards would move.
type Resize struct {
	Shards int     `json:"shards"`
	Share  float64 `json:"share"`
}

// Warning is something to settle before the migration.
type Warning struct {
	Kind string `json:"kind"`
	What string `json:"what"`
	Fix  string `json:"fix"`
}

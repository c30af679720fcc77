// Package config reads the pipeline file. What it returns is typed, defaulted
// and valid; what it refuses, it refuses all at once, with lines and fixes.
package config

import (
	"time"

	"syncer/internal/mysqlconn"
	"syncer/reads"
	"syncer/route"
	"syncer/schema"
	"syncer/transform"
	"syncer/verify"
)

// File is a valid pipeline file.
type File struct {
	Path      string
	Stores    map[string]*Store
	Pipelines []*Pipeline // in the file's order
}

// Store is somewhere rows live.
type Store struct {
	Name   string
	MySQL  []Database // empty for another kind of store
	Kafka  *Kafka
	Search *Search

	layouts    map[string]*route.Layout
	publishers map[string]*Pipeline // of each table of a Kafka store
}

// Database is one MySQL database of a store.
type Database struct {
	Name     string // its label: the one given, or else its index in the store
	Endpoint mysqlconn.Endpoint
	Replicas []mysqlconn.Endpoint
}

// Pipeline keeps tables of one store in step with another.
type Pipeline struct {
	Name      string
	From, To  *Store
	Tables    []Table
	DualWrite bool // the application writes the target too, so it may have rows already
	// DeadLetters has a row that the target rejects recorded and passed over, and not stop the pipeline.
	DeadLetters bool
	Copy        CopyPolicy
	Cutover     CutoverPolicy
	Verify      verify.Policy
	Reads       reads.Policy
	// Reversed says that From and To are exchanged against the file.
	Reversed bool

	grows bool // the stores may share shards
}

// Table is one table of a pipeline.
type Table struct {
	Name      string
	Transform *transform.Transform // nil if rows pass unchanged
	Indexes   *schema.Indexing     // nil if the target has the source's
}

// CopyPolicy limits the load that the copy puts on the source. Zero means no limit.
type CopyPolicy struct {
	FromReplica       bool
	RowsPerSecond     int
	Hours             Hours
	MaxThreadsRunning int
	MaxReplicaLag     time.Duration
}

// Layout says where a table's rows live. It is nil for a table that has no
// layout entry and that no pipeline moves from or to this store.
func (s *Store) Layout(table string) *route.Layout { return s.layouts[table] }

// Tables lists, sorted, the tables that have a Layout.
func (s *Store) Tables() []string { return sortedKeys(s.layouts) }

package table

import (
	"context"
	"fmt"
	"slices"

	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/stream"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

// Config is what the tables of a flow are made of.
type Config struct {
	Pipeline *config.Pipeline
	Monitor  *wake.Monitor
	Streams  []*stream.Stream
	Chain    *chain.Chain // nil unless the source store is Kafka
	Lanes    *lane.Set
	Trials   ddl.Trials
}

// Set is the tables of one flow.
type Set struct {
	All []*Table

	monitor *wake.Monitor
	lanes   *lane.Set
}

// NewSet returns the pipeline's tables that have rows to move. None has a note yet.
func NewSet(c Config) *Set {
	s := &Set{monitor: c.Monitor, lanes: c.Lanes}
	for _, spec := range c.Pipeline.Tables {
		if len(c.Pipeline.Moving(c.Pipeline.To, spec)) > 0 {
			s.All = append(s.All, newTable(c, spec))
		}
	}
	return s
}

// Named returns the table of that name, or nil.
func (s *Set) Named(name string) *Table {
	for _, t := range s.All {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Copied reports whether every table is.
func (s *Set) Copied() bool {
	return !slices.ContainsFunc(s.All, func(t *Table) bool { return !t.Copied() })
}

// Revisions changes whenever the definition of a table does.
func (s *Set) Revisions() (sum int) {
	for _, t := range s.All {
		sum += t.Note.Revision
	}
	return sum
}

// CopyAgain returns the error that ends the flow so that the next one begins the tables
// anew. That also removes the rows that their origin no longer has, and passes over
// the transaction that is the reason.
func (s *Set) CopyAgain(ctx context.Context, tables []*Table, reason string) error {
	s.monitor.Do(func() { MarkStale(tables) })
	if err := s.lanes.Flush(ctx); err != nil {
		return err
	}
	return fault.Transient(fmt.Errorf("copying again, because %s", reason))
}

// AwaitRepairs returns once the doubts of all commits so far are repaired.
func (s *Set) AwaitRepairs(ctx context.Context) error {
	// Doubts that were settled by ordering a new copy are not repaired in this flow.
	return s.lanes.AwaitRepairs(ctx, func() bool { return !slices.ContainsFunc(s.All, func(t *Table) bool { return t.Note.Stale }) })
}

// Package table holds what a flow knows of each of its tables: the shards at both ends,
// the note and the cursors, and how those reach the lanes.
//
// A method that takes a context enters the flow's monitor itself, as does Schema. Others that
// use what it guards are called inside it, or before the flow has started.
package table

import (
	"slices"
	"sync"

	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/notes"
	"syncer/internal/engine/place"
	"syncer/internal/engine/stream"
	"syncer/internal/wake"
	"syncer/position"
	"syncer/route"
	"syncer/source"
	"syncer/transform"
)

// Table is one table of the pipeline, at both ends.
type Table struct {
	Name      string
	Transform *transform.Transform
	// FromOrigin is Transform after those of the pipelines upstream, for rows that windows read.
	FromOrigin  *transform.Transform
	Target      place.Target
	Shards      []route.Shard // of the target's layout, but for those that the source store has too
	Origins     []*Origin
	LayoutPrint string
	Link        *chain.Link // nil unless the table is read from a topic

	// Altering is held, outside the monitor, by whoever changes the target's shard tables.
	Altering sync.Mutex
	// DDL is used by whoever holds the sequencer frozen, or before the flow has started.
	DDL *ddl.Table

	monitor *wake.Monitor
	lanes   []*lane.Lane

	// The monitor guards the rest.
	Note         notes.Table
	Sweep, Index *notes.Cursor
	Copies       map[*stream.Stream]*notes.Cursor
	Estimate     int64 // of its rows in the source
}

// Origin is one of a table's shards in the source store.
type Origin struct {
	source.Shard
	Stream *stream.Stream
}

func newTable(c Config, spec config.Table) *Table {
	p := c.Pipeline
	to := p.To.Layout(spec.Name)
	t := &Table{
		Name: spec.Name, Transform: spec.Transform, FromOrigin: spec.Transform,
		Target: place.Target{Pipeline: p.Name, Layout: to}, Shards: p.Shards(p.To, spec), LayoutPrint: p.LayoutPrint(spec),
		monitor: c.Monitor, lanes: c.Lanes.All,
		Sweep: notes.NewCursor("sweep", spec.Name), Index: notes.NewCursor("index", spec.Name), Copies: map[*stream.Stream]*notes.Cursor{},
	}
	if len(t.Shards) < len(to.Shards()) {
		t.Target.Moving = p.Moving(p.To, spec)
	}
	add := func(s *stream.Stream, at source.Place) {
		t.Origins = append(t.Origins, &Origin{Place: at, Of: t.Name, Index: len(t.Origins), Stream: s})
		t.Copies[s] = notes.NewCursor(notes.CopyJob(s.ID()), t.Name)
	}
	if c.Chain != nil {
		t.Link = c.Chain.Link(t.Name)
		t.FromOrigin = t.Transform.After(t.Link.Transform)
		for _, at := range t.Link.Origins {
			add(c.Streams[0], at)
		}
	} else {
		for _, shard := range p.Origins(spec) {
			s := c.Streams[slices.IndexFunc(c.Streams, func(s *stream.Stream) bool { return s.Holds(shard.Database) })]
			add(s, source.Place{Database: p.From.MySQL[shard.Database].Endpoint.Database(), Table: shard.Table})
		}
	}
	t.DDL = t.newDDL(c.Trials, p.Indexing(spec))
	return t
}

// Lane returns that of a target shard.
func (t *Table) Lane(shard int) *lane.Lane { return t.lanes[t.Shards[shard].Database] }

// TargetPlace returns where a target shard is.
func (t *Table) TargetPlace(shard int) source.Place {
	return source.Place{Database: t.Lane(shard).Database, Table: t.Shards[shard].Table}
}

// Cursors returns those of all the table's jobs.
func (t *Table) Cursors() []*notes.Cursor {
	all := []*notes.Cursor{t.Sweep, t.Index}
	for _, c := range t.Copies {
		all = append(all, c)
	}
	return all
}

// OriginsOn returns the table's source shards on one server.
func (t *Table) OriginsOn(s *stream.Stream) []*Origin {
	return slices.DeleteFunc(slices.Clone(t.Origins), func(o *Origin) bool { return o.Stream != s })
}

// ShardsOn returns the indexes of OriginsOn.
func (t *Table) ShardsOn(s *stream.Stream) []int {
	var shards []int
	for _, o := range t.OriginsOn(s) {
		shards = append(shards, o.Index)
	}
	return shards
}

// Follows reports whether a transaction was committed after the table's copy began.
func (t *Table) Follows(s *stream.Stream, g position.GTID) bool { return !t.Note.Since[s.ID()].Has(g) }

// Noticed reports whether the table's note accounts for the statement of a transaction.
func (t *Table) Noticed(s *stream.Stream, g position.GTID) bool {
	return !t.Follows(s, g) || t.Note.Followed[s.ID()] == g
}

// Merged reports whether changes to one key can come from more than one source shard.
// Those in a topic have been put in one order already.
func (t *Table) Merged() bool { return len(t.Origins) > 1 && t.Link == nil }

// Swept reports whether the target is rid of the rows that it should not have.
func (t *Table) Swept() bool { return t.Sweep.Done && !t.Note.Stale }

// Copied reports whether the copy is complete, with its indexes.
func (t *Table) Copied() bool { return t.Swept() && t.Index.Done }

// CopiesOfRow is the number of lanes that each of the table's rows enters.
func (t *Table) CopiesOfRow() int {
	if t.Target.Layout.Broadcast() {
		return len(t.Shards)
	}
	return 1
}

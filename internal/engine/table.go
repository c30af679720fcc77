package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"syncer/change"
	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/notes"
	"syncer/internal/engine/place"
	"syncer/position"
	"syncer/route"
	"syncer/source"
	"syncer/transform"
)

// table is one table of the pipeline, at both ends.
type table struct {
	name        string
	transform   *transform.Transform
	target      place.Target
	shards      []route.Shard // of the target's layout, but for those that the source store has too
	origins     []*origin
	layoutPrint string
	// fromOrigin is transform after those of the pipelines upstream, for rows that windows read.
	fromOrigin *transform.Transform
	link       *chain.Link // nil unless the table is read from a topic

	// altering is held, outside the monitor, by whoever changes the target's shard tables.
	altering sync.Mutex
	// ddl is used by whoever holds the flow frozen, or before the flow has started.
	ddl *ddl.Table

	// The monitor guards the rest.
	note notes.Table
	// generation counts the statements that may have changed a source shard's shape.
	generation int
	// shapes interns the shapes of output rows, so that a row folds with the one it
	// replaces whether it came from the stream or from a window.
	shapes  map[string]*change.Table
	windows []*window

	sweep, index *notes.Cursor
	copies       map[*stream]*notes.Cursor
	estimate     int64
	writes       []int64 // for each of shards
}

// origin is one of a table's shards in the source store.
type origin struct {
	source.Shard
	stream *stream
	known  atomic.Pointer[knownShape]
}

type knownShape struct {
	shape      *change.Table
	exists     bool
	generation int
}

func (f *Flow) newTable(spec config.Table) *table {
	p := f.cfg.Pipeline
	to := p.To.Layout(spec.Name)
	t := &table{
		name: spec.Name, transform: spec.Transform, fromOrigin: spec.Transform, target: place.Target{Pipeline: p.Name, Layout: to}, shards: p.Shards(p.To, spec),
		layoutPrint: p.LayoutPrint(spec),
		shapes:      map[string]*change.Table{},
		sweep:       notes.NewCursor("sweep", spec.Name),
		index:       notes.NewCursor("index", spec.Name),
		copies:      map[*stream]*notes.Cursor{},
	}
	t.writes = make([]int64, len(t.shards))
	if len(t.shards) < len(to.Shards()) {
		t.target.Moving = p.Moving(p.To, spec)
	}
	add := func(s *stream, at source.Place) {
		t.origins = append(t.origins, &origin{Shard: source.Shard{Place: at, Of: t.name, Index: len(t.origins)}, stream: s})
		t.copies[s] = notes.NewCursor(notes.CopyJob(s.id), t.name)
	}
	if f.chain != nil {
		t.link = f.chain.Link(t.name)
		t.fromOrigin = t.transform.After(t.link.Transform)
		for _, at := range t.link.Origins {
			add(f.streams[0], at)
		}
	} else {
		for _, shard := range p.Origins(spec) {
			s := f.streams[slices.IndexFunc(f.streams, func(s *stream) bool { return s.Holds(shard.Database) })]
			add(s, source.Place{Database: p.From.MySQL[shard.Database].Endpoint.Database(), Table: shard.Table})
		}
	}
	t.ddl = f.newDDL(t, p.Indexing(spec))
	return t
}

// table returns the pipeline's table of that name, or nil.
func (f *Flow) table(name string) *table {
	for _, t := range f.tables {
		if t.name == name {
			return t
		}
	}
	return nil
}

func (f *Flow) targetPlace(t *table, shard int) source.Place {
	at := t.shards[shard]
	return source.Place{Database: f.lanes.All[at.Database].Database, Table: at.Table}
}

func (t *table) cursors() []*notes.Cursor {
	all := []*notes.Cursor{t.sweep, t.index}
	for _, c := range t.copies {
		all = append(all, c)
	}
	return all
}

// originsOn returns the table's source shards on one server.
func (t *table) originsOn(s *stream) []*origin {
	return slices.DeleteFunc(slices.Clone(t.origins), func(o *origin) bool { return o.stream != s })
}

// noticed reports whether the table's note accounts for the statement of a transaction.
func (t *table) noticed(s *stream, g position.GTID) bool {
	return !t.follows(s, g) || t.note.Followed[s.id] == g
}

func (t *table) shardsOn(s *stream) []int {
	var shards []int
	for _, o := range t.originsOn(s) {
		shards = append(shards, o.Index)
	}
	return shards
}

// merged reports whether changes to one key can come from more than one source shard.
// Those in a topic have been put in one order already.
func (t *table) merged() bool { return len(t.origins) > 1 && t.link == nil }

func (t *table) stage() Stage {
	if !t.sweep.Done || t.note.Stale {
		return Sweeping
	}
	if t.index.Done {
		return Copied
	}
	for _, c := range t.copies {
		if !c.Done {
			return Reading
		}
	}
	return Indexing
}

// shapeOf returns the shape that a source shard has now, for reading it through w.
// If that is newer than the stream knows, the statement that made it so voids w.
// A shard that was dropped with a person's consent has no rows, and its last shape.
func (f *Flow) shapeOf(ctx context.Context, w *window, o *origin, reader source.Reader) (shape *change.Table, exists bool, err error) {
	if known := o.known.Load(); known != nil && known.generation == w.generation {
		return known.shape, known.exists, nil
	}
	record, err := f.originSchema(ctx, w.table)
	if err != nil {
		return nil, false, err
	}
	def := record.Origin(o.Index)
	if exists = !record.Gone[o.Index]; exists {
		if def, err = reader.Describe(ctx, o.Place); err != nil {
			return nil, false, err
		}
	}
	if def == nil {
		return nil, false, f.missing(o)
	}
	if shape = def.Shape(o.Of); len(shape.Key) == 0 {
		return nil, false, place.Keyless(o.Of)
	}
	o.known.Store(&knownShape{shape, exists, w.generation})
	return shape, exists, nil
}

// reshaped forgets all that was derived from the table's shape and voids its open
// windows. The lanes must hold none of its rows.
func (f *Flow) reshaped(t *table) {
	t.generation++
	clear(t.shapes)
	for shape, p := range f.plans {
		if p.table == t {
			delete(f.plans, shape)
		}
	}
	for _, l := range f.lanes.All {
		l.Batch().Reshaped = true
	}
}

// copiesOfRow is the number of lanes that each of the table's rows enters.
func (t *table) copiesOfRow() int {
	if t.target.Layout.Broadcast() {
		return len(t.shards)
	}
	return 1
}

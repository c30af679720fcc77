package shardkit

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"syncer/cutover"
	"syncer/route"
)

// Table is one of the pipeline's tables, on both sides.
type Table struct {
	kit     *Kit
	name    string
	layouts [2]*route.Layout
	columns []string
	spans   [2][2]int // of each side's keys among columns
	// moves says for each shard of the target that it is not the source's own table.
	moves []bool
	// beside holds the tables that a statement on one of this table's shards can name, on either side.
	beside map[string]*Table
}

func newTables(k *Kit) map[string]*Table {
	tables := map[string]*Table{}
	for _, listed := range k.pipeline.Tables {
		from, to := k.pipeline.From.Layout(listed.Name), k.pipeline.To.Layout(listed.Name)
		t := &Table{kit: k, name: listed.Name, layouts: [2]*route.Layout{from, to}, columns: to.Columns(),
			moves: make([]bool, len(to.Shards())), beside: map[string]*Table{}}
		t.spans = [2][2]int{{0, len(t.columns)}, {0, len(t.columns)}}
		if !slices.Equal(from.Columns(), to.Columns()) {
			t.columns = slices.Concat(to.Columns(), from.Columns())
			t.spans[cutover.From] = [2]int{len(to.Columns()), len(t.columns)}
		}
		for _, shard := range k.pipeline.Moving(k.pipeline.To, listed) {
			t.moves[shard] = true
		}
		tables[t.name] = t
	}
	for _, t := range tables {
		for name, other := range tables {
			if together(t.layouts[cutover.From], other.layouts[cutover.From]) && together(t.layouts[cutover.To], other.layouts[cutover.To]) {
				t.beside[name] = other
			}
		}
	}
	return tables
}

func split(l *route.Layout) bool { return len(l.Columns()) > 0 }

// together reports whether each shard of one layout has the other's rows for its keys in its database.
// A layout that is not split has a copy in every database of its store.
func together(l, other *route.Layout) bool {
	return !split(other) || l.SplitsLike(other) &&
		slices.EqualFunc(l.Shards(), other.Shards(), func(a, b route.Shard) bool { return a.Database == b.Database })
}

// Columns lists the columns whose values Key takes: the target's shard key, and then
// the source's if that is another.
func (t *Table) Columns() []string { return slices.Clone(t.columns) }

// At is where some rows are, on both sides. A key without a shard fails when it is used.
type At struct {
	table  *Table
	shards [2]int
	key    route.Key // for the log
	// subject stands for the key, and id for the row if that is known. Without a key they are equal.
	subject, id uint64
	err         error
}

func hashKey(key route.Key) uint64 {
	var text [64]byte
	return xxhash.Sum64(key.AppendText(text[:0]))
}

// hashID keeps ids apart from keys of the same value.
func hashID(id int64) uint64 { return ^hashKey(route.Int(id)) }

// Key finds the rows with these values of Columns. It does not allocate.
func (t *Table) Key(keys ...route.Key) At {
	at := At{table: t}
	if len(keys) != len(t.columns) {
		at.err = fmt.Errorf("table %s is found by %q, and %d values are given", t.name, t.columns, len(keys))
		return at
	}
	for s, layout := range t.layouts {
		shard, err := layout.Locate(keys[t.spans[s][0]:t.spans[s][1]]...)
		at.shards[s], at.err = shard, cmp.Or(at.err, err)
	}
	if len(keys) > 0 {
		at.key = keys[0]
	}
	at.subject = hashKey(at.key)
	at.id = at.subject
	return at
}

// ID finds the row with a gene id. Using it fails with route.ErrNoGene if the id or
// a side that is split has no gene. It does not allocate.
func (t *Table) ID(id int64) At {
	at := At{table: t, key: route.Int(id), subject: hashID(id), id: hashID(id)}
	for s, layout := range t.layouts {
		if t.spans[s][0] < t.spans[s][1] {
			shard, err := layout.LocateGene(uint64(id))
			if id < 0 && layout.Gene().From > 0 {
				err = route.ErrNoGene
			}
			at.shards[s], at.err = shard, cmp.Or(at.err, err)
		}
	}
	return at
}

// WithID names the row that a write is about, so that reads by its id see the write too.
func (at At) WithID(id int64) At {
	at.id = hashID(id)
	return at
}

// geneSide is the side whose gene new ids carry.
func (t *Table) geneSide() cutover.Side {
	if t.layouts[cutover.To].Gene().Column == "" {
		return cutover.From
	}
	return cutover.To
}

// GeneBits returns how many low bits of the table's ids are the gene.
func (t *Table) GeneBits() int { return t.layouts[t.geneSide()].Gene().Bits }

// Gene returns what the id of a new row with this shard key must carry: the routed slot.
func (t *Table) Gene(keys ...route.Key) (uint64, error) {
	return t.layouts[t.geneSide()].GeneOf(keys...)
}

// Place is one physical table.
type Place struct {
	Store    string
	Database string // its name on the server
	Table    string
	DB       *sql.DB // a pool that has Database selected
}

// Place returns where the rows are on the side that takes writes. It does not allocate.
// Statements that go straight to its DB are neither retried nor written twice.
func (at At) Place() (Place, error) {
	if at.err != nil {
		return Place{}, at.err
	}
	return at.place(at.table.kit.view.Load().writer), nil
}

func (at At) shard(s cutover.Side) route.Shard { return at.table.layouts[s].Shards()[at.shards[s]] }

func (at At) place(s cutover.Side) Place {
	store, shard := &at.table.kit.sides[s], at.shard(s)
	return Place{store.Name, store.MySQL[shard.Database].Endpoint.Database(), shard.Table, store.pools[shard.Database]}
}

// moves reports whether the rows are in two places.
func (at At) moves() bool { return at.table.moves[at.shards[cutover.To]] }

// neighbour returns the physical name of a table, as seen from the rows' shard.
func (at At) neighbour(s cutover.Side, name string) (string, error) {
	other, ok := at.table.beside[name]
	if !ok {
		return "", fmt.Errorf("{%s} is not a table of the pipeline that lies beside %s; give both the same key, route and placement, or broadcast it",
			name, at.table.name)
	}
	if layout := other.layouts[s]; split(layout) {
		return layout.Shards()[at.shards[s]].Table, nil
	}
	return other.layouts[s].Shards()[at.shard(s).Database].Table, nil
}

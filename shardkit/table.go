package shardkit

import (
	"slices"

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
	// kinds are equal, on each side, for tables whose rows of any key share a shard number and a database.
	// That of a table which is not split is zero.
	kinds [2]int
}

func newTables(k *Kit) map[string]*Table {
	tables := map[string]*Table{}
	var seen [2]layoutKinds
	for _, listed := range k.pipeline.Tables {
		from, to := k.pipeline.From.Layout(listed.Name), k.pipeline.To.Layout(listed.Name)
		t := &Table{kit: k, name: listed.Name, layouts: [2]*route.Layout{from, to}, columns: to.Columns(),
			moves: make([]bool, len(to.Shards()))}
		t.spans = [2][2]int{{0, len(t.columns)}, {0, len(t.columns)}}
		if !slices.Equal(from.Columns(), to.Columns()) {
			t.columns = slices.Concat(to.Columns(), from.Columns())
			t.spans[cutover.From] = [2]int{len(to.Columns()), len(t.columns)}
		}
		for _, shard := range k.pipeline.Moving(k.pipeline.To, listed) {
			t.moves[shard] = true
		}
		for s, layout := range t.layouts {
			t.kinds[s] = seen[s].of(layout)
		}
		tables[t.name] = t
	}
	return tables
}

func split(l *route.Layout) bool { return len(l.Columns()) > 0 }

// layoutKinds has one layout of each kind that is met in a store.
type layoutKinds []*route.Layout

func (kinds *layoutKinds) of(l *route.Layout) int {
	if !split(l) {
		return 0
	}
	i := slices.IndexFunc(*kinds, func(other *route.Layout) bool {
		return l.SplitsLike(other) && slices.EqualFunc(l.Shards(), other.Shards(), func(a, b route.Shard) bool { return a.Database == b.Database })
	})
	if i < 0 {
		i, *kinds = len(*kinds), append(*kinds, l)
	}
	return i + 1
}

// liesBeside reports whether a statement on any of the other's shards can name the table,
// on either side. One that is not split has a copy in every database of its store.
func (t *Table) liesBeside(other *Table) bool {
	for s, kind := range t.kinds {
		if kind != 0 && kind != other.kinds[s] {
			return false
		}
	}
	return true
}

// Columns lists the columns whose values Key takes: the target's shard key, and then
// the source's if that is another.
func (t *Table) Columns() []string { return slices.Clone(t.columns) }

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

package shardkit

import (
	"cmp"
	"database/sql"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"syncer/cutover"
	"syncer/route"
)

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

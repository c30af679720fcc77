// Package passive tells what the transactions on the side that takes no writes mean
// for a pipeline's tables there. It does no I/O.
package passive

import (
	"slices"
	"strings"
	"time"

	"syncer/change"
	"syncer/loopguard"
	"syncer/schema/statement"
	"syncer/sink"
	"syncer/source"
)

// Judge is given every transaction of one server, in order.
type Judge struct {
	shards   []source.Shard
	tables   map[string]bool
	guard    *loopguard.Guard
	untraced func() bool
	dual     bool // the transaction in progress is a dual write
}

// New returns the judge of a pipeline's shards on one server. Only a fence's triggers can
// tell a dual write from any other; untraced reports whether dual writes come without them.
func New(identity string, shards []source.Shard, untraced func() bool) *Judge {
	j := &Judge{shards: shards, tables: map[string]bool{}, guard: loopguard.New(identity), untraced: untraced}
	for _, shard := range shards {
		j.tables[shard.Of] = true
	}
	return j
}

// Follows lists the tables whose changes the judge must be given.
func (j *Judge) Follows() []source.Shard {
	return append([]source.Shard{loopguard.Lanes, loopguard.DualWrites}, j.shards...)
}

// Sighting is what the rows of a transaction, or of a piece of one, come to.
type Sighting struct {
	Doubts []sink.Doubt // for each key that others have written
	Rows   int64        // that they have changed
	Stray  *Stray       // the first of those; nil for a dual write
	Echo   bool         // as in loopguard's Filter
}

// Stray is a write that was neither the pipeline's nor a dual write.
type Stray struct {
	At          time.Time `json:"at"`
	Place       string    `json:"place"` // the database and shard table
	Key         string    `json:"key"`
	Transaction string    `json:"transaction"`
}

// Sight finds the rows that others than the pipeline have changed.
func (j *Judge) Sight(txn *change.Transaction) Sighting {
	changes, _, echo := j.guard.Filter(txn)
	traced := slices.ContainsFunc(changes, func(c change.Change) bool { return c.Table.Name == loopguard.DualWrites.Of })
	j.dual = traced || txn.Offset > 0 && j.dual || j.untraced()
	seen := Sighting{Echo: echo}
	for _, c := range changes {
		if !j.tables[c.Table.Name] {
			continue
		}
		var key change.Row
		for _, row := range []change.Row{c.Before, c.After} {
			if row == nil {
				continue
			}
			if next := c.Table.AppendKey(nil, row); !slices.Equal(next, key) {
				key = next
				seen.Doubts = append(seen.Doubts, sink.Doubt{Table: c.Table.Name, Shard: c.Shard, Key: key, Damage: !j.dual})
			}
		}
		if seen.Rows++; !j.dual && seen.Stray == nil {
			i := slices.IndexFunc(j.shards, func(s source.Shard) bool { return s.Of == c.Table.Name && s.Index == c.Shard })
			seen.Stray = &Stray{txn.Committed.UTC(), j.shards[i].String(), c.Table.DescribeKey(key), txn.GTID.String()}
		}
	}
	return seen
}

// Disturbed returns the tables that a transaction may have changed without logging rows, and how.
func (j *Judge) Disturbed(txn *change.Transaction) (tables []string, what string) {
	note := func(how string, hit func(source.Place) bool) {
		for _, shard := range j.shards {
			if hit(shard.Place) && !slices.Contains(tables, shard.Of) {
				tables, what = append(tables, shard.Of), how
			}
		}
	}
	if txn.Unseen {
		note("an XA transaction that was prepared before the watch began", func(source.Place) bool { return true })
	}
	for _, text := range txn.Statements {
		if strings.HasPrefix(text.SQL, loopguard.StatementMark) {
			continue
		}
		for _, effect := range statement.Read(text) {
			note("statement `"+statement.Summary(text)+"`", func(at source.Place) bool { return touches(effect, at) })
		}
	}
	return tables, what
}

func touches(e statement.Effect, at source.Place) bool {
	is := func(name statement.Name) bool {
		return strings.EqualFold(name.Database, at.Database) && strings.EqualFold(name.Table, at.Table)
	}
	if e.Verb == statement.Write || e.Verb == statement.DropDatabase {
		return strings.EqualFold(e.Name.Database, at.Database)
	}
	return is(e.Name) && !e.IfAbsent || e.Verb == statement.Rename && is(e.Other)
}

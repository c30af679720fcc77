package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/loopguard"
	"syncer/position"
	"syncer/schema/statement"
	"syncer/sink"
	"syncer/source"
)

// lookoutID is the key, in a lane's checkpoint, of how far its own server's log is watched.
const lookoutID = -1

// lookout follows the log of one target server for writes that are not the
// pipeline's. Each becomes a doubt, which commits with the lookout's position.
type lookout struct {
	stream
	lanes []*lane
	dual  bool // the transaction in progress is a dual write
}

// Stray is a write to the passive side that was neither the pipeline's nor a dual write.
type Stray struct {
	At          time.Time `json:"at"`
	Place       string    `json:"place"` // the database and shard table
	Key         string    `json:"key"`
	Transaction string    `json:"transaction"`
}

// postLookouts resumes each target server's lookout, or begins it at the present.
func (f *Flow) postLookouts(ctx context.Context) error {
	if !f.cfg.Watch && !f.cfg.Pipeline.DualWrite {
		return nil
	}
	servers, err := f.ends.TargetServers(ctx)
	if err != nil {
		return err
	}
	for _, server := range servers {
		o := &lookout{stream: stream{Host: server, id: server.ID(), guard: loopguard.New(f.identity)}}
		var saved []position.Set
		for _, i := range server.Databases {
			l := f.lanes[i]
			l.lookout, o.lanes = o, append(o.lanes, l)
			if progress, ok := l.resume[lookoutID]; ok {
				saved = append(saved, progress.Done)
			} else {
				l.unsaved = true
			}
		}
		if len(saved) == 0 {
			observed, err := server.Observe(ctx)
			if err != nil {
				return err
			}
			saved = append(saved, observed.Executed)
		}
		o.seen = saved[0]
		for _, set := range saved {
			o.seen = o.seen.Intersect(set)
		}
		f.lookouts = append(f.lookouts, o)
	}
	return nil
}

func (f *Flow) keepWatch(ctx context.Context, o *lookout) error {
	shards := []source.Shard{loopguard.Lanes, loopguard.DualWrites}
	for _, t := range f.tables {
		for i := range t.shards {
			if f.laneOf(t, i).lookout == o {
				shards = append(shards, source.Shard{Place: f.targetPlace(t, i), Of: t.name, Index: i})
			}
		}
	}
	var from position.Set
	f.do(func() { from = o.seen.Clone() })
	return o.Follow(ctx, shards, from, func(block change.Block) error {
		if block.Rotated {
			f.do(o.moved)
		}
		for i := range block.Transactions {
			if err := f.sight(ctx, o, shards, &block.Transactions[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *lookout) moved() {
	for _, l := range o.lanes {
		l.unsaved = true
	}
}

func (f *Flow) sight(ctx context.Context, o *lookout, shards []source.Shard, txn *change.Transaction) error {
	f.cfg.Counters.Statements.Add(int64(len(txn.Statements)))
	if tables, what := f.disturbed(shards, txn); len(tables) > 0 {
		id := "passive-" + txn.GTID.String()
		switch f.decision(id) {
		case ddl.Undecided:
			return f.held(id, fmt.Sprintf("store %s, table %s, transaction %s, %s", f.cfg.Pipeline.To.Name, tables[0].name, txn.GTID, what), &ddl.Held{
				Cause: "it ran on the side that takes no writes, where no fence can stop it and no row tells what it did",
				Apply: "copies the table again from store " + f.cfg.Pipeline.From.Name, Skip: "takes the table's rows and columns to be unharmed"})
		case ddl.Apply:
			// The position passes the statement only in the commit that orders the copy.
			f.do(func() {
				for _, t := range tables {
					t.note.Stale = true
					f.saveTable(t)
				}
				o.pass(txn)
			})
			return f.copyAgain(ctx, tables, "of transaction "+txn.GTID.String()+" on the passive side")
		case ddl.Skip:
		}
	}
	changes, _, echo := o.guard.Filter(txn)
	var stray *Stray
	err := f.when(ctx, func() bool { return len(changes) == 0 || f.hasRoom(batchBudget) }, func() {
		stray = f.doubt(o, txn, changes)
		if o.pass(txn); !echo {
			o.moved()
		}
	})
	if stray != nil {
		f.cfg.Counters.LastStray.Store(stray)
		f.cfg.Log.Warn("stray write on the passive side; repairing it", "table", stray.Place, "key", stray.Key, "transaction", stray.Transaction)
	}
	return err
}

// doubt has the keys of the changes repaired, and returns the first if it is stray.
func (f *Flow) doubt(o *lookout, txn *change.Transaction, changes []change.Change) (stray *Stray) {
	traced := slices.ContainsFunc(changes, func(c change.Change) bool { return c.Table.Name == loopguard.DualWrites.Of })
	// Only a fence's triggers can tell a dual write from any other.
	o.dual = traced || txn.Offset > 0 && o.dual || f.cfg.Pipeline.DualWrite && (f.cfg.Fenced == nil || !f.cfg.Fenced())
	for _, c := range changes {
		t := f.table(c.Table.Name)
		if t == nil {
			continue
		}
		l := f.laneOf(t, c.Shard)
		l.holds(time.Now())
		var key change.Row
		for _, row := range []change.Row{c.Before, c.After} {
			if row == nil {
				continue
			}
			if next := c.Table.AppendKey(nil, row); !slices.Equal(next, key) {
				key = next
				l.open.Doubt(sink.Doubt{Table: t.name, Shard: c.Shard, Key: key, Damage: !o.dual})
			}
		}
		if o.dual {
			f.cfg.Counters.DualWrites.Add(1)
		} else if f.cfg.Counters.Strays.Add(1); stray == nil {
			stray = &Stray{txn.Committed.UTC(), f.targetPlace(t, c.Shard).String(), c.Table.DescribeKey(key), txn.GTID.String()}
		}
	}
	return stray
}

// disturbed returns the tables that a transaction may have changed without logging rows, and how.
func (f *Flow) disturbed(shards []source.Shard, txn *change.Transaction) (tables []*table, what string) {
	note := func(how string, hit func(source.Place) bool) {
		for _, shard := range shards {
			if t := f.table(shard.Of); t != nil && hit(shard.Place) && !slices.Contains(tables, t) {
				tables, what = append(tables, t), how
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

package ddl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncer/schema"
	"syncer/schema/statement"
)

// ErrShardsDiffer says that no one table admits the rows of all source shards.
var ErrShardsDiffer = errors.New("its source shards have definitions that one target table cannot serve at once")

// Beginning is the start of a table's copy.
type Beginning struct {
	ID string // names the roll that it causes
	// Origins are the source shards' definitions; nil for one that Record.Gone marks.
	Origins []*schema.Table
	// Redefined says that the table's transform has changed, which is consent to what follows from that.
	Redefined bool
	Decision  Decision
}

// Begin returns the record for a new copy. Earlier is nil for the first. The copy
// passes over all statements so far, so the target is brought from what it was to
// what the source is in one step. The error is a *Held if a person must decide.
func (t *Table) Begin(earlier *Record, b Beginning) (*Record, error) {
	if earlier == nil {
		earlier = new(Record)
	}
	r := earlier.clone()
	clear(r.Shadows)
	clear(r.Gone)
	defs := make([]*schema.Table, len(b.Origins))
	for shard, def := range b.Origins {
		if def == nil {
			def, r.Gone[shard] = earlier.Origin(shard), true
		}
		defs[shard] = def.Renamed(t.Name)
	}
	r.setOrigins(defs)
	want, agree, err := t.cover(r)
	if err != nil || want == nil {
		return r, err
	}
	if r.Target == nil {
		r.Target = want
		return r, nil
	}
	c := schema.Change{Before: r.Target, After: want, Moves: keyRenames(r.Target, want, r.Pending.Moves), DropsPartitions: !t.merged()}
	r.Pending.Replaced = r.Pending.Replaced || b.Redefined
	apply, err := r.settle(c, c.Judge(schema.Circumstances{ShardKey: t.Layout.Columns(), Strict: true}), t.consent(b.Decision))
	if err != nil {
		return nil, err
	}
	decided := r.Pending.Decided
	// The session is lenient because the rows are stale, and the copy rewrites them all.
	if r.contract(b.ID, c, statement.Session{}, apply); !agree {
		r.Pending.Decided = decided
	}
	return r, nil
}

// cover returns the definition that admits the rows of every source shard, or nil if none exists.
func (t *Table) cover(r *Record) (want *schema.Table, agree bool, err error) {
	outs, agree, err := t.outputs(r)
	if err != nil || len(outs) == 0 {
		return nil, false, err
	}
	want = outs[0]
	odd := slices.IndexFunc(outs, func(out *schema.Table) bool { return !out.SameRows(want) })
	for i := 1; i < len(outs) && !agree; i++ {
		var ok bool
		if want, _, ok = want.Cover(outs[i]); !ok || len(r.Pending.Moves) > 0 {
			return nil, false, fmt.Errorf("%w: %s and %s differ", ErrShardsDiffer, t.holder(r, 0), t.holder(r, odd))
		}
	}
	return want, agree, nil
}

// holder names a source shard that has the n-th of the present definitions.
func (t *Table) holder(r *Record, n int) string {
	name := t.Origins[slices.Index(r.Origins, slices.Index(r.Definitions, r.present()[n]))]
	return name.Database + "." + name.Table
}

// contract makes the whole of a change to the target, or all but its harm.
func (r *Record) contract(id string, c schema.Change, in statement.Session, apply bool) {
	target := c.After
	if spared, ok := c.Spare(); !apply && ok {
		c = spared
	}
	r.Vacated = slices.DeleteFunc(r.Vacated, func(name string) bool {
		return target.Column(name) != nil || c.Before.Column(name) != nil && c.After.Column(name) == nil
	})
	for _, kept := range c.After.Columns {
		if target.Column(kept.Name) == nil && !slices.Contains(r.Vacated, kept.Name) {
			r.Vacated = append(r.Vacated, kept.Name)
		}
	}
	r.roll(id, c, in, target)
	r.Pending = pending{Decided: map[string]bool{}}
}

// keyRenames adds to moves the key columns that have only changed their names, as
// it seems. To drop and add one instead would give all rows the same key.
func keyRenames(before, after *schema.Table, moves map[string]string) map[string]string {
	moves = copyOf(moves)
	if was, key := before.Key().Columns, after.Key().Columns; len(was) == len(key) {
		for i, old := range was {
			if _, known := moves[strings.ToLower(old)]; !known && after.Column(old) == nil && before.Column(key[i]) == nil {
				moves[strings.ToLower(old)] = key[i]
			}
		}
	}
	return moves
}

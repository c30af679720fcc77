// Package ddl decides what a source's statements mean for one table of a
// pipeline: which changes the target's shards need, when the table must be copied
// again, and when a person must choose. It reaches servers only through Oracle.
//
// A table may have several source shards, which are altered one after another.
// While they differ, the target covers them all: it gains what any has gained,
// and loses nothing until they agree again.
package ddl

import (
	"maps"
	"slices"

	"syncer/schema"
	"syncer/schema/statement"
)

// Record is what a pipeline stores about a table's definitions, as of its
// checkpoint. A Record that is shared is never modified.
type Record struct {
	// Target is the definition of the target's shards once Rolls are done. They may
	// have more than it says: the user's indexes, and what a skip has left.
	Target *schema.Table `json:"target"`
	// Rolls are stored before the first shard is altered, and removed after the last.
	Rolls []Roll `json:"rolls,omitempty"`

	// Origins holds for each source shard an index into Definitions, which has no duplicates.
	Origins     []int           `json:"origins"`
	Definitions []*schema.Table `json:"definitions"`
	// Gone marks the source shards whose table was dropped or renamed. They hold no rows.
	Gone map[int]bool `json:"gone,omitempty"`
	// Shadows are the tables that online schema changes are building, by source shard and name.
	Shadows map[string]shadow `json:"shadows,omitempty"`
	// Vacated lists columns that a source shard has dropped and the target still has.
	Vacated []string `json:"vacated,omitempty"`

	Pending pending `json:"pending,omitzero"`
}

// pending lasts until the source shards agree, or a new copy begins.
type pending struct {
	// Decided says of each harm whether it is to be applied, so that it is asked once for all shards.
	Decided map[string]bool `json:"decided,omitempty"`
	// Replaced says that the target is to become whatever the source is.
	Replaced bool `json:"replaced,omitempty"`
	// Inexact says that the target's rows need copying again.
	Inexact bool `json:"inexact,omitempty"`
	// Moves are renames that the target has yet to make.
	Moves map[string]string `json:"moves,omitempty"`
}

// Roll is a change to make to every shard of the target.
type Roll struct {
	ID      string            `json:"id"`
	Change  schema.Change     `json:"change"`
	Session statement.Session `json:"session"`
}

// Origin returns the definition of a source shard, or the last that it had.
func (r *Record) Origin(shard int) *schema.Table { return r.Definitions[r.Origins[shard]] }

// Rolled returns the record without its first roll.
func (r *Record) Rolled() *Record {
	next := *r
	next.Rolls = r.Rolls[1:]
	return &next
}

func (r *Record) clone() *Record {
	next := *r
	next.Rolls, next.Vacated = slices.Clone(r.Rolls), slices.Clone(r.Vacated)
	next.Gone, next.Shadows, next.Pending.Decided = copyOf(r.Gone), copyOf(r.Shadows), copyOf(r.Pending.Decided)
	return &next
}

func copyOf[K comparable, V any](m map[K]V) map[K]V {
	out := map[K]V{}
	maps.Copy(out, m)
	return out
}

func (r *Record) setOrigin(shard int, def *schema.Table) {
	defs := make([]*schema.Table, len(r.Origins))
	for i := range defs {
		defs[i] = r.Origin(i)
	}
	defs[shard] = def
	r.setOrigins(defs)
}

func (r *Record) setOrigins(defs []*schema.Table) {
	r.Origins, r.Definitions = make([]int, len(defs)), nil
	texts, indexes := map[*schema.Table]string{}, map[string]int{}
	for i, def := range defs {
		if texts[def] == "" {
			texts[def] = def.String()
		}
		index, known := indexes[texts[def]]
		if !known {
			index, r.Definitions = len(r.Definitions), append(r.Definitions, def)
			indexes[texts[def]] = index
		}
		r.Origins[i] = index
	}
}

// present returns the distinct definitions of the source shards that exist.
func (r *Record) present() []*schema.Table {
	var defs []*schema.Table
	for shard := range r.Origins {
		if def := r.Origin(shard); !r.Gone[shard] && !slices.Contains(defs, def) {
			defs = append(defs, def)
		}
	}
	return defs
}

// roll queues a change of the target, after which it counts as being like target.
func (r *Record) roll(id string, c schema.Change, in statement.Session, target *schema.Table) {
	if len(c.Steps(c.Before.Shard(c.Before.Name))) > 0 {
		r.Rolls = append(r.Rolls, Roll{id, c, in})
	}
	r.Target = target
}

package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Shard returns the definition of a copy of the table under another name. It has
// no foreign keys, since a parent row may be on another shard or arrive later.
//
// The names of CHECK constraints are shared by a whole database, so each is made
// of the copy's name and the constraint's content. The mark _syncer_ keeps MySQL
// from taking it for a name of its own making.
func (t *Table) Shard(name string) *Table {
	out := *t
	out.Name, out.ForeignKeys, out.Checks = name, nil, nil
	for _, c := range t.Checks {
		prefix := []rune(name)
		c.Name = fmt.Sprintf("%s_syncer_%016x", string(prefix[:min(len(prefix), 40)]), xxhash.Sum64String(name+"\x00"+c.Definition))
		if !slices.Contains(out.Checks, c) {
			out.Checks = append(out.Checks, c)
		}
	}
	return &out
}

// Renamed returns the table under another name. As in MySQL, the names that the
// server made up for CHECK constraints follow the table's.
func (t *Table) Renamed(name string) *Table {
	out := *t
	out.Name, out.Checks = name, slices.Clone(t.Checks)
	for i, c := range out.Checks {
		if number, ok := strings.CutPrefix(c.Name, t.Name+madeUpCheck); ok {
			out.Checks[i].Name = name + madeUpCheck + number
		}
	}
	return &out
}

const madeUpCheck = "_chk_"

// Bare returns the table without the indexes that can be built after the rows
// are in: all but the unique ones and one that an AUTO_INCREMENT column needs.
func (t *Table) Bare() *Table {
	out := *t
	out.Indexes = nil
	for _, x := range t.Indexes {
		needed := slices.ContainsFunc(t.Columns, func(c Column) bool {
			return c.AutoIncrement && x.begins(c.Name) &&
				!slices.ContainsFunc(out.Indexes, func(kept Index) bool { return kept.begins(c.Name) })
		})
		if x.Unique || needed {
			out.Indexes = append(out.Indexes, x)
		}
	}
	return &out
}

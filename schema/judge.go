package schema

import (
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/sqltoken"
)

// Circumstances say how a change came about, as far as that bears on the rows.
type Circumstances struct {
	ShardKey []string // the columns of Before by which the copy is sharded
	// Strict says that the source would have refused to change a value to make it fit.
	Strict bool
	// Replayable says that all rows were converted by one statement, whose time and
	// session are known; not by several, nor one by one into a new table.
	Replayable bool
}

// Verdict is what a change means for a copy of the table.
type Verdict struct {
	// Harms lists how it destroys data or alters a key, in phrases such as "drops column note".
	Harms []string
	// Inexact says that making the same change to the copy may not give the source's rows.
	Inexact bool
	// Rewrites says that values which rows had before may be other ones after it.
	Rewrites bool
	// Renames says that some name of a column passes to or from another column.
	Renames bool
}

// Judge works out what the change means for a copy.
func (c Change) Judge(in Circumstances) Verdict {
	var v Verdict
	names := c.names()
	base := c.Before.rename(names)
	if key, was := c.After.Key(), c.Before.Key(); !key.sameParts(base.Key()) || was != nil && base.Index(was.Name) == nil {
		v.rewrite("changes the key from %s to %s", was.spell(), key.spell())
	}
	for _, old := range c.Before.Columns {
		name := names.of(old.Name)
		if !strings.EqualFold(name, old.Name) {
			reused := c.After.Column(old.Name) != nil
			v.Renames, v.Rewrites = v.Renames || reused || name != "", v.Rewrites || reused
		}
		if name == "" {
			if !old.Generated {
				v.Harms = append(v.Harms, "drops column "+old.Name)
			}
			continue
		}
		keyed := sqltoken.HasName(in.ShardKey, old.Name) || c.Before.Key() != nil && sqltoken.HasName(c.Before.Key().Columns, old.Name)
		v.judgeColumn(base.Column(name), c.After.Column(name), keyed, in)
	}
	for _, added := range c.Added() {
		v.Inexact = v.Inexact || added.AutoIncrement || added.ComputesDefault() && (!in.Replayable || !added.stampsDefault())
	}
	if !in.Replayable && !in.Strict && slices.ContainsFunc(c.After.Indexes, func(x Index) bool { return x.Unique && !base.hasUnique(x) }) {
		v.Inexact = true // Rows that collide in a new table are left out of it.
	}
	if !strings.EqualFold(c.After.Engine, c.Before.Engine) && !strings.EqualFold(c.After.Engine, "InnoDB") {
		v.rewrite("changes the engine to %s", c.After.Engine)
	}
	v.Inexact = v.Inexact || v.Rewrites
	return v
}

func (v *Verdict) judgeColumn(old, now *Column, keyed bool, in Circumstances) {
	switch {
	case keyed && !now.spells(old):
		v.rewrite("changes key column %s from %s to %s", now.Name, old.spell(), now.spell())
	case now.Generated && !old.Generated:
		v.rewrite("overwrites column %s with generated values", now.Name)
	case now.Generated:
		v.Rewrites = v.Rewrites || now.recomputes(old) || !now.keeps(old)
	case !now.keeps(old):
		v.rewrite("converts column %s from %s to %s, which can change values", now.Name, old.spell(), now.spell())
	case now.AutoIncrement && !old.AutoIncrement:
		v.Rewrites = true // Zeros are numbered.
	case now.NotNull && !old.NotNull:
		if in.Replayable && !in.Strict {
			v.rewrite("replaces the NULLs in column %s", now.Name)
		}
		v.Rewrites = v.Rewrites || !in.Strict || now.Type.Kind() == change.Timestamp
	}
}

func (v *Verdict) rewrite(format string, args ...any) {
	v.Harms, v.Rewrites = append(v.Harms, fmt.Sprintf(format, args...)), true
}

// ComputesDefault reports whether the column's default is not a constant.
func (c *Column) ComputesDefault() bool {
	return strings.HasPrefix(c.Default, "(") || c.stampsDefault()
}

func (c *Column) stampsDefault() bool { return strings.HasPrefix(c.Default, "CURRENT_TIMESTAMP") }

func (c *Column) spell() string {
	return words(string(c.Type), c.Collation, prefixed("SRID ", c.SRID), prefixed("AS ", c.Expression))
}

func (x *Index) spell() string {
	if x == nil {
		return "none"
	}
	return "(" + strings.Join(x.Parts, ", ") + ")"
}

func (x *Index) sameParts(y *Index) bool { return strings.EqualFold(x.spell(), y.spell()) }

func (t *Table) hasUnique(x Index) bool {
	return slices.ContainsFunc(t.Indexes, func(have Index) bool { return have.Unique && have.sameParts(&x) })
}

package schema

import (
	"slices"
	"strings"

	"syncer/change"
)

// SameRows reports whether two tables admit the same rows, whatever their column
// order, defaults, comments, partitions and non-unique indexes.
func (t *Table) SameRows(other *Table) bool {
	return t == other || t.Key().sameParts(other.Key()) && t.within(other) && other.within(t)
}

func (t *Table) within(other *Table) bool {
	return !slices.ContainsFunc(t.Columns, func(c Column) bool {
		o := other.Column(c.Name)
		return o == nil || o.spell() != c.spell() || o.NotNull != c.NotNull
	}) &&
		!slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.Unique && !other.hasUnique(x) }) &&
		!slices.ContainsFunc(t.Checks, func(c Check) bool { return !other.hasCheck(c) })
}

// Cover returns a definition that admits the rows of both tables and to which t
// can be changed without loss. It fails if there is none. A column that both have
// keeps t's default, since rows that lack it may have been filled from that.
//
// Exact is false if rows that lack a column get another value for it than adding
// the column gives them.
func (t *Table) Cover(next *Table) (cover *Table, exact, ok bool) {
	out := *next
	out.Columns, out.Indexes, out.Checks, exact = nil, nil, nil, true
	for _, c := range next.Columns {
		switch old := t.Column(c.Name); {
		case old == nil:
			exact = c.makeOptional() && exact
		case c.Expression != old.Expression || c.Stored != old.Stored:
			return nil, false, false
		case c.holds(old):
			c.NotNull = c.NotNull && old.NotNull
			if _, large := c.Type.capacity(); !large || c.Type == old.Type { // TEXT and BLOB take no literal default.
				c.Default = old.Default
			}
		case old.holds(&c):
			notNull := c.NotNull && old.NotNull
			c, c.NotNull = *old, notNull
		default:
			return nil, false, false
		}
		out.Columns = append(out.Columns, c)
	}
	out.retain(t, func(name string) bool { return next.Column(name) == nil })
	for _, x := range next.Indexes {
		if !x.Unique || t.hasUnique(x) {
			out.Indexes = append(out.Indexes, x)
		}
	}
	out.Checks = slices.DeleteFunc(slices.Clone(next.Checks), func(c Check) bool { return !t.hasCheck(c) })
	out.settleAutoIncrement()
	return &out, exact, t.Key().sameParts(next.Key()) && t.Key().sameParts(out.Key())
}

// retain adds columns of old at their former places, such that rows can leave them out.
func (t *Table) retain(old *Table, wanted func(name string) bool) {
	at := 0
	for _, c := range old.Columns {
		if wanted(c.Name) {
			c.NotNull = c.NotNull && (c.Default != "" || c.Generated)
			t.Columns = slices.Insert(t.Columns, at, c)
		}
		at = max(at, t.position(c.Name)+1)
	}
}

// makeOptional lets rows leave out a new column. It reports whether they then get
// the value that existing rows get when the column is added.
func (c *Column) makeOptional() bool {
	if !c.NotNull || c.Default != "" || c.Generated || c.Type.Kind() == change.Enum {
		return true
	}
	_, large := c.Type.capacity()
	switch kind := c.Type.Kind(); {
	case c.AutoIncrement:
	case kind == change.Set, kind == change.Text && !large, c.Type.Base() == "varbinary":
		c.Default = "''"
		return true
	case kind.Numeric():
		c.Default = "'0'"
		if kind == change.Bit || kind == change.Year { // These read '0' as a character and as 2000.
			c.Default = "0"
		}
		return true
	}
	c.NotNull, c.AutoIncrement = false, false
	return false
}

// Spare returns the change without its harm: a dropped column stays, and rows
// may leave it out; a narrowed one keeps its type. It fails if the table would
// then be unfit for the rows that the source has after the change.
func (c Change) Spare() (Change, bool) {
	names := c.names()
	base := c.Before.rename(names)
	out := *c.After
	out.Columns = slices.Clone(out.Columns)
	for i, now := range out.Columns {
		switch old := base.Column(now.Name); {
		case old == nil || now.Generated && old.Generated:
		case now.Generated:
			return c, false
		case now.keeps(old):
			out.Columns[i].NotNull = now.NotNull && old.NotNull
		case old.holds(&now):
			out.Columns[i] = *old
			out.Columns[i].NotNull = now.NotNull && old.NotNull
		default:
			return c, false
		}
	}
	spared := Change{Before: c.Before, After: &out, Moves: map[string]string{}}
	for _, old := range c.Before.Columns {
		switch name := names.of(old.Name); {
		case name != "":
			spared.Moves[strings.ToLower(old.Name)] = name
		case c.After.Column(old.Name) != nil:
			return c, false
		}
	}
	out.retain(c.Before, func(name string) bool { return names.of(name) == "" && !c.Before.Column(name).Generated })
	out.settleAutoIncrement()
	return spared, len(spared.Judge(Circumstances{Strict: true}).Harms) == 0
}

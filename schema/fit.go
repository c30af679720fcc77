package schema

import (
	"slices"
	"strings"

	"syncer/change"
)

// Describe spells what decides the values that a column holds.
func (c *Column) Describe() string {
	return words(string(c.Type), prefixed("COLLATE ", c.Collation), prefixed("SRID ", c.SRID), prefixed("AS ", c.Expression), when(c.NotNull, "NOT NULL"))
}

// Echoes reports whether every value of other can be written to c, and then reads back with the same bytes.
func (c *Column) Echoes(other *Column) bool {
	if c.Charset != other.Charset || c.Expression != other.Expression || c.NotNull && !other.NotNull || !c.holds(other) {
		return false
	}
	switch to, from := c.Type, other.Type; from.Kind() {
	case change.Decimal:
		return to.Size(1) == from.Size(1)
	case change.Float, change.Date, change.Time, change.DateTime, change.Timestamp:
		return to == from
	default:
		return true
	}
}

// Constrains reports whether a column's collation may decide which rows are duplicates.
func (t *Table) Constrains(column string) bool {
	return slices.ContainsFunc(t.Indexes, func(x Index) bool {
		return x.Unique && (slices.Contains(x.Columns, column) || slices.Contains(x.Columns, ""))
	})
}

// StricterThan returns the unique indexes of t that rows of other could violate.
func (t *Table) StricterThan(other *Table) (stricter []Index) {
	for _, x := range t.Indexes {
		if x.Unique && !slices.ContainsFunc(other.Indexes, func(y Index) bool { return y.Unique && y.Implies(&x) }) {
			stricter = append(stricter, x)
		}
	}
	return stricter
}

// Implies reports whether rows that are unique in x must be unique in y, which
// is so if y looks at all that x does.
func (x *Index) Implies(y *Index) bool {
	for i := range x.Parts {
		if !y.discerns(x, i) {
			return false
		}
	}
	return true
}

// discerns reports whether some part of x tells apart all values that a part of other does.
func (x *Index) discerns(other *Index, part int) bool {
	column, need := other.Columns[part], other.prefix(part)
	for i := range x.Parts {
		have := x.prefix(i)
		if x.Parts[i] == other.Parts[part] || column != "" && strings.EqualFold(column, x.Columns[i]) && (have == 0 || need != 0 && have >= need) {
			return true
		}
	}
	return false
}

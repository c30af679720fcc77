package schema

import (
	"fmt"
	"slices"

	"syncer/change"
	"syncer/internal/sqltoken"
)

// Indexing gives a copy of a table indexes for its own queries. The zero Indexing changes nothing.
type Indexing struct {
	// Own, unless it is nil, replaces the indexes that constrain nothing.
	Own []OwnIndex
	// Lead names columns that some index is to begin with, if Own is nil.
	Lead []string
}

// OwnIndex is an index that is not unique.
type OwnIndex struct {
	Name  string
	Parts []Part
}

// Part is one column of an OwnIndex.
type Part struct {
	Column     string
	Prefix     int // zero for the whole value
	Descending bool
}

// Fingerprint is equal for equal Own indexes, and empty if Own is nil.
func (x Indexing) Fingerprint() string {
	if x.Own == nil {
		return ""
	}
	return fmt.Sprint(x.Own)
}

// Apply returns the table with those indexes.
func (x Indexing) Apply(t *Table) (*Table, error) {
	if x.Own == nil {
		return t.ledBy(x.Lead), nil
	}
	out := t.Bare()
	for _, own := range x.Own {
		if out.Index(own.Name) != nil {
			return nil, fmt.Errorf("index %s has the name of a key that the table needs", own.Name)
		}
		index, err := own.on(t)
		if err != nil {
			return nil, fmt.Errorf("index %s: %w", own.Name, err)
		}
		out.Indexes = append(out.Indexes, index)
	}
	return out, nil
}

// ledBy adds an index on each of the columns that has none and can have one.
func (t *Table) ledBy(columns []string) *Table {
	for _, column := range columns {
		name := []rune("syncer_by_" + column)
		index, err := OwnIndex{string(name[:min(len(name), sqltoken.MaxName)]), []Part{{Column: column}}}.on(t)
		served := slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.begins(column) && x.Class == "" })
		if err == nil && !served && t.Index(index.Name) == nil {
			out := *t
			out.Indexes = append(slices.Clip(t.Indexes), index)
			t = &out
		}
	}
	return t
}

// maxKeyCharacters is what InnoDB's longest key holds in any character set.
const maxKeyCharacters = 768

func (x OwnIndex) on(t *Table) (Index, error) {
	index := Index{Name: x.Name}
	for _, part := range x.Parts {
		c := t.Column(part.Column)
		if c == nil {
			return index, fmt.Errorf("the target has no column %s", part.Column)
		}
		kind := c.Type.Kind()
		length, large := c.Type.capacity()
		switch isString := kind == change.Text || kind == change.Binary; {
		case kind == change.JSON || kind == change.Geometry:
			return index, fmt.Errorf("MySQL cannot order the %s column %s", kind, c.Name)
		case part.Prefix > 0 && (!isString || !large && int64(part.Prefix) >= length):
			return index, fmt.Errorf("column %s takes no prefix of length %d", c.Name, part.Prefix)
		case isString && (part.Prefix > maxKeyCharacters || part.Prefix == 0 && (large || length > maxKeyCharacters)):
			return index, fmt.Errorf("column %s needs a prefix of at most %d, as in %s(20)", c.Name, maxKeyCharacters, c.Name)
		case sqltoken.HasName(index.Columns, c.Name):
			return index, fmt.Errorf("column %s is listed twice", c.Name)
		}
		sql := sqltoken.Quote(c.Name) + when(part.Prefix > 0, fmt.Sprintf("(%d)", part.Prefix)) + when(part.Descending, " DESC")
		index.Columns, index.Parts = append(index.Columns, c.Name), append(index.Parts, sql)
	}
	return index, nil
}

// Package schema models table definitions as MySQL reports them, and works out
// what a change of definition means for a copy of the table. It does no I/O.
package schema

import (
	"slices"
	"strconv"
	"strings"

	"syncer/change"
)

// Table is a table's definition, less what belongs to one server: its
// AUTO_INCREMENT counter, tablespace, directories and encryption. It is never
// modified once shared. Fields that hold SQL spell it as SHOW CREATE TABLE does.
type Table struct {
	Name         string
	Columns      []Column
	Indexes      []Index // in MySQL's order: primary, unique, others
	ForeignKeys  []ForeignKey
	Checks       []Check
	Engine       string
	Collation    string   // the default for new columns
	Options      []Option // the other table options
	Partitioning string   // the PARTITION BY clause
}

// Column is the definition of a column.
type Column struct {
	Name               string
	Type               Type
	Charset, Collation string // set for every column that holds text, ENUM and SET included
	Generated          bool
	Expression         string // of a generated column, in parentheses
	Stored             bool   // a generated column is stored, not virtual
	NotNull            bool
	Default, OnUpdate  string // SQL; empty if there is none or the default is NULL
	AutoIncrement      bool
	SRID               string
	Attributes         string // visibility, comment and the like
}

// Index is the definition of an index. The primary key is named PRIMARY.
type Index struct {
	Name      string
	Unique    bool
	Class     string   // FULLTEXT, SPATIAL or empty
	Columns   []string // for each part its column, or "" if the part is an expression
	Parts     []string // SQL, with any prefix length and direction
	Invisible bool
	Options   string // comment, parser and the like
}

// ForeignKey is a reference to another table.
type ForeignKey struct {
	Name       string
	Definition string // from FOREIGN KEY on
	// Cascades says that a change of the parent changes rows of this table, which MySQL does not log.
	Cascades bool
}

// Check is a CHECK constraint.
type Check struct {
	Name       string
	Definition string // from CHECK on
}

// Option is a table option, such as ROW_FORMAT=COMPACT.
type Option struct{ Name, Value string }

const primary = "PRIMARY"

// Column returns the named column, or nil. Letter case does not matter.
func (t *Table) Column(name string) *Column {
	if i := t.position(name); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

func (t *Table) position(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
}

// Index returns the named index, or nil. Letter case does not matter.
func (t *Table) Index(name string) *Index {
	if i := slices.IndexFunc(t.Indexes, func(x Index) bool { return strings.EqualFold(x.Name, name) }); i >= 0 {
		return &t.Indexes[i]
	}
	return nil
}

// Key returns the index that identifies a row, or nil. It is the one MySQL
// names in the binlog: the primary key, or else the first unique index over
// whole, stored, NOT NULL columns.
func (t *Table) Key() *Index {
	if key := t.Index(primary); key != nil {
		return key
	}
	for i, index := range t.Indexes {
		unfit := slices.ContainsFunc(index.Columns, func(name string) bool {
			c := t.Column(name)
			return c == nil || !c.NotNull || c.Generated && !c.Stored
		})
		if index.Unique && !unfit && !index.HasPrefix() {
			return &t.Indexes[i]
		}
	}
	return nil
}

// HasPrefix reports whether the index covers only the beginning of some column.
func (x *Index) HasPrefix() bool {
	for i := range x.Parts {
		if x.prefix(i) > 0 {
			return true
		}
	}
	return false
}

// prefix returns how much of its column a part covers; zero for all of it, and for an expression.
func (x *Index) prefix(part int) int {
	sql, cut := strings.CutSuffix(strings.TrimSuffix(x.Parts[part], " DESC"), ")")
	if !cut || x.Columns[part] == "" {
		return 0
	}
	length, _ := strconv.Atoi(sql[strings.LastIndexByte(sql, '(')+1:])
	return length
}

// Covers reports whether the index has the whole of a column.
func (x *Index) Covers(column string) bool {
	i := slices.IndexFunc(x.Columns, func(name string) bool { return strings.EqualFold(name, column) })
	return i >= 0 && x.prefix(i) == 0
}

// HasSecondaryUnique reports whether rows with different keys can conflict: in
// a second unique index, or in a key that covers only a prefix.
func (t *Table) HasSecondaryUnique() bool {
	key := t.Key()
	return slices.ContainsFunc(t.Indexes, func(x Index) bool {
		return x.Unique && (key == nil || x.Name != key.Name || x.HasPrefix())
	})
}

// Shape returns the shape of the table's rows under a pipeline's name for it.
// Its Key is empty if no index identifies a row.
func (t *Table) Shape(name string) *change.Table {
	shape := &change.Table{Name: name, Columns: make([]change.Column, len(t.Columns))}
	for i, c := range t.Columns {
		shape.Columns[i] = change.Column{Name: c.Name, Kind: c.Type.Kind(), Labels: c.Type.Labels()}
		if shape.Columns[i].Kind == change.Text {
			shape.Columns[i].Charset = c.Charset
		}
	}
	if key := t.Key(); key != nil {
		for _, column := range key.Columns {
			shape.Key = append(shape.Key, t.position(column))
		}
	}
	return shape
}

// Package change is the vocabulary that sources, transforms and sinks share:
// tables, values, rows, row changes and transactions. It does no I/O.
package change

import (
	"slices"
	"strings"
)

// Kind says how the bytes of a column's values are to be read. Every value has
// exactly one spelling, whether it came from a SELECT or from a binlog event,
// so two values of a column are the same if and only if their bytes are.
type Kind uint8

// The kinds of column, each with the spelling of its values.
const (
	Int       Kind = iota + 1 // decimal text, never zero-filled
	Uint                      // decimal text, never zero-filled
	Decimal                   // decimal text with the column's full scale, never zero-filled
	Float                     // AppendFloat of the value widened to a float64
	Double                    // AppendFloat
	Bit                       // the bits as an unsigned decimal number
	Year                      // decimal text; the zero year is "0"
	Enum                      // 1-based position among the labels, as decimal text; "0" is MySQL's invalid member
	Set                       // the member mask as an unsigned decimal number
	Date                      // 2006-01-02; zero and impossible dates are kept
	Time                      // [-]15:04:05 with two or more hour digits and the column's fraction digits
	DateTime                  // 2006-01-02 15:04:05 with the column's fraction digits
	Timestamp                 // like DateTime, in UTC
	Text                      // bytes in the column's own character set; CHAR has no padding
	Binary                    // bytes; BINARY(n) is padded to n. VECTOR is of this kind
	Geometry                  // the SRID followed by WKB, as MySQL stores it
	JSON                      // MySQL's own UTF-8 text, then any leaf types: see Value.JSONText
)

var kindNames = [...]string{
	Int: "integer", Uint: "unsigned integer", Decimal: "decimal", Float: "float", Double: "double",
	Bit: "bit", Year: "year", Enum: "enum", Set: "set", Date: "date", Time: "time", DateTime: "datetime",
	Timestamp: "timestamp", Text: "text", Binary: "binary", Geometry: "geometry", JSON: "json",
}

func (k Kind) String() string { return kindNames[k] }

// Numeric reports whether values of this kind are spelled as numbers.
func (k Kind) Numeric() bool { return k >= Int && k <= Set }

// Column describes one value of a row.
type Column struct {
	Name    string
	Kind    Kind
	Charset string   // MySQL's name for the character set of a Text column
	Labels  []string // members of an Enum or Set column, in UTF-8
	// Witness is set only by WitnessOf, to the kind of the column that this one attests.
	Witness Kind `json:",omitempty"`
}

// Table is the shape of rows at one moment. It is never modified once shared:
// a schema change makes a new one, so a pointer can key a cache of plans.
type Table struct {
	Name    string   // the name in the pipeline file, whichever shard table the rows are in
	Columns []Column // every column in table order, generated and invisible ones too
	Key     []int    // the columns that identify a row, in index order
}

// Index returns the position of the named column, or -1. As in MySQL, the
// letter case of a column name does not matter.
func (t *Table) Index(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// AppendKey appends the key of row to dst. A key is a Row of the key columns.
func (t *Table) AppendKey(dst, row Row) Row { return row.AppendColumns(dst, t.Key) }

// DescribeKey spells a key for people, as in `id=7` or `shop=3, code="ab"`.
func (t *Table) DescribeKey(key Row) string {
	parts := make([]string, len(t.Key))
	for i, index := range t.Key {
		var v Value
		v, key = key.Next()
		parts[i] = t.Columns[index].Name + "=" + v.Describe(t.Columns[index].Kind)
	}
	return strings.Join(parts, ", ")
}

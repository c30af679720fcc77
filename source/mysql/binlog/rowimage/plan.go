// Package rowimage decodes the row images of binlog events into change.Rows, by
// a plan compiled from the table map that precedes them. It does no I/O.
package rowimage

import (
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
)

// ErrNoMetadata says that a table map lacks what binlog_row_metadata=FULL adds.
var ErrNoMetadata = errors.New("the table map has no column names")

// Charsets knows the character sets of the server that wrote the binlog.
type Charsets interface {
	// Charset names the character set of a collation.
	Charset(collation uint64) (string, error)
	// UTF8 converts text from the named character set.
	UTF8(charset string, text []byte) (string, error)
}

// Plan decodes the rows of one table map. It is for one goroutine at a time.
type Plan struct {
	Table *change.Table

	fields      []field
	jsonColumns int

	// Where each field of the last before image starts, and then where it ends, so
	// that its after image need not spell unchanged values again.
	starts  []offsets
	scratch []byte
}

// field says how one column is stored in an image.
type field struct {
	kind change.Kind
	// A value is either width bytes long, or has a length of prefix bytes.
	width, prefix int
	// The length that BINARY is padded to, or the digits of a DECIMAL.
	length int
	// The fraction digits of a DECIMAL or of a time.
	scale int
}

// Compile makes the plan for a table map. The plan's table gets the given name.
func Compile(name string, m *replication.TableMapEvent, charsets Charsets) (*Plan, error) {
	if len(m.ColumnName) == 0 {
		return nil, ErrNoMetadata
	}
	p := &Plan{Table: &change.Table{Name: name}, starts: make([]offsets, len(m.ColumnType)+1)}
	meta := newMetadata(m, charsets)
	for i, columnName := range m.ColumnName {
		column := change.Column{Name: string(columnName)}
		f, err := layout(m.ColumnType[i], m.ColumnMeta[i])
		if err == nil {
			err = meta.complete(i, &f, &column)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
		if f.kind == change.JSON {
			p.jsonColumns++
		}
		column.Kind = f.kind
		p.fields = append(p.fields, f)
		p.Table.Columns = append(p.Table.Columns, column)
	}
	for _, index := range m.PrimaryKey {
		if index >= m.ColumnCount {
			return nil, fmt.Errorf("the key names column %d of %d", index, m.ColumnCount)
		}
		p.Table.Key = append(p.Table.Key, int(index))
	}
	return p, nil
}

var plainFields = map[byte]field{
	mysql.MYSQL_TYPE_TINY:     {kind: change.Int, width: 1},
	mysql.MYSQL_TYPE_SHORT:    {kind: change.Int, width: 2},
	mysql.MYSQL_TYPE_INT24:    {kind: change.Int, width: 3},
	mysql.MYSQL_TYPE_LONG:     {kind: change.Int, width: 4},
	mysql.MYSQL_TYPE_LONGLONG: {kind: change.Int, width: 8},
	mysql.MYSQL_TYPE_FLOAT:    {kind: change.Float, width: 4},
	mysql.MYSQL_TYPE_DOUBLE:   {kind: change.Double, width: 8},
	mysql.MYSQL_TYPE_YEAR:     {kind: change.Year, width: 1},
	mysql.MYSQL_TYPE_DATE:     {kind: change.Date, width: 3},
}

// layout reads a column's type and its type-specific parameters. Integers come
// out signed and strings as Text: the optional metadata decides otherwise.
func layout(typ byte, meta uint16) (field, error) {
	high, low := int(meta>>8), int(meta&0xff)
	f, valid := plainFields[typ]
	switch typ {
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		f = field{kind: change.Decimal, length: high, scale: low}
		if valid = 0 < high && high <= 65 && low <= high; valid {
			f.width = decimalWidth(high-low) + decimalWidth(low)
		}
	case mysql.MYSQL_TYPE_BIT:
		f = field{kind: change.Bit, width: high + min(low, 1)}
		valid = 0 < f.width && f.width <= 8
	case mysql.MYSQL_TYPE_TIME2:
		f, valid = temporal(change.Time, 3, low)
	case mysql.MYSQL_TYPE_TIMESTAMP2:
		f, valid = temporal(change.Timestamp, 4, low)
	case mysql.MYSQL_TYPE_DATETIME2:
		f, valid = temporal(change.DateTime, 5, low)
	case mysql.MYSQL_TYPE_VARCHAR:
		f, valid = field{kind: change.Text, prefix: 1 + min(high, 1)}, true
	case mysql.MYSQL_TYPE_STRING:
		f, valid = fixedString(high, low)
	case mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_VECTOR:
		f, valid = blob(change.Text, low)
	case mysql.MYSQL_TYPE_GEOMETRY:
		f, valid = blob(change.Geometry, low)
	case mysql.MYSQL_TYPE_JSON:
		f, valid = blob(change.JSON, low)
	}
	if !valid {
		return field{}, fmt.Errorf("type %d with parameters %#04x is unknown", typ, meta)
	}
	return f, nil
}

func temporal(kind change.Kind, width, scale int) (field, bool) {
	return field{kind: kind, width: width + (scale+1)/2, scale: scale}, scale <= 6
}

func blob(kind change.Kind, prefix int) (field, bool) {
	return field{kind: kind, prefix: prefix}, 0 < prefix && prefix <= 4
}

// fixedString reads the parameters that CHAR, BINARY, ENUM and SET share: the
// real type and the length in bytes, whose bits 8 and 9 are folded into the type.
func fixedString(realType, length int) (field, bool) {
	switch byte(realType) {
	case mysql.MYSQL_TYPE_ENUM:
		return field{kind: change.Enum, width: length}, length == 1 || length == 2
	case mysql.MYSQL_TYPE_SET:
		return field{kind: change.Set, width: length}, 0 < length && length <= 8
	}
	length |= (^realType & 0x30) << 4
	return field{kind: change.Text, prefix: 1 + min(length>>8, 1), length: length}, byte(realType|0x30) == mysql.MYSQL_TYPE_STRING
}

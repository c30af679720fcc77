// Package document turns rows into search documents, keys into their ids, and
// table definitions into mappings. It does no I/O.
package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"syncer/change"
	"syncer/internal/jsonvalue"
)

// Encoder spells the rows of one shape. It is for one goroutine at a time.
type Encoder struct {
	shape  *change.Table
	names  [][]byte // `"name":` for each column
	writes []jsonvalue.Writer
	id     []byte
}

// NewEncoder fails for a column whose character set cannot be read.
func NewEncoder(shape *change.Table) (*Encoder, error) {
	e := &Encoder{shape: shape}
	for _, c := range shape.Columns {
		write, err := writerOf(c)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		e.names, e.writes = append(e.names, append(jsonvalue.Name(nil, c.Name), ':')), append(e.writes, write)
	}
	return e, nil
}

// AppendSource appends the document of a row, on one line. An error names a column, never its value.
func (e *Encoder) AppendSource(dst []byte, key, row change.Row) ([]byte, error) {
	dst = append(dst, '{')
	for i, name := range e.names {
		var v change.Value
		v, row = row.Next()
		if dst = e.appendValue(append(dst, name...), i, v); dst == nil {
			return nil, fmt.Errorf("column %s holds %s that has no certain equivalent in JSON", e.shape.Columns[i].Name, e.shape.Columns[i].Kind)
		}
		dst = append(dst, ',')
	}
	if len(key) > surelyShort {
		if e.id = spell(e.id[:0], e.shape, key); len(e.id) > maxID {
			dst = append(jsonvalue.Quoted(append(dst, `"`+KeyField+`":`...), e.id), ',')
		}
	}
	dst[len(dst)-1] = '}'
	return dst, nil
}

func (e *Encoder) appendValue(dst []byte, column int, v change.Value) []byte {
	if v == nil {
		return append(dst, "null"...)
	}
	return e.writes[column](dst, v)
}

// Source is a stored document's fields.
type Source map[string]json.RawMessage

// Row reads a document back beside the row that it should hold, which may be nil. It
// has like's value wherever the field is what that would give, and another one elsewhere.
func (e *Encoder) Row(source Source, like change.Row) change.Row {
	row, want := make(change.Row, 0, len(like)), make([]byte, 0, 64)
	for i, c := range e.shape.Columns {
		var v change.Value
		known := len(like) > 0
		if known {
			v, like = like.Next()
		}
		field := source[c.Name]
		if field == nil {
			field = json.RawMessage("null") // The column is newer than the document.
		}
		if c.Witness == 0 && (!known || !bytes.Equal(field, e.appendValue(want, i, v))) {
			v = otherThan(v, field)
		}
		row = row.Append(v)
	}
	return row
}

// otherThan returns a field's text, for people. Unless both are NULL, it differs from v.
func otherThan(v change.Value, field json.RawMessage) change.Value {
	var text *string
	switch err := json.Unmarshal(field, &text); {
	case err == nil && text == nil:
		return nil
	case err == nil && (v == nil || *text != string(v)):
		return append(change.Value{}, *text...)
	case bytes.Equal(field, v):
		return fmt.Appendf(nil, "%s (of another type)", field)
	}
	return change.Value(field)
}

func writerOf(c change.Column) (jsonvalue.Writer, error) {
	switch c.Kind {
	case change.Int, change.Uint, change.Bit, change.Year:
		return jsonvalue.Verbatim, nil
	case change.Decimal, change.Date, change.Time:
		return jsonvalue.Quoted, nil
	case change.Float:
		return floatWriter(32), nil
	case change.Double:
		return floatWriter(64), nil
	case change.Enum:
		return jsonvalue.Enum(c.Labels), nil
	case change.Set:
		return setWriter(c.Labels), nil
	case change.DateTime:
		return jsonvalue.Moment(""), nil
	case change.Timestamp:
		return jsonvalue.Moment("Z"), nil
	case change.Text:
		return jsonvalue.Text(c.Charset)
	case change.Geometry:
		return appendGeometry, nil
	case change.JSON:
		return func(dst []byte, v change.Value) []byte { return append(dst, v.JSONText()...) }, nil
	case change.Binary:
	}
	return jsonvalue.Base64, nil
}

// floatWriter writes the fewest digits that give the same float of that many bits.
func floatWriter(size int) jsonvalue.Writer {
	return func(dst []byte, v change.Value) []byte {
		f, _ := strconv.ParseFloat(string(v), 64) // change.AppendFloat wrote it.
		if math.Abs(f) >= 1e6 && math.Abs(f) < 1e15 {
			return strconv.AppendFloat(dst, f, 'f', -1, size)
		}
		return strconv.AppendFloat(dst, f, 'g', -1, size)
	}
}

func setWriter(labels []string) jsonvalue.Writer {
	var members []string
	return func(dst []byte, v change.Value) []byte {
		var known bool
		if members, known = v.AppendMembers(members[:0], labels); !known {
			return nil
		}
		dst = append(dst, '[')
		for i, label := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = jsonvalue.Name(dst, label)
		}
		return append(dst, ']')
	}
}

package kafkarecord

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"syncer/change"
	"syncer/internal/jsonvalue"
	"syncer/sink"
	"syncer/source"
)

// The codes of java.sql.Types that Canal gives MySQL's types, by name and else by kind.
var (
	jdbcByName = map[string]int{
		"tinyint": -6, "smallint": 5, "mediumint": 4, "int": 4, "char": 1, "varchar": 12,
	}
	// Canal gives an unsigned column the next larger type only while its value needs that.
	// This is the one that always fits.
	jdbcUnsigned = map[string]int{"tinyint": 5, "smallint": 4, "mediumint": 4, "int": -5}
	jdbcByKind   = map[change.Kind]int{
		change.Int: -5, change.Uint: 3, change.Decimal: 3, change.Float: 7, change.Double: 8, change.Bit: -7,
		change.Year: 12, change.Enum: 4, change.Set: -7, change.Date: 91, change.Time: 92, change.DateTime: 93,
		change.Timestamp: 93, change.Text: 2005, change.Binary: 2004, change.Geometry: 2004, change.JSON: 12,
	}
)

func jdbcType(c column) int {
	byName := jdbcByName
	if c.Column.Kind == change.Uint {
		byName = jdbcUnsigned
	}
	return cmp.Or(byName[c.Base()], jdbcByKind[c.Column.Kind])
}

// canalField writes every value as a string.
func canalField(c column, _ Format) (f field, err error) {
	switch kind := c.Column.Kind; kind {
	case change.Text:
		f.write, err = jsonvalue.Text(c.Charset)
	case change.JSON:
		f.write = appendJSONText
	case change.Binary, change.Geometry:
		f.write = jsonvalue.Latin1
	case change.Float, change.Double:
		number := floatWriter(kind)
		f.write = func(dst []byte, v change.Value) []byte { return append(number(append(dst, '"'), v), '"') }
	default:
		f.write = jsonvalue.Quoted
	}
	return f, err
}

func (e *Encoder) planCanal(columns []column) {
	var keys, jdbcTypes, mysqlTypes []byte
	for _, i := range e.shape.Key {
		keys = jsonvalue.Name(append(keys, ','), columns[i].Name)
	}
	for i, c := range columns {
		jdbcTypes = strconv.AppendInt(append(jdbcTypes, e.fields[i].name...), int64(jdbcType(c)), 10)
		mysqlTypes = jsonvalue.Name(append(mysqlTypes, e.fields[i].name...), cmp.Or(string(c.Type), c.Column.Kind.String()))
	}
	e.value = (*Encoder).appendCanal
	e.describe = func(from source.Place) []byte {
		return fmt.Appendf(nil, `{"id":0,"database":%s,"table":%s,"pkNames":[%s],"isDdl":false,"sql":"","sqlType":{%s},"mysqlType":{%s},"data":[`,
			jsonvalue.Name(nil, from.Database), jsonvalue.Name(nil, from.Table), keys[1:], jdbcTypes[1:], mysqlTypes[1:])
	}
}

func (e *Encoder) appendCanal(dst []byte, r *sink.Record, now time.Time) []byte {
	dst = e.appendSource(dst, r.From)
	switch {
	case r.Row == nil:
		dst = append(e.appendRow(dst, e.before), `],"old":null,"type":"DELETE"`...)
	case r.Before == nil:
		dst = append(e.appendRow(dst, e.row), `],"old":null,"type":"INSERT"`...)
	default:
		dst = append(e.appendChanged(append(e.appendRow(dst, e.row), `],"old":[`...)), `],"type":"UPDATE"`...)
	}
	dst = strconv.AppendInt(append(dst, `,"es":`...), happened(r, now), 10)
	return append(strconv.AppendInt(append(dst, `,"ts":`...), now.UnixMilli(), 10), '}')
}

// appendChanged appends an object of the earlier values that an update has changed.
func (e *Encoder) appendChanged(dst []byte) []byte {
	start := len(dst)
	for i, v := range e.before {
		if !v.Equal(e.row[i]) {
			dst = e.appendField(dst, i, v)
		}
	}
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{'
	return append(dst, '}')
}

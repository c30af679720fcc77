package kafkarecord

import (
	"fmt"
	"time"

	"syncer/change"
	"syncer/internal/jsonvalue"
	"syncer/schema"
	"syncer/sink"
	"syncer/source"
)

// Format says how keys and values are written.
type Format struct {
	Canal bool // else Debezium
	// Schemas and PreciseDecimals are Debezium's `schemas.enable=true` and
	// `decimal.handling.mode=precise`; without the latter, decimals are strings.
	Schemas, PreciseDecimals bool
}

// Naming says what the records of a table are called and keyed by.
type Naming struct {
	Pipeline, Topic string
	KeyColumn       string // empty for the primary key
}

// Encoder writes the keys and values of rows of one Definition, for one goroutine at a time.
type Encoder struct {
	shape  *change.Table
	key    []int // the columns of a record's key
	fields []field
	// A key and a value begin with these, which Kafka Connect's schemas make long.
	keyStart, keyEnd, valueStart []byte
	value                        func(e *Encoder, dst []byte, r *sink.Record, now time.Time) []byte
	// sources holds the part of a value that names a source shard.
	sources     map[*source.Place][]byte
	describe    func(source.Place) []byte
	origin      originText
	before, row []change.Value
	ends        []int // of each field of the row that was written last
	err         error
}

// field writes one column.
type field struct {
	name    []byte // `,"name":`
	write   jsonvalue.Writer
	connect connectSchema // for Debezium only
}

// NewEncoder fails if the key column is missing, or a column's text cannot be converted.
func NewEncoder(def Definition, format Format, naming Naming) (*Encoder, error) {
	e := &Encoder{shape: def.Shape, key: def.Shape.Key, sources: map[*source.Place][]byte{}, ends: make([]int, len(def.Shape.Columns))}
	if naming.KeyColumn != "" {
		if e.key = []int{def.Shape.Index(naming.KeyColumn)}; e.key[0] < 0 {
			return nil, fmt.Errorf("it has no column %s to key its records by", naming.KeyColumn)
		}
	}
	columns := make([]column, len(def.Shape.Columns))
	for i, c := range def.Shape.Columns {
		columns[i] = column{Column: c}
		if defined := def.Table.Column(c.Name); defined != nil && defined.Type.Kind() == c.Kind {
			columns[i].Type, columns[i].notNull = defined.Type, defined.NotNull
		}
		plan := debeziumField
		if format.Canal {
			plan = canalField
		}
		f, err := plan(columns[i], format)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		f.name = append(jsonvalue.Name([]byte{','}, c.Name), ':')
		e.fields = append(e.fields, f)
	}
	if format.Canal {
		e.planCanal(columns)
	} else {
		e.planDebezium(format, naming)
	}
	return e, nil
}

// column is what is known of a column. Type is empty if the definition does not have it.
type column struct {
	change.Column
	schema.Type
	notNull bool
}

// Moves reports whether an update changes the column that records are keyed by.
func (e *Encoder) Moves(r *sink.Record) bool {
	return r.Before != nil && r.Row != nil && !r.Before.Value(e.key[0]).Equal(r.Row.Value(e.key[0]))
}

// Append appends the key and then the value of a record, and says where the key ends.
// The key is empty if the record is a delete that lacks the column to key it by.
func (e *Encoder) Append(dst []byte, r *sink.Record, now time.Time) (_ []byte, keyEnd int, err error) {
	e.before, e.row, e.err = r.Before.Values(e.before[:0]), r.Row.Values(e.row[:0]), nil
	image := e.row
	if r.Row == nil {
		if r.Before == nil {
			e.spreadKey(r.Key)
		}
		image = e.before
	}
	if r.Row != nil || r.Before != nil || image[e.key[0]] != nil {
		dst = append(dst, e.keyStart...)
		start := len(dst)
		for _, i := range e.key {
			dst = e.appendField(dst, i, image[i])
		}
		dst[start] = '{'
		dst = append(append(dst, '}'), e.keyEnd...)
	}
	keyEnd = len(dst)
	dst = e.value(e, append(dst, e.valueStart...), r, now)
	return dst, keyEnd, e.err
}

// spreadKey makes the earlier row of a delete from its key alone.
func (e *Encoder) spreadKey(key change.Row) {
	e.before = append(e.before, make([]change.Value, len(e.fields))...)
	for _, i := range e.shape.Key {
		e.before[i], key = key.Next()
	}
}

func (e *Encoder) appendField(dst []byte, i int, v change.Value) []byte {
	f := &e.fields[i]
	if dst = append(dst, f.name...); v == nil {
		return append(dst, "null"...)
	}
	if written := f.write(dst, v); written != nil {
		return written
	}
	e.err = fmt.Errorf("column %s holds text that has no certain form in UTF-8", e.shape.Columns[i].Name)
	return dst
}

// appendRow appends an object of the values, or null if there are none.
func (e *Encoder) appendRow(dst []byte, values []change.Value) []byte {
	if len(values) == 0 {
		return append(dst, "null"...)
	}
	start := len(dst)
	for i, v := range values {
		dst = e.appendField(dst, i, v)
		e.ends[i] = len(dst)
	}
	dst[start] = '{'
	return append(dst, '}')
}

// appendUpdated appends the new row of an update, whose old row appendRow has written
// from start on. Most fields are the same in both, and are copied.
func (e *Encoder) appendUpdated(dst []byte, start int) []byte {
	first := len(dst)
	for i, v := range e.row {
		if v.Equal(e.before[i]) {
			dst = append(dst, dst[start:e.ends[i]]...)
		} else {
			dst = e.appendField(dst, i, v)
		}
		start = e.ends[i]
	}
	dst[first] = '{'
	return append(dst, '}')
}

func (e *Encoder) appendSource(dst []byte, from *source.Place) []byte {
	text, known := e.sources[from]
	if !known {
		place := source.Place{Table: e.shape.Name}
		if from != nil {
			place = *from
		}
		text = e.describe(place)
		e.sources[from] = text
	}
	return append(dst, text...)
}

// happened is when a change was committed, or else when its row was read.
func happened(r *sink.Record, now time.Time) int64 {
	if r.Kind == sink.Streamed {
		return r.Committed.UnixMilli()
	}
	return now.UnixMilli()
}

package kafkarecord

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"syncer/internal/jsonvalue"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
)

// connectSchema is a schema as Kafka Connect's JSON converter writes it.
type connectSchema struct {
	Type       string            `json:"type"`
	Fields     []connectSchema   `json:"fields,omitempty"`
	Items      *connectSchema    `json:"items,omitempty"`
	Optional   bool              `json:"optional"`
	Name       string            `json:"name,omitempty"`
	Version    int               `json:"version,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Field      string            `json:"field,omitempty"`
}

func required(field, kind string) connectSchema { return connectSchema{Field: field, Type: kind} }

func optional(field, kind string) connectSchema {
	return connectSchema{Field: field, Type: kind, Optional: true}
}

func (e *Encoder) planDebezium(format Format, naming Naming) {
	e.value = (*Encoder).appendDebezium
	e.describe = func(from source.Place) []byte {
		// The binlog's coordinates are not kept, since they mean nothing after a failover.
		return fmt.Appendf(nil, `,"source":{"version":"syncer","connector":"mysql","name":%s,"db":%s,"table":%s,"server_id":0,"file":"","pos":0,"row":0,"ts_ms":`,
			jsonvalue.Name(nil, naming.Pipeline), jsonvalue.Name(nil, from.Database), jsonvalue.Name(nil, from.Table))
	}
	if !format.Schemas {
		return
	}
	key := connectSchema{Type: "struct", Name: naming.Topic + ".Key"}
	for _, i := range e.key {
		key.Fields = append(key.Fields, e.fields[i].connect)
	}
	before := connectSchema{Type: "struct", Name: naming.Topic + ".Value", Optional: true, Field: "before"}
	for i, f := range e.fields {
		// The delete of a repair knows only the key.
		f.connect.Optional = f.connect.Optional || !slices.Contains(e.shape.Key, i)
		before.Fields = append(before.Fields, f.connect)
	}
	after := before
	after.Field = "after"
	envelope := connectSchema{Type: "struct", Name: naming.Topic + ".Envelope", Fields: []connectSchema{before, after,
		{Type: "struct", Name: "io.debezium.connector.mysql.Source", Field: "source", Fields: []connectSchema{
			required("version", "string"), required("connector", "string"), required("name", "string"), required("db", "string"),
			optional("table", "string"), required("server_id", "int64"), required("file", "string"), required("pos", "int64"),
			required("row", "int32"), required("ts_ms", "int64"), optional("snapshot", "string"), optional("gtid", "string"),
		}},
		required("op", "string"), optional("ts_ms", "int64"),
	}}
	e.keyStart, e.keyEnd, e.valueStart = startPayload(key), []byte{'}'}, startPayload(envelope)
}

func startPayload(s connectSchema) []byte {
	text, _ := json.Marshal(s) // It has no value that cannot be marshalled.
	return fmt.Appendf(nil, `{"schema":%s,"payload":`, text)
}

var snapshots = [...]string{
	sink.Streamed: `,"snapshot":"false","gtid":`,
	sink.Copied:   `,"snapshot":"true","gtid":null`,
	sink.Repaired: `,"snapshot":"incremental","gtid":null`,
}

func (e *Encoder) appendDebezium(dst []byte, r *sink.Record, now time.Time) []byte {
	dst = append(dst, `{"before":`...)
	start := len(dst)
	dst = append(e.appendRow(dst, e.before), `,"after":`...)
	op := byte('r')
	switch {
	case r.Row == nil:
		op = 'd'
	case r.Before != nil:
		op = 'u'
	case r.Kind == sink.Streamed:
		op = 'c'
	}
	if op == 'u' {
		dst = e.appendUpdated(dst, start)
	} else {
		dst = e.appendRow(dst, e.row)
	}
	dst = strconv.AppendInt(e.appendSource(dst, r.From), happened(r, now), 10)
	if dst = append(dst, snapshots[r.Kind]...); r.Kind == sink.Streamed {
		dst = e.origin.append(dst, r.GTID)
	}
	dst = append(append(append(dst, `},"op":"`...), op), `","ts_ms":`...)
	return append(append(strconv.AppendInt(dst, now.UnixMilli(), 10), '}'), e.keyEnd...)
}

// originText remembers how the origin of the last GTID is spelled.
type originText struct {
	origin position.Origin
	text   string
}

func (o *originText) append(dst []byte, g position.GTID) []byte {
	if o.text == "" || o.origin != g.Origin {
		*o = originText{g.Origin, `"` + g.Origin.String() + ":"}
	}
	return append(strconv.AppendInt(append(dst, o.text...), g.Number, 10), '"')
}

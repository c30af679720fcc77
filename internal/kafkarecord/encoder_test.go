package kafkarecord

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
	"syncer/sink"
	"syncer/source"
)

func encoderOf(t rapid.TB, format Format, columns string) *Encoder {
	t.Helper()
	table, err := schema.Parse("CREATE TABLE `t` (`id` int NOT NULL, " + columns + ", PRIMARY KEY (`id`)) DEFAULT CHARSET=utf8mb4")
	if err != nil {
		t.Fatal(err)
	}
	e, err := NewEncoder(Definition{table, table.Shape("t")}, format, Naming{Pipeline: "publish", Topic: "shop.t"})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func rowOf(values ...string) change.Row {
	row := change.NewRow(change.Value("7"))
	for _, v := range values {
		row = row.Append(change.Value(v))
	}
	return row
}

func encode(t rapid.TB, e *Encoder, r sink.Record) (key, value string) {
	t.Helper()
	r.Key, r.From, r.Committed = rowOf(), &source.Place{Database: "shop", Table: "t_01"}, time.UnixMilli(1000)
	text, keyEnd, err := e.Append(nil, &r, time.UnixMilli(2000))
	if err != nil || !json.Valid(text[:keyEnd]) || !json.Valid(text[keyEnd:]) {
		t.Fatalf("%s: %v", text, err)
	}
	return string(text[:keyEnd]), string(text[keyEnd:])
}

func TestTypesAreMappedAsDebeziumAndCanalMapThem(t *testing.T) {
	const point = "\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0\x3f\x00\x00\x00\x00\x00\x00\x00\x40"
	for _, c := range []struct {
		column, value     string
		debezium, connect string
		canal             string
		jdbc              int
	}{
		{"tinyint", "-128", `-128`, "int16", `"-128"`, -6},
		{"smallint unsigned", "65535", `65535`, "int32", `"65535"`, 4},
		{"int", "1", `1`, "int32", `"1"`, 4},
		{"int unsigned", "4294967295", `4294967295`, "int64", `"4294967295"`, -5},
		{"bigint unsigned", "18446744073709551615", `18446744073709551615`, "int64", `"18446744073709551615"`, 3},
		{"decimal(10,2)", "-12.50", `"-12.50"`, "string", `"-12.50"`, 3},
		{"float", "1.0220000267028809e+01", `10.22`, "float", `"10.22"`, 7},
		{"double", "2e+00", `2.0`, "double", `"2.0"`, 8},
		{"double", "-1.5e-300", `-1.5E-300`, "double", `"-1.5E-300"`, 8},
		{"bit(1)", "1", `true`, "boolean", `"1"`, -7},
		{"bit(9)", "258", `"AgE="`, "bytes io.debezium.data.Bits", `"258"`, -7},
		{"year", "2018", `2018`, "int32 io.debezium.time.Year", `"2018"`, 12},
		{"enum('a','b\"')", "2", `"b\""`, "string io.debezium.data.Enum", `"2"`, 4},
		{"enum('a')", "0", `""`, "string io.debezium.data.Enum", `"0"`, 4},
		{"set('a','b','c')", "5", `"a,c"`, "string io.debezium.data.EnumSet", `"5"`, -7},
		{"date", "1969-12-31", `-1`, "int32 io.debezium.time.Date", `"1969-12-31"`, 91},
		{"date", "0000-00-00", `null`, "int32 io.debezium.time.Date", `"0000-00-00"`, 91},
		{"date NOT NULL", "2021-02-30", `0`, "int32 io.debezium.time.Date", `"2021-02-30"`, 91},
		{"time(1)", "-838:59:58.5", `-3020398500000`, "int64 io.debezium.time.MicroTime", `"-838:59:58.5"`, 92},
		{"datetime", "2018-06-20 06:37:03", `1529476623000`, "int64 io.debezium.time.Timestamp", `"2018-06-20 06:37:03"`, 93},
		{"datetime(3)", "1969-12-31 23:59:59.999", `-1`, "int64 io.debezium.time.Timestamp", `"1969-12-31 23:59:59.999"`, 93},
		{"datetime(4)", "9999-12-31 23:59:59.9999", `253402300799999900`, "int64 io.debezium.time.MicroTimestamp", `"9999-12-31 23:59:59.9999"`, 93},
		{"timestamp NULL", "2018-06-20 13:37:03", `"2018-06-20T13:37:03Z"`, "string io.debezium.time.ZonedTimestamp", `"2018-06-20 13:37:03"`, 93},
		{"timestamp NOT NULL", "0000-00-00 00:00:00", `"1970-01-01T00:00:00Z"`, "string io.debezium.time.ZonedTimestamp", `"0000-00-00 00:00:00"`, 93},
		{"char(2) CHARACTER SET latin1", "\xe9\x80", `"é€"`, "string", `"é€"`, 1},
		{"text", "", `""`, "string", `""`, 2005},
		{"varbinary(9)", "\x05\n$\xff\xfe", `"BQok//4="`, "bytes", `"\u0005\n$ÿþ"`, 2004},
		{"json", "{\"a\": 1.0}\x00leaf types", `"{\"a\": 1.0}"`, "string io.debezium.data.Json", `"{\"a\": 1.0}"`, 12},
		{"vector(2)", "\x00\x00\x80\x3f\x00\x00\xc0\x7f", `[1.0,null]`, "array io.debezium.data.FloatVector", "", 2004},
		{"geometry", "\xe6\x10\x00\x00" + point, `{"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","srid":4326}`, "struct io.debezium.data.geometry.Geometry", "", 2004},
		{"point", "\x00\x00\x00\x00" + point, `{"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","srid":null,"x":1.0,"y":2.0}`, "struct io.debezium.data.geometry.Point", "", 2004},
	} {
		_, value := encode(t, encoderOf(t, Format{Schemas: true}, "`v` "+c.column), sink.Record{Row: rowOf(c.value)})
		var got struct {
			Schema  connectSchema
			Payload struct{ After struct{ V json.RawMessage } }
		}
		if err := json.Unmarshal([]byte(value), &got); err != nil {
			t.Fatal(err)
		}
		if s := got.Schema.Fields[1].Fields[1]; string(got.Payload.After.V) != c.debezium || strings.TrimSpace(s.Type+" "+s.Name) != c.connect {
			t.Errorf("%s: %s as %s %s, want %s as %s", c.column, got.Payload.After.V, s.Type, s.Name, c.debezium, c.connect)
		}
		_, value = encode(t, encoderOf(t, Format{Canal: true}, "`v` "+c.column), sink.Record{Row: rowOf(c.value)})
		if !strings.Contains(value, `"data":[{"id":"7","v":`+c.canal) || !strings.Contains(value, fmt.Sprintf(`"sqlType":{"id":4,"v":%d}`, c.jdbc)) {
			t.Errorf("%s: %s, want %s as %d", c.column, value, c.canal, c.jdbc)
		}
	}
}

func TestAPointsSchemaHasDebeziumsFields(t *testing.T) {
	_, value := encode(t, encoderOf(t, Format{Schemas: true}, "`v` point"), sink.Record{Row: rowOf("")})
	const want = `[{"type":"double","optional":false,"field":"x"},{"type":"double","optional":false,"field":"y"},` +
		`{"type":"bytes","optional":true,"field":"wkb"},{"type":"int32","optional":true,"field":"srid"}]`
	if !strings.Contains(value, want) {
		t.Errorf("%s\nlacks %s", value, want)
	}
}

func TestPreciseDecimalsAreJavasUnscaledBytes(t *testing.T) {
	e := encoderOf(t, Format{PreciseDecimals: true}, "`v` decimal(30,2)")
	for value, want := range map[string]string{
		"0.00": "AA==", "1.27": "fw==", "1.28": "AIA=", "-0.01": "/w==", "-1.28": "gA==", "-1.29": "/38=",
		"1.2": "eA==", "111111111111111111.11": "AJoymK+1rHHH",
	} {
		if _, got := encode(t, e, sink.Record{Row: rowOf(value)}); !strings.Contains(got, `"v":"`+want+`"`) {
			t.Errorf("%s: %s, want %s", value, got, want)
		}
	}
}

func TestEnvelopes(t *testing.T) {
	const (
		block = `"source":{"version":"syncer","connector":"mysql","name":"publish","db":"shop","table":"t_01","server_id":0,"file":"","pos":0,"row":0,`
		live  = block + `"ts_ms":1000,"snapshot":"false","gtid":"00000000-0000-0000-0000-000000000000:9"},`
		flat  = `{"id":0,"database":"shop","table":"t_01","pkNames":["id"],"isDdl":false,"sql":"","sqlType":{"id":4,"a":4,"b":12},` +
			`"mysqlType":{"id":"int","a":"int","b":"varchar(9)"},"data":`
	)
	streamed, old, now := sink.Cause{GTID: position.GTID{Number: 9}}, rowOf("1").Append(nil), rowOf("1", "x")
	for _, c := range []struct {
		record          sink.Record
		debezium, canal string
	}{
		{sink.Record{Cause: streamed, Row: old},
			`{"before":null,"after":{"id":7,"a":1,"b":null},` + live + `"op":"c","ts_ms":2000}`,
			`[{"id":"7","a":"1","b":null}],"old":null,"type":"INSERT","es":1000,"ts":2000}`},
		{sink.Record{Cause: streamed, Before: old, Row: now},
			`{"before":{"id":7,"a":1,"b":null},"after":{"id":7,"a":1,"b":"x"},` + live + `"op":"u","ts_ms":2000}`,
			`[{"id":"7","a":"1","b":"x"}],"old":[{"b":null}],"type":"UPDATE","es":1000,"ts":2000}`},
		{sink.Record{Cause: streamed, Before: now},
			`{"before":{"id":7,"a":1,"b":"x"},"after":null,` + live + `"op":"d","ts_ms":2000}`,
			`[{"id":"7","a":"1","b":"x"}],"old":null,"type":"DELETE","es":1000,"ts":2000}`},
		{sink.Record{Kind: sink.Copied, Row: now},
			`{"before":null,"after":{"id":7,"a":1,"b":"x"},` + block + `"ts_ms":2000,"snapshot":"true","gtid":null},"op":"r","ts_ms":2000}`,
			`[{"id":"7","a":"1","b":"x"}],"old":null,"type":"INSERT","es":2000,"ts":2000}`},
		{sink.Record{Kind: sink.Repaired},
			`{"before":{"id":7,"a":null,"b":null},"after":null,` + block + `"ts_ms":2000,"snapshot":"incremental","gtid":null},"op":"d","ts_ms":2000}`,
			`[{"id":"7","a":null,"b":null}],"old":null,"type":"DELETE","es":2000,"ts":2000}`},
	} {
		const columns = "`a` int, `b` varchar(9)"
		if key, value := encode(t, encoderOf(t, Format{}, columns), c.record); key != `{"id":7}` || value != c.debezium {
			t.Errorf("%s %s\nwant %s", key, value, c.debezium)
		}
		if key, value := encode(t, encoderOf(t, Format{Canal: true}, columns), c.record); key != `{"id":"7"}` || value != flat+c.canal {
			t.Errorf("%s %s\nwant %s", key, value, flat+c.canal)
		}
		key, value := encode(t, encoderOf(t, Format{Schemas: true}, columns), c.record)
		if !strings.HasSuffix(value, `"name":"shop.t.Envelope"},"payload":`+c.debezium+"}") ||
			key != `{"schema":{"type":"struct","fields":[{"type":"int32","optional":false,"field":"id"}],"optional":false,"name":"shop.t.Key"},"payload":{"id":7}}` {
			t.Errorf("with schemas: %s %s", key, value)
		}
	}
}

func TestTextIsReadBackOrRefused(t *testing.T) {
	e := encoderOf(t, Format{}, "`v` text")
	text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		was, is := text.Draw(t, "was"), text.Draw(t, "is")
		out, keyEnd, err := e.Append(nil, &sink.Record{Before: rowOf(was), Row: rowOf(is)}, time.Now())
		var got struct{ Before, After struct{ V string } }
		if (err == nil) != (utf8.ValidString(was) && utf8.ValidString(is)) ||
			err == nil && (json.Unmarshal(out[keyEnd:], &got) != nil || got.Before.V != was || got.After.V != is) {
			t.Fatalf("%s: %v", out, err)
		}
	})
}

func TestEncodingAllocatesNothing(t *testing.T) {
	e := encoderOf(t, Format{}, "`a` decimal(9,2), `b` varchar(9), `c` datetime(3), `d` double")
	r := &sink.Record{Before: rowOf("1.00", "é", "2020-01-01 00:00:00.000", "1e+00"), Row: rowOf("2.00", "é", "2020-01-02 00:00:00.000", "2e+00")}
	room := make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(10, func() { _, _, _ = e.Append(room, r, time.Now()) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

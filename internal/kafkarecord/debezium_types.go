package kafkarecord

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"

	"syncer/change"
	"syncer/internal/jsonvalue"
)

// connectIntegers gives the type that holds each of MySQL's integers, signed and unsigned.
var connectIntegers = map[string][2]string{
	"tinyint": {"int16", "int16"}, "smallint": {"int16", "int32"}, "mediumint": {"int32", "int32"}, "int": {"int32", "int64"},
}

// debeziumField maps a column as Debezium's MySQL connector does by default, but for decimals.
func debeziumField(c column, format Format) (f field, err error) {
	literal := func(kind string, write jsonvalue.Writer) { f = field{write: write, connect: connectSchema{Type: kind}} }
	semantic := func(kind, name string, write jsonvalue.Writer, parameters map[string]string) {
		f = field{write: write, connect: connectSchema{Type: kind, Name: name, Version: 1, Parameters: parameters}}
	}
	allowed := map[string]string{"allowed": strings.Join(c.Column.Labels, ",")}
	switch c.Column.Kind {
	case change.Int, change.Uint:
		literal(cmp.Or(connectIntegers[c.Base()][c.Column.Kind-change.Int], "int64"), jsonvalue.Verbatim)
	case change.Decimal:
		if literal("string", jsonvalue.Quoted); format.PreciseDecimals {
			semantic("bytes", "org.apache.kafka.connect.data.Decimal", unscaledWriter(int(c.Size(1))),
				map[string]string{"scale": strconv.FormatInt(c.Size(1), 10), "connect.decimal.precision": strconv.FormatInt(c.Size(0), 10)})
		}
	case change.Float:
		literal("float", floatWriter(change.Float))
	case change.Double:
		literal("double", floatWriter(change.Double))
	case change.Bit:
		if bits := cmp.Or(c.Size(0), 64); bits == 1 {
			literal("boolean", func(dst []byte, v change.Value) []byte { return strconv.AppendBool(dst, v[0] != '0') })
		} else {
			semantic("bytes", "io.debezium.data.Bits", func(dst []byte, v change.Value) []byte {
				return jsonvalue.Base64(dst, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), digits(v))[:(bits+7)/8])
			}, map[string]string{"length": strconv.FormatInt(bits, 10)})
		}
	case change.Year:
		semantic("int32", "io.debezium.time.Year", jsonvalue.Verbatim, nil)
	case change.Enum:
		semantic("string", "io.debezium.data.Enum", jsonvalue.Enum(c.Column.Labels), allowed)
	case change.Set:
		semantic("string", "io.debezium.data.EnumSet", setWriter(c.Column.Labels), allowed)
	case change.Date:
		semantic("int32", "io.debezium.time.Date", sinceEpochWriter(c, microsPerDay), nil)
	case change.Time:
		semantic("int64", "io.debezium.time.MicroTime", appendMicroTime, nil)
	case change.DateTime:
		if semantic("int64", "io.debezium.time.Timestamp", sinceEpochWriter(c, 1000), nil); c.Size(0) > 3 {
			semantic("int64", "io.debezium.time.MicroTimestamp", sinceEpochWriter(c, 1), nil)
		}
	case change.Timestamp:
		semantic("string", "io.debezium.time.ZonedTimestamp", zonedWriter(c), nil)
	case change.Text:
		literal("string", nil)
		f.write, err = jsonvalue.Text(c.Charset)
	case change.JSON:
		semantic("string", "io.debezium.data.Json", appendJSONText, nil)
	case change.Binary:
		if literal("bytes", jsonvalue.Base64); c.Base() == "vector" {
			semantic("array", "io.debezium.data.FloatVector", appendVector, nil)
			f.connect.Items = &connectSchema{Type: "float"}
		}
	case change.Geometry:
		semantic("struct", "io.debezium.data.geometry.Geometry", appendGeometry, nil)
		if f.connect.Fields = []connectSchema{required("wkb", "bytes"), optional("srid", "int32")}; c.Base() == "point" {
			f.connect.Name, f.write = "io.debezium.data.geometry.Point", appendPoint
			f.connect.Fields = []connectSchema{required("x", "double"), required("y", "double"), optional("wkb", "bytes"), optional("srid", "int32")}
		}
	}
	f.connect.Field, f.connect.Optional = c.Name, !c.notNull
	return f, err
}

// unscaledWriter writes a decimal's digits at that scale as a big-endian two's complement.
func unscaledWriter(scale int) jsonvalue.Writer {
	var n, wrap big.Int
	var scratch []byte
	return func(dst []byte, v change.Value) []byte {
		whole, fraction, _ := bytes.Cut(v, []byte{'.'})
		scratch = append(append(scratch[:0], whole...), fraction...)
		for range scale - len(fraction) {
			scratch = append(scratch, '0')
		}
		n.SetString(string(scratch), 10)
		size := n.BitLen()/8 + 1
		if n.Sign() < 0 {
			size = wrap.Not(&n).BitLen()/8 + 1
			n.Add(&n, wrap.Lsh(wrap.SetInt64(1), uint(8*size)))
		}
		return jsonvalue.Base64(dst, n.FillBytes(append(scratch[:0], make([]byte, size)...)))
	}
}

func setWriter(labels []string) jsonvalue.Writer {
	var members []string
	return func(dst []byte, v change.Value) []byte {
		members, _ = v.AppendMembers(members[:0], labels)
		return jsonvalue.Name(dst, strings.Join(members, ","))
	}
}

// appendVector writes null for an element that JSON has no number for.
func appendVector(dst []byte, v change.Value) []byte {
	dst = append(dst, '[')
	for i := 0; i+4 <= len(v); i += 4 {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendFinite(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(v[i:]))), 32)
	}
	return append(dst, ']')
}

func appendFinite(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(dst, "null"...)
	}
	return appendNumber(dst, f, bits)
}

// MySQL stores a geometry as its SRID and then little-endian WKB.
const (
	sridSize  = 4
	pointSize = sridSize + 5 + 2*8
)

func appendGeometry(dst []byte, v change.Value) []byte {
	if len(v) < sridSize {
		return append(dst, "null"...)
	}
	dst = append(jsonvalue.Base64(append(dst, `{"wkb":`...), v[sridSize:]), `,"srid":`...)
	if srid := binary.LittleEndian.Uint32(v); srid != 0 {
		return append(strconv.AppendUint(dst, uint64(srid), 10), '}')
	}
	return append(dst, "null}"...)
}

func appendPoint(dst []byte, v change.Value) []byte {
	if dst = appendGeometry(dst, v); len(v) != pointSize {
		return dst
	}
	dst = appendFinite(append(dst[:len(dst)-1], `,"x":`...), math.Float64frombits(binary.LittleEndian.Uint64(v[pointSize-16:])), 64)
	dst = appendFinite(append(dst, `,"y":`...), math.Float64frombits(binary.LittleEndian.Uint64(v[pointSize-8:])), 64)
	return append(dst, '}')
}

package rowimage

import (
	"encoding/binary"
	"errors"
	"math"

	"syncer/change"
	"syncer/internal/mysqljson"
)

// keptScratch is the largest buffer for JSON text that outlives its value. Each
// shard table has a plan, so it is small; longer text is rare enough to allocate.
const keptScratch = 64 << 10

// spell appends the text of a number or a time.
func (f *field) spell(dst, raw []byte) []byte {
	switch f.kind {
	case change.Int:
		unused := 64 - 8*len(raw)
		return appendInt(dst, int64(littleEndian(raw)<<unused)>>unused)
	case change.Decimal:
		return appendDecimal(dst, raw, f.length-f.scale, f.scale)
	case change.Float:
		return change.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))))
	case change.Double:
		return change.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)))
	case change.Bit:
		return appendUint(dst, bigEndian(raw))
	case change.Year:
		return appendYear(dst, raw[0])
	case change.Date:
		return appendDate(dst, raw)
	case change.Time:
		return appendTime(dst, raw, f.scale)
	case change.DateTime:
		return appendDateTime(dst, raw, f.scale)
	case change.Timestamp:
		return appendTimestamp(dst, raw, f.scale)
	default: // Uint, Enum and Set
		return appendUint(dst, littleEndian(raw))
	}
}

// appendPadded restores the trailing zero bytes that the binlog leaves out of a
// BINARY value.
func appendPadded(row change.Row, raw []byte, length int) change.Row {
	if len(raw) >= length {
		return row.Append(raw)
	}
	row = row.Append(zeros[:length])
	copy(row[len(row)-length:], raw)
	return row
}

// zeros is as long as a table map can declare a fixed string to be.
var zeros [1 << 10]byte

// spellJSON returns the text of a field that is the given one among the JSON
// columns. It is valid until the next call.
func (p *Plan) spellJSON(field, document int, raw []byte, was *earlier) (text []byte, err error) {
	switch {
	case was == nil || len(was.edited) == 0 || !bit(was.edited, document):
		text, err = mysqljson.AppendBinary(p.scratch[:0], raw)
	case bit(was.image, field):
		err = errors.New("a NULL is edited")
	default:
		old := was.image[p.starts[field].image+p.fields[field].prefix : p.starts[field+1].image]
		text, err = mysqljson.AppendPatched(p.scratch[:0], old, raw)
	}
	if cap(text) <= keptScratch {
		p.scratch = text
	}
	return text, err
}

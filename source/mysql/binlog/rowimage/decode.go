package rowimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"syncer/change"
	"syncer/internal/mysqljson"
)

var errTruncated = errors.New("a row image ends too early")

// keptScratch is the largest buffer for JSON text that outlives its value. Each
// shard table has a plan, so it is small; longer text is rare enough to allocate.
const keptScratch = 64 << 10

// extent locates one value in an image, and with its length in the decoded row.
type extent struct{ rawFrom, rawTo, rowFrom, rowTo int }

// earlier is the before image of the update whose after image is being decoded.
type earlier struct {
	image []byte
	row   change.Row
	// A bit for each JSON column: its after image is a list of edits.
	edited []byte
}

// Decode appends the row that data begins with to dst, which must be empty, and
// returns the data after it. The image must hold every column.
func (p *Plan) Decode(dst change.Row, data []byte) (change.Row, []byte, error) {
	return p.decode(dst, data, nil)
}

// DecodeAfter is Decode for the after image of an update. The call before it
// must have been the Decode of image, which gave before. Partial says that the
// event is of the type that can log a JSON value as edits.
func (p *Plan) DecodeAfter(dst change.Row, data, image []byte, before change.Row, partial bool) (change.Row, []byte, error) {
	was := earlier{image: image, row: before}
	if partial {
		const withEdits = 1
		if len(data) == 0 {
			return nil, nil, errTruncated
		}
		options := data[0]
		if options > withEdits {
			return nil, nil, fmt.Errorf("row value options %#x are unknown", options)
		}
		end := 1 + int(options)*(p.jsonColumns+7)/8
		if len(data) < end {
			return nil, nil, errTruncated
		}
		was.edited, data = data[1:end], data[end:]
	}
	return p.decode(dst, data, &was)
}

func (p *Plan) decode(row change.Row, image []byte, was *earlier) (change.Row, []byte, error) {
	at := (len(p.fields) + 7) / 8 // A bitmap of the NULL columns comes first.
	if len(image) < at {
		return nil, nil, errTruncated
	}
	documents := 0
	for i := range p.fields {
		f := &p.fields[i]
		edited := false
		if f.kind == change.JSON {
			edited = was != nil && len(was.edited) > 0 && bit(was.edited, documents)
			documents++
		}
		if bit(image, i) {
			row = row.Append(nil)
			if was == nil {
				p.before[i] = extent{}
			}
			continue
		}

		size := f.width
		if f.prefix > 0 {
			if len(image)-at < f.prefix {
				return nil, nil, errTruncated
			}
			size = int(littleEndian(image[at : at+f.prefix]))
			at += f.prefix
		}
		if size < 0 || len(image)-at < size {
			return nil, nil, errTruncated
		}
		raw := image[at : at+size]
		at += size

		var old []byte
		if f.costly && was != nil {
			e := p.before[i]
			old = was.image[e.rawFrom:e.rawTo]
			if !edited && e.rowTo > 0 && bytes.Equal(raw, old) {
				row = append(row, was.row[e.rowFrom:e.rowTo]...)
				continue
			}
		}
		start := len(row)
		switch f.kind {
		case change.Text, change.Geometry:
			row = row.Append(raw)
		case change.Binary:
			row = appendPadded(row, raw, f.length)
		case change.JSON:
			var err error
			if row, err = p.appendJSON(row, raw, old, edited); err != nil {
				return nil, nil, fmt.Errorf("column %s: %w", p.Table.Columns[i].Name, err)
			}
		default:
			// No such value is too long for a length of one byte.
			row = f.spell(append(row, 0), raw)
			row[start] = byte(len(row) - start - 1)
		}
		if f.costly && was == nil {
			p.before[i] = extent{at - size, at, start, len(row)}
		}
	}
	return row, image[at:], nil
}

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

func (p *Plan) appendJSON(row change.Row, raw, old []byte, edited bool) (change.Row, error) {
	var text []byte
	var err error
	if edited {
		text, err = mysqljson.AppendPatched(p.scratch[:0], old, raw)
	} else {
		text, err = mysqljson.AppendBinary(p.scratch[:0], raw)
	}
	if err != nil {
		return nil, err
	}
	if cap(text) <= keptScratch {
		p.scratch = text
	}
	return row.Append(text), nil
}

func bit(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }

package rowimage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"syncer/change"
)

var errTruncated = errors.New("a row image ends too early")

// offsets are one place in an image and in the row decoded from it.
type offsets struct{ image, row int }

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
	for i := 0; i < len(p.fields); i++ {
		if was == nil {
			p.starts[i] = offsets{at, len(row)}
		} else if len(was.edited) == 0 {
			end := p.unchanged(i, image, at, was.image)
			from, to := p.starts[i], p.starts[end]
			row, at = append(row, was.row[from.row:to.row]...), at+to.image-from.image
			if i = end; i == len(p.fields) {
				break
			}
		}
		f := &p.fields[i]
		if f.kind == change.JSON {
			documents++
		}
		if bit(image, i) {
			row = row.Append(nil)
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

		switch f.kind {
		case change.Text, change.Geometry:
			row = row.Append(raw)
		case change.Binary:
			row = appendPadded(row, raw, f.length)
		case change.JSON:
			text, err := p.spellJSON(i, documents-1, raw, was)
			if err != nil {
				return nil, nil, fmt.Errorf("column %s: %w", p.Table.Columns[i].Name, err)
			}
			row = row.Append(text)
		default:
			// No such value is too long for a length of one byte.
			start := len(row)
			row = f.spell(append(row, 0), raw)
			row[start] = byte(len(row) - start - 1)
		}
	}
	if was == nil {
		p.starts[len(p.fields)] = offsets{at, len(row)}
	}
	return row, image[at:], nil
}

// unchanged returns the end of the run of fields that are the same in both
// images. The run begins with field first, which is at the given place in after.
func (p *Plan) unchanged(first int, after []byte, at int, before []byte) int {
	from := p.starts[first].image
	equalTo := from + commonPrefix(after[at:], before[from:p.starts[len(p.fields)].image])
	end := first
	for end < len(p.fields) && p.starts[end+1].image <= equalTo && bit(after, end) == bit(before, end) {
		end++
	}
	return end
}

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func bit(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }

package change

import "encoding/binary"

// Row is a sequence of values, each behind its length. The layout is that of a
// row in MySQL's text protocol, so the result of a SELECT needs no conversion.
// Lengths take their shortest form, which makes equal rows equal as bytes.
type Row []byte

// A first byte below markNull is the length itself.
const (
	markNull = 0xfb
	mark16   = 0xfc
	mark24   = 0xfd
	mark64   = 0xfe
)

// Append adds a value to the end of the row.
func (r Row) Append(v Value) Row {
	n := len(v)
	switch {
	case v == nil:
		return append(r, markNull)
	case n < markNull:
		r = append(r, byte(n))
	case n < 1<<16:
		r = append(r, mark16, byte(n), byte(n>>8))
	case n < 1<<24:
		r = append(r, mark24, byte(n), byte(n>>8), byte(n>>16))
	default:
		r = binary.LittleEndian.AppendUint64(append(r, mark64), uint64(n))
	}
	return append(r, v...)
}

// Next splits a non-empty row into its first value and the rest. Both alias r.
func (r Row) Next() (Value, Row) {
	start, n := 1, int(r[0])
	switch n {
	case markNull:
		return nil, r[1:]
	case mark16:
		start, n = 3, int(binary.LittleEndian.Uint16(r[1:]))
	case mark24:
		start, n = 4, int(r[1])|int(r[2])<<8|int(r[3])<<16
	case mark64:
		start, n = 9, int(binary.LittleEndian.Uint64(r[1:]))
	}
	end := start + n
	return Value(r[start:end:end]), r[end:]
}

// Value returns the value of one column.
func (r Row) Value(column int) Value {
	v, rest := r.Next()
	for range column {
		v, rest = rest.Next()
	}
	return v
}

// Skip returns the row without its first values.
func (r Row) Skip(values int) Row {
	for range values {
		_, r = r.Next()
	}
	return r
}

// Values appends every value of the row to dst.
func (r Row) Values(dst []Value) []Value {
	for len(r) > 0 {
		var v Value
		v, r = r.Next()
		dst = append(dst, v)
	}
	return dst
}

// AppendColumns appends the values of the given columns to dst.
func (r Row) AppendColumns(dst Row, columns []int) Row {
	for _, column := range columns {
		dst = dst.Append(r.Value(column))
	}
	return dst
}

// NewRow builds a row of the given values.
func NewRow(values ...Value) Row {
	var r Row
	for _, v := range values {
		r = r.Append(v)
	}
	return r
}

// StartsWhole reports whether Next is safe to call on bytes from outside.
func (r Row) StartsWhole() bool {
	if len(r) == 0 || r[0] > mark64 {
		return false
	}
	if r[0] <= markNull {
		return r[0] == markNull || int(r[0]) < len(r)
	}
	width := [...]int{2, 3, 8}[r[0]-mark16]
	var length [8]byte
	return copy(length[:width], r[1:]) == width && binary.LittleEndian.Uint64(length[:]) <= uint64(len(r)-1-width)
}

// Size returns the bytes in some rows.
func Size(rows []Row) (bytes int) {
	for _, row := range rows {
		bytes += len(row)
	}
	return bytes
}

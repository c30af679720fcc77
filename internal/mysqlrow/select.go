package mysqlrow

import (
	"bytes"
	"strconv"

	"syncer/change"
)

func (s Source) appendSelect(dst []byte) []byte {
	return s.appendFrom(s.appendColumns(append(dst, "SELECT "...)))
}

// appendColumns lists every column by name, which takes in invisible ones, and
// in a form that the server prints without loss.
func (s Source) appendColumns(dst []byte) []byte {
	for i, c := range s.Shape.Columns {
		dst = separate(dst, i, ",")
		if c.Witness != 0 {
			dst = appendWitness(dst, c)
			continue
		}
		switch c.Kind {
		case change.Bit, change.Year, change.Enum, change.Set:
			dst = append(appendName(append(dst, "CAST("...), c.Name), " AS UNSIGNED)"...)
		case change.Float, change.Double:
			dst = append(appendName(append(dst, "CAST("...), c.Name), " AS DOUBLE)"...)
		default:
			dst = appendName(dst, c.Name)
		}
	}
	return dst
}

func (s Source) appendFrom(dst []byte) []byte {
	return appendName(append(appendName(append(dst, " FROM "...), s.Database), '.'), s.Table)
}

// rowStore keeps the rows of a SELECT, in the spellings of package change but
// for JSON, in a few large allocations.
type rowStore struct {
	inspect []inspection
	slab    []byte
	scratch change.Row
}

// inspection is a column whose values may need respelling.
type inspection struct {
	skip  int // columns since the last one
	float bool
}

func newRowStore(shape *change.Table) *rowStore {
	s, next := new(rowStore), 0
	for i, c := range shape.Columns {
		if isFloat(c.Kind) || mayZeroFill(c.Kind) {
			s.inspect, next = append(s.inspect, inspection{i - next, isFloat(c.Kind)}), i+1
		}
	}
	return s
}

func isFloat(k change.Kind) bool     { return k == change.Float || k == change.Double }
func mayZeroFill(k change.Kind) bool { return k == change.Uint || k == change.Decimal }

// isZeroFilled reports whether a number has a zero before its first digit.
// Looking here is cheaper than having the server compute every number anew.
func isZeroFilled(v change.Value) bool { return len(v) > 1 && v[0] == '0' && v[1] != '.' }

func (s *rowStore) keep(wire change.Row) change.Row {
	const maxSlab = 256 << 10
	row := s.respell(wire)
	if len(row) > maxSlab/8 {
		return bytes.Clone(row)
	}
	if len(row) > cap(s.slab)-len(s.slab) {
		s.slab = make([]byte, 0, min(maxSlab, 4*max(cap(s.slab), len(row))))
	}
	start := len(s.slab)
	s.slab = append(s.slab, row...)
	return s.slab[start:len(s.slab):len(s.slab)]
}

// respell returns wire itself if every value is already spelled as it should be.
func (s *rowStore) respell(wire change.Row) change.Row {
	out, copied, rest := s.scratch[:0], 0, wire
	for _, column := range s.inspect {
		rest = rest.Skip(column.skip)
		start := len(wire) - len(rest)
		var v change.Value
		v, rest = rest.Next()
		switch {
		case column.float && v != nil:
			f, _ := strconv.ParseFloat(string(v), 64) // the server prints only finite doubles
			var digits [32]byte
			out = append(out, wire[copied:start]...).Append(change.AppendFloat(digits[:0], f))
		case !column.float && isZeroFilled(v):
			for isZeroFilled(v) {
				v = v[1:]
			}
			out = append(out, wire[copied:start]...).Append(v)
		default:
			continue
		}
		copied = len(wire) - len(rest)
	}
	if copied == 0 {
		return wire
	}
	s.scratch = append(out, wire[copied:]...)
	return s.scratch
}

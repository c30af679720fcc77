package mysqlrow

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
)

// Placeholder returns what stands for a value of column c in a prepared INSERT.
func Placeholder(c *change.Column) string {
	if c.Kind == change.Enum || c.Kind == change.Set || c.Kind == change.Bit || c.Kind == change.Year {
		// The server would give a bare parameter the column's type, and take a number for a label.
		return "CAST(? AS UNSIGNED)"
	}
	if c.Kind == change.JSON {
		return "CONVERT(? USING utf8mb4)" // A binary client's string is no document.
	}
	return "?"
}

// NeedsLiteral reports whether only AppendLiteral can store v exactly.
func NeedsLiteral(c *change.Column, v change.Value) bool {
	return c.Kind == change.JSON && len(v.JSONText()) < len(v) || NeedsLaxMode(c, v)
}

// Params builds the parameters of a prepared statement in the binary protocol, which
// spares the server from parsing them. Each must be stored in a column of its own
// kind and character set.
type Params struct {
	// block is a bit for each NULL, a byte that announces the types, the types, and the values.
	block []byte
	types int // where they begin
	added int
}

// Reset begins a block of that many parameters.
func (p *Params) Reset(count int) {
	p.types, p.added = (count+7)/8+1, 0
	p.block = append(p.block[:0], make([]byte, p.types+2*count)...)
	p.block[p.types-1] = 1
}

// Bytes returns the block, which is valid until the next Reset.
func (p *Params) Bytes() []byte { return p.block }

// Add appends the next parameter, which must not need a literal.
func (p *Params) Add(c *change.Column, v change.Value) {
	kind, flags := paramType(c)
	p.block[p.types+2*p.added], p.block[p.types+2*p.added+1] = kind, flags
	switch {
	case v == nil:
		p.block[p.added/8] |= 1 << (p.added % 8)
	case kind == mysql.MYSQL_TYPE_LONGLONG:
		p.block = binary.LittleEndian.AppendUint64(p.block, integer(v))
	case kind == mysql.MYSQL_TYPE_DOUBLE:
		f, _ := strconv.ParseFloat(string(v), 64)
		p.block = binary.LittleEndian.AppendUint64(p.block, math.Float64bits(f))
	case kind == mysql.MYSQL_TYPE_DATE || kind == mysql.MYSQL_TYPE_DATETIME:
		p.block = appendDateTime(p.block, v)
	default:
		p.block = change.Row(p.block).Append(v) // A string goes behind its length here too.
	}
	p.added++
}

func paramType(c *change.Column) (kind, flags byte) {
	switch c.Kind {
	case change.Int:
		return mysql.MYSQL_TYPE_LONGLONG, 0
	case change.Uint, change.Bit, change.Year, change.Enum, change.Set:
		return mysql.MYSQL_TYPE_LONGLONG, mysql.PARAM_UNSIGNED
	case change.Decimal:
		return mysql.MYSQL_TYPE_NEWDECIMAL, 0
	case change.Float, change.Double:
		return mysql.MYSQL_TYPE_DOUBLE, 0
	case change.Date:
		return mysql.MYSQL_TYPE_DATE, 0
	case change.DateTime, change.Timestamp:
		return mysql.MYSQL_TYPE_DATETIME, 0
	case change.Text, change.Binary, change.Geometry:
		return mysql.MYSQL_TYPE_BLOB, 0 // The server checks bytes against the column, but does not convert them.
	case change.Time, change.JSON:
	}
	return mysql.MYSQL_TYPE_VAR_STRING, 0
}

// integer returns the two's complement of a decimal number.
func integer(digits []byte) (n uint64) {
	if digits[0] == '-' {
		return -integer(digits[1:])
	}
	for _, digit := range digits {
		n = 10*n + uint64(digit-'0')
	}
	return n
}

// appendDateTime appends a value spelled as 2006-01-02[ 15:04:05[.999999]].
func appendDateTime(dst, v []byte) []byte {
	const dateEnd, secondsEnd, microsEnd = 10, 19, 26
	field := func(at int) byte { return 10*(v[at]-'0') + v[at+1] - '0' }
	start := len(dst)
	dst = append(binary.LittleEndian.AppendUint16(append(dst, 0), uint16(integer(v[:4]))), field(5), field(8))
	if len(v) > dateEnd {
		dst = append(dst, field(11), field(14), field(17))
	}
	if len(v) > secondsEnd {
		micros := integer(v[secondsEnd+1:])
		for range microsEnd - len(v) {
			micros *= 10
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(micros))
	}
	dst[start] = byte(len(dst) - start - 1)
	return dst
}

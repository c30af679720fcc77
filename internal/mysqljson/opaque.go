package mysqljson

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"
)

var errDecimal = errors.New("binary JSON: malformed decimal")

// appendOpaque prints a scalar that is stored as a MySQL column type and its bytes.
func appendOpaque(dst []byte, columnType byte, payload []byte) ([]byte, Type, error) {
	switch columnType {
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		if len(payload) < 2 {
			return nil, Plain, errDecimal
		}
		dst, err := appendDecimal(dst, int(payload[0]), int(payload[1]), payload[2:])
		return dst, Decimal, err
	case mysql.MYSQL_TYPE_DATE:
		return appendTemporal(dst, Date, payload)
	case mysql.MYSQL_TYPE_TIME:
		return appendTemporal(dst, Time, payload)
	case mysql.MYSQL_TYPE_DATETIME:
		return appendTemporal(dst, DateTime, payload)
	case mysql.MYSQL_TYPE_TIMESTAMP:
		return appendTemporal(dst, Timestamp, payload)
	default:
		dst = append(strconv.AppendInt(append(dst, opaquePrefix...), int64(columnType), 10), ':')
		return append(appendBase64(dst, payload), '"'), Opaque, nil
	}
}

// MySQL breaks base64 into lines of 76 characters.
const (
	bytesPerLine = 57
	lineBreak    = `\n`
)

func appendBase64(dst, data []byte) []byte {
	for ; len(data) > bytesPerLine; data = data[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, data[:bytesPerLine]), lineBreak...)
	}
	return base64.StdEncoding.AppendEncode(dst, data)
}

// Opaque returns the MySQL column type and the bytes of a leaf of type Opaque.
func (l Leaf) Opaque() (columnType byte, payload []byte, err error) {
	number, encoded, _ := bytes.Cut(bytes.TrimPrefix(l.Token, []byte(opaquePrefix)), []byte(":"))
	n, err := strconv.ParseUint(string(number), 10, 8)
	if err != nil {
		return 0, nil, err
	}
	encoded = bytes.ReplaceAll(bytes.TrimSuffix(encoded, []byte(`"`)), []byte(lineBreak), nil)
	payload, err = base64.StdEncoding.AppendDecode(nil, encoded)
	return byte(n), payload, err
}

// appendTemporal prints MySQL's packed time: from the top, year*13+month, five
// bits of day, five of hour, six of minute, six of second and 24 of microsecond.
// A TIME may be negative, and its hours spread over the bits of the day.
func appendTemporal(dst []byte, t Type, payload []byte) ([]byte, Type, error) {
	if len(payload) != 8 {
		return nil, Plain, errTruncated
	}
	packed := binary.LittleEndian.Uint64(payload)
	dst = append(dst, '"')
	if int64(packed) < 0 {
		dst, packed = append(dst, '-'), -packed
	}
	hour := packed >> 36
	if t != Time {
		months := packed >> 46
		dst = fmt.Appendf(dst, "%04d-%02d-%02d", months/13, months%13, packed>>41&31)
		if t == Date {
			return append(dst, '"'), t, nil
		}
		dst, hour = append(dst, ' '), hour&31
	}
	return fmt.Appendf(dst, `%02d:%02d:%02d.%06d"`, hour, packed>>30&63, packed>>24&63, packed&(1<<24-1)), t, nil
}

// appendDecimal prints MySQL's packed decimal: big-endian groups of nine digits,
// with a shorter group at each end. The first bit is set if the number is not
// negative; if it is, every bit is inverted.
func appendDecimal(dst []byte, precision, scale int, data []byte) ([]byte, error) {
	const group = 9
	groupBytes := [group + 1]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}
	whole := precision - scale
	if whole < 0 || len(data) == 0 {
		return nil, errDecimal
	}
	var invert byte
	if data[0]&0x80 == 0 {
		invert = 0xff
	}
	digits := make([]byte, 0, 96)
	for sign := byte(0x80); len(digits) < precision; {
		n := min(group, precision-len(digits))
		if len(digits) == 0 && whole%group > 0 {
			n = whole % group
		}
		if len(data) < groupBytes[n] {
			return nil, errDecimal
		}
		var value uint32
		for _, b := range data[:groupBytes[n]] {
			value, sign = value<<8|uint32(b^invert^sign), 0
		}
		data = data[groupBytes[n]:]
		digits = append(digits, "000000000"[:n]...)
		for i := 1; i <= n; i++ {
			digits[len(digits)-i] += byte(value % 10)
			value /= 10
		}
		if value != 0 {
			return nil, errDecimal
		}
	}
	if invert != 0 {
		dst = append(dst, '-')
	}
	if integer := bytes.TrimLeft(digits[:whole], "0"); len(integer) > 0 {
		dst = append(dst, integer...)
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(append(dst, '.'), digits[whole:]...)
	}
	return dst, nil
}

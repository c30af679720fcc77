package mysqljson

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
)

var (
	literals = [...]string{"null", "true", "false"}
	// fixedSizes has the length of each scalar that does not state its own.
	fixedSizes = [...]int{
		tagLiteral: 1, tagInt16: 2, tagUint16: 2, tagInt32: 4, tagUint32: 4,
		tagInt64: 8, tagUint64: 8, tagDouble: 8, tagOpaque: 1,
	}
)

func appendScalar(dst []byte, n node) ([]byte, Type, error) {
	if int(n.tag) < len(fixedSizes) && len(n.data) < fixedSizes[n.tag] {
		return nil, Plain, errTruncated
	}
	le := binary.LittleEndian
	switch n.tag {
	case tagLiteral:
		if int(n.data[0]) >= len(literals) {
			return nil, Plain, fmt.Errorf("binary JSON: unknown literal %#x", n.data[0])
		}
		return append(dst, literals[n.data[0]]...), Plain, nil
	case tagInt16:
		return strconv.AppendInt(dst, int64(int16(le.Uint16(n.data))), 10), Int, nil
	case tagInt32:
		return strconv.AppendInt(dst, int64(int32(le.Uint32(n.data))), 10), Int, nil
	case tagInt64:
		return strconv.AppendInt(dst, int64(le.Uint64(n.data)), 10), Int, nil
	case tagUint16:
		return strconv.AppendUint(dst, uint64(le.Uint16(n.data)), 10), Uint, nil
	case tagUint32:
		return strconv.AppendUint(dst, uint64(le.Uint32(n.data)), 10), Uint, nil
	case tagUint64:
		return strconv.AppendUint(dst, le.Uint64(n.data), 10), Uint, nil
	case tagDouble:
		f := math.Float64frombits(le.Uint64(n.data))
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, Plain, errors.New("binary JSON: a double is not finite")
		}
		return appendDouble(dst, f), Double, nil
	case tagString:
		s, err := counted(n.data)
		return appendString(dst, s), Plain, err
	case tagOpaque:
		payload, err := counted(n.data[1:])
		if err != nil {
			return nil, Plain, err
		}
		return appendOpaque(dst, n.data[0], payload)
	default:
		return nil, Plain, fmt.Errorf("binary JSON: unknown tag %#x", n.tag)
	}
}

// counted returns the bytes behind a variable-length count.
func counted(data []byte) ([]byte, error) {
	n, width := binary.Uvarint(data)
	if width <= 0 || n > uint64(len(data)-width) {
		return nil, errTruncated
	}
	return data[width : width+int(n)], nil
}

var shortEscapes = [...]byte{'\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r', '"': '"', '\\': '\\'}

// appendString quotes s as MySQL does, which leaves all but ASCII controls alone.
func appendString(dst, s []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i, c := range s {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, s[copied:i]...)
		copied = i + 1
		if short := shortEscapes[c]; short != 0 {
			dst = append(dst, '\\', short)
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, s[copied:]...), '"')
}

// appendDouble prints f as MySQL does in JSON: the shortest digits, with an
// exponent only far from 1, and never looking like an integer.
func appendDouble(dst []byte, f float64) []byte {
	const plainFrom, plainBelow = 1e-15, 1e15
	start := len(dst)
	size := math.Abs(f)
	if f == 0 || size >= plainFrom && (size < plainBelow || f != math.Trunc(f)) {
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if plus := bytes.IndexByte(dst[start:], '+'); plus >= 0 {
		dst = append(dst[:start+plus], dst[start+plus+1:]...)
	}
	return dst
}

package kafkarecord

import (
	"math"
	"strconv"

	"syncer/change"
	"syncer/internal/jsonvalue"
)

func appendJSONText(dst []byte, v change.Value) []byte { return jsonvalue.String(dst, v.JSONText()) }

// appendNumber writes the fewest digits that give the same float of that many bits.
// As in Java, there is always a fraction or an exponent.
func appendNumber(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-3 || size >= 1e7) {
		return strconv.AppendFloat(dst, f, 'E', -1, bits)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bits); f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}

func floatWriter(kind change.Kind) jsonvalue.Writer {
	bits := 64
	if kind == change.Float {
		bits = 32
	}
	return func(dst []byte, v change.Value) []byte {
		f, _ := strconv.ParseFloat(string(v), 64) // change.AppendFloat wrote it.
		return appendNumber(dst, f, bits)
	}
}

// digits reads a run of decimal digits.
func digits(text []byte) (n uint64) {
	for _, b := range text {
		n = 10*n + uint64(b-'0')
	}
	return n
}

package transform

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// decimal is small / 10^scale: the form of a number that needs no allocation. An
// operation reports false if its result has no such form. Invariant: the last
// digit of a fraction is not zero, and scale is an index of tens.
type decimal struct {
	small int64
	scale int
}

var tens = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func trimmed(small int64, scale int) decimal {
	for scale > 0 && small%10 == 0 {
		small, scale = small/10, scale-1
	}
	return decimal{small, scale}
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) } // That of MinInt64 wraps, and is right as a uint64.

func times(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// parseDecimal reads plain digits, with a minus sign and a point or without.
func parseDecimal(text []byte) (decimal, bool) {
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	var small int64
	scale, point := 0, false
	for i, c := range text {
		switch {
		case c == '.' && !point && i > 0:
			scale, point = len(text)-i-1, true
		case c-'0' > 9 || small >= math.MaxInt64/10:
			return decimal{}, false
		default:
			small = small*10 + int64(c-'0')
		}
	}
	if negative {
		small = -small
	}
	return trimmed(small, scale), len(text) > 0 && scale < len(tens)
}

// align gives both the same scale.
func align(a, b decimal) (x, y int64, scale int, ok bool) {
	if a.scale == b.scale {
		return a.small, b.small, a.scale, true
	}
	scale = max(a.scale, b.scale)
	x, okX := times(a.small, tens[scale-a.scale])
	y, okY := times(b.small, tens[scale-b.scale])
	return x, y, scale, okX && okY
}

func (a decimal) add(b decimal) (decimal, bool) {
	x, y, scale, ok := align(a, b)
	return trimmed(x+y, scale), ok && (x+y > x) == (y > 0)
}

func (a decimal) multiply(b decimal) (decimal, bool) {
	small, ok := times(a.small, b.small)
	product := trimmed(small, a.scale+b.scale)
	return product, ok && product.scale < len(tens)
}

// divide takes one more place at a time until nothing remains. B is not zero.
func (a decimal) divide(b decimal) (decimal, bool) {
	small, ok := a.small, a.small != math.MinInt64
	for scale := a.scale - b.scale; ok && scale < len(tens); scale++ {
		if scale >= 0 && small%b.small == 0 {
			return trimmed(small/b.small, scale), true
		}
		small, ok = times(small, 10)
	}
	return decimal{}, false
}

// round takes halves away from zero.
func (a decimal) round(places int) decimal {
	if places >= a.scale {
		return a
	}
	unit := tens[a.scale-places]
	return trimmed(a.small/unit+a.small%unit*2/unit, places)
}

// append spells the decimal with that many places, which are at least its scale.
func (a decimal) append(dst []byte, places int) []byte {
	if a.small < 0 {
		dst = append(dst, '-')
	}
	digits, unit := magnitude(a.small), uint64(tens[a.scale])
	if dst = strconv.AppendUint(dst, digits/unit, 10); places == 0 {
		return dst
	}
	// The 1 in front keeps the fraction's leading zeros, and then gives way to the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, unit+digits%unit, 10)
	dst[point] = '.'
	for range places - a.scale {
		dst = append(dst, '0')
	}
	return dst
}

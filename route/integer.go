package route

import (
	"cmp"
	"math"
	"math/bits"
)

// floorMod is the non-negative remainder of an integer of any length.
func floorMod(key []byte, n uint64) (uint64, error) {
	digits, negative := cutSign(key)
	if len(digits) == 0 {
		return 0, errNotInteger
	}
	var r uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, errNotInteger
		}
		if r >= 1e18 { // Reduce only when another digit might overflow: division is slow.
			r %= n
		}
		r = r*10 + uint64(c-'0')
	}
	if r %= n; negative && r != 0 {
		r = n - r
	}
	return r, nil
}

// parseBits reads an integer from -below to above, and returns it in two's complement.
func parseBits(key []byte, below, above uint64, outOfRange error) (uint64, error) {
	digits, negative := cutSign(key)
	if len(digits) == 0 {
		return 0, errNotInteger
	}
	var v, overflow uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, errNotInteger
		}
		high, low := bits.Mul64(v, 10)
		sum, carry := bits.Add64(low, uint64(c-'0'), 0)
		v, overflow = sum, overflow|high|carry
	}
	switch {
	case overflow != 0, negative && v > below, !negative && v > above:
		return 0, outOfRange
	case negative:
		return -v, nil
	}
	return v, nil
}

func cutSign(key []byte) (digits []byte, negative bool) {
	if len(key) > 0 && (key[0] == '-' || key[0] == '+') {
		return key[1:], key[0] == '-'
	}
	return key, false
}

// integer is a signed or an unsigned 64-bit number.
type integer struct {
	negative bool
	bits     uint64 // in two's complement
}

func readInteger(text []byte) (integer, error) {
	bits, err := parseBits(text, -math.MinInt64, math.MaxUint64, errOver64)
	return integer{bits != 0 && text[0] == '-', bits}, err
}

func (a integer) compare(b integer) int {
	switch {
	case a.negative == b.negative:
		return cmp.Compare(a.bits, b.bits)
	case a.negative:
		return -1
	}
	return 1
}

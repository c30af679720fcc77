package rowimage

import (
	"encoding/binary"
	"math/bits"
)

// littleEndian reads an unsigned integer of one to eight bytes.
func littleEndian(b []byte) uint64 {
	if cap(b) >= 8 {
		return binary.LittleEndian.Uint64(b[:8]) & (1<<(8*uint(len(b))) - 1)
	}
	var v uint64
	for i, c := range b {
		v |= uint64(c) << (8 * uint(i))
	}
	return v
}

// bigEndian reads an unsigned integer of up to eight bytes.
func bigEndian(b []byte) uint64 {
	var v uint64
	for _, c := range b {
		v = v<<8 | uint64(c)
	}
	return v
}

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// appendDigits appends v, which is below 10^n, as n digits.
func appendDigits(dst []byte, v uint64, n int) []byte {
	if n > 8 {
		dst, v, n = appendDigits(dst, v/1e8, n-8), v%1e8, 8
	}
	// One register is split into two numbers of four digits, four of two, and
	// eight of one. The multiplications and shifts divide each by 100 and by 10.
	fours := v/1e4 | v%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	digits := high | (twos-10*high)<<8 | 0x3030_3030_3030_3030
	return binary.LittleEndian.AppendUint64(dst, digits>>(8*uint(8-n)))[:len(dst)+n]
}

func appendUint(dst []byte, v uint64) []byte {
	if v < 10 {
		return append(dst, '0'+byte(v))
	}
	n := bits.Len64(v) * 1233 >> 12 // 1233/4096 is just under log10(2).
	if v >= powersOfTen[n] {
		n++
	}
	return appendDigits(dst, v, n)
}

func appendInt(dst []byte, v int64) []byte {
	if v < 0 {
		return appendUint(append(dst, '-'), -uint64(v))
	}
	return appendUint(dst, uint64(v))
}

// A DECIMAL is stored as big-endian groups of nine digits, counted outwards from
// the point; the outermost groups take only the bytes they need.
const groupDigits = 9

var groupWidths = [groupDigits + 1]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}

func decimalWidth(digits int) int { return digits/groupDigits*4 + groupWidths[digits%groupDigits] }

func appendDecimal(dst, raw []byte, whole, fraction int) []byte {
	// The first bit is set for a positive number, and a negative one is inverted.
	var plain [32]byte
	rest := plain[:copy(plain[:], raw)]
	rest[0] ^= 0x80
	if rest[0] >= 0x80 {
		dst = append(dst, '-')
		for i := range rest {
			rest[i] = ^rest[i]
		}
	}

	start := len(dst)
	for whole > 0 {
		digits := (whole-1)%groupDigits + 1
		group := bigEndian(rest[:groupWidths[digits]])
		rest, whole = rest[groupWidths[digits]:], whole-digits
		if len(dst) > start {
			dst = appendDigits(dst, group, digits)
		} else if group > 0 {
			dst = appendUint(dst, group)
		}
	}
	if len(dst) == start {
		dst = append(dst, '0')
	}

	if fraction > 0 {
		dst = append(dst, '.')
	}
	for fraction > 0 {
		digits := min(fraction, groupDigits)
		dst = appendDigits(dst, bigEndian(rest[:groupWidths[digits]]), digits)
		rest, fraction = rest[groupWidths[digits]:], fraction-digits
	}
	return dst
}

package rowimage

import "time"

const pairs = "00010203040506070809101112131415161718192021222324" +
	"25262728293031323334353637383940414243444546474849" +
	"50515253545556575859606162636465666768697071727374" +
	"75767778798081828384858687888990919293949596979899"

func appendYear(dst []byte, stored byte) []byte {
	if stored == 0 {
		return append(dst, '0')
	}
	return appendDigits(dst, 1900+uint64(stored), 4)
}

// appendDate reads 15 bits of year, 4 of month and 5 of day.
func appendDate(dst, raw []byte) []byte {
	v := littleEndian(raw)
	return appendDay(dst, v>>9, v>>5&15, v&31)
}

// appendDateTime reads a sign bit, 17 bits of year*13+month, 5 of day, 5 of
// hour, 6 of minute and 6 of second, and then the fraction.
func appendDateTime(dst, raw []byte, scale int) []byte {
	v := bigEndian(raw[:5])
	months := v >> 22 & (1<<17 - 1)
	dst = appendDay(dst, months/13, months%13, v>>17&31)
	dst = appendClock(append(dst, ' '), v>>12&31, v>>6&63, v&63)
	return appendFraction(dst, bigEndian(raw[5:]), scale)
}

// appendTimestamp reads seconds since 1970, where zero is the zero date.
func appendTimestamp(dst, raw []byte, scale int) []byte {
	seconds := bigEndian(raw[:4])
	if seconds == 0 {
		dst = appendDay(dst, 0, 0, 0)
	} else {
		year, month, day := time.Unix(int64(seconds), 0).UTC().Date()
		dst = appendDay(dst, uint64(year), uint64(month), uint64(day))
	}
	dst = appendClock(append(dst, ' '), seconds/3600%24, seconds/60%60, seconds%60)
	return appendFraction(dst, bigEndian(raw[4:]), scale)
}

// appendTime reads one signed number, offset by half its range, whose magnitude
// is 10 bits of hour, 6 of minute and 6 of second, and then the fraction.
func appendTime(dst, raw []byte, scale int) []byte {
	v := int64(bigEndian(raw)) - 1<<(8*len(raw)-1)
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	fractionBits := 8 * (len(raw) - 3)
	clock := uint64(v) >> fractionBits
	hour := clock >> 12 & 1023
	if hour >= 100 {
		dst = appendUint(dst, hour/100)
	}
	dst = appendClock(dst, hour, clock>>6&63, clock&63)
	return appendFraction(dst, uint64(v)&(1<<fractionBits-1), scale)
}

func appendDay(dst []byte, year, month, day uint64) []byte {
	c, y, m, d := year/100%100*2, year%100*2, month*2, day*2
	return append(dst, pairs[c], pairs[c+1], pairs[y], pairs[y+1], '-', pairs[m], pairs[m+1], '-', pairs[d], pairs[d+1])
}

func appendClock(dst []byte, hour, minute, second uint64) []byte {
	h, m, s := hour%100*2, minute*2, second*2
	return append(dst, pairs[h], pairs[h+1], ':', pairs[m], pairs[m+1], ':', pairs[s], pairs[s+1])
}

// appendFraction appends a fraction that is stored with an even number of digits.
func appendFraction(dst []byte, stored uint64, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if scale%2 == 1 {
		stored /= 10
	}
	return appendDigits(append(dst, '.'), stored, scale)
}

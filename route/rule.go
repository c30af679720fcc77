package route

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
	"syncer/internal/suggest"
)

// rule turns a key into a shard number.
type rule struct {
	name  string        // part of the fingerprint
	kinds []change.Kind // the columns it can take its key from; nil means any

	// shard gets the key as an application reads it: a number as decimal text,
	// text in UTF-8, an ENUM as its label. It must not allocate.
	shard func(key []byte, shards uint64) (uint64, error)
}

var (
	integerKinds = []change.Kind{change.Int, change.Uint, change.Decimal, change.Bit, change.Year, change.Text}
	textKinds    = []change.Kind{
		change.Int, change.Uint, change.Decimal, change.Year, change.Enum, change.Text, change.Binary,
		change.Date, change.Time, change.DateTime, change.Timestamp,
	}
)

var (
	errNotInteger = errors.New("is not an integer")
	errNotText    = errors.New("is not UTF-8 text")
	errOverInt    = errors.New("does not fit a Java Integer")
	errOverLong   = errors.New("does not fit a Java Long")
	errOver64     = errors.New("does not fit 64 bits")
)

var modRule = rule{name: Mod, kinds: integerKinds, shard: floorMod}

var hashRules = []rule{
	{"xxhash", nil, func(key []byte, n uint64) (uint64, error) { return xxhash.Sum64(key) % n, nil }},
	{"crc32", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(crc32.ChecksumIEEE(key)) % n, nil }},
	{"crc16", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(redisSlot(key)) % n, nil }},
	{"murmur2", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(murmur2(key)&math.MaxInt32) % n, nil }},
	{"java-int", integerKinds, func(key []byte, n uint64) (uint64, error) {
		v, err := parseBits(key, -math.MinInt32, math.MaxInt32, errOverInt)
		return javaMod(int32(v), n), err
	}},
	{"java-long", integerKinds, func(key []byte, n uint64) (uint64, error) {
		v, err := parseBits(key, -math.MinInt64, math.MaxInt64, errOverLong)
		return javaMod(int32(v^v>>32), n), err
	}},
	{"java-string", textKinds, func(key []byte, n uint64) (uint64, error) {
		if !utf8.Valid(key) {
			return 0, errNotText
		}
		return javaMod(javaStringHash(key), n), nil
	}},
	{"mix64", integerKinds, func(key []byte, n uint64) (uint64, error) {
		v, err := parseBits(key, -math.MinInt64, math.MaxUint64, errOver64)
		return mix64(v) % n, err
	}},
}

// hashRule returns nil after adding a problem.
func hashRule(name string, problems *findings) *rule {
	names := make([]string, len(hashRules))
	for i := range hashRules {
		names[i] = hashRules[i].name
	}
	if i := slices.Index(names, name); i >= 0 {
		return &hashRules[i]
	}
	if name == "" {
		problems.add("hash", "no hash is named", "add hash: with the one the application uses: "+strings.Join(names, ", "))
	} else {
		problems.add("hash", fmt.Sprintf("unknown hash %q", name), suggest.Fix(name, names))
	}
	return nil
}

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

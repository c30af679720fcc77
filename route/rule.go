package route

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
	"syncer/internal/suggest"
)

// rule turns a row's keys into a shard number. Its functions get a key as an
// application reads it: a number as decimal text, text in UTF-8, an ENUM as its
// label. They must not allocate.
type rule struct {
	name     string // with settings, part of the fingerprint
	settings string
	inputs   []input
	zone     *time.Location // whose clock a dated input is read on

	// A rule has one of these two. The result is a slot.
	ofKey  func(key []byte) (uint64, error)
	ofKeys func(s *scratch) (uint64, error)

	slots  uint64
	owners []int // the shard of each slot; nil if each shard is one slot

	remainder remainder   // set if the shard is no more than that
	starts    []time.Time // of the buckets of an interval
}

// input is a column that a rule reads.
type input struct {
	column string
	kinds  []change.Kind // nil means any
	dated  bool          // it is read as a date and time of day
}

// keyedRule is a rule over the spec's key, with one slot for each shard.
func (s *Spec) keyedRule(name string, kinds []change.Kind, ofKey func([]byte) (uint64, error)) *rule {
	return &rule{name: name, inputs: []input{{column: s.Key, kinds: kinds}}, ofKey: ofKey, slots: uint64(s.count())}
}

func (r *rule) slot(s *scratch) (uint64, error) {
	if r.ofKey != nil {
		return r.ofKey(s.keys[0])
	}
	return r.ofKeys(s)
}

func (r *rule) shard(slot uint64) int {
	if r.owners != nil {
		return r.owners[slot]
	}
	return int(slot)
}

// remainder turns a key into a number, and returns that modulo n.
type remainder func(key []byte, n uint64) (uint64, error)

// hashing is a remainder that a spec can name.
type hashing struct {
	name      string
	kinds     []change.Kind // nil means any
	remainder remainder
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
	errOverBig    = errors.New("has more digits than a DECIMAL")
	errOver64     = errors.New("does not fit 64 bits")
)

var hashings = []hashing{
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
		return javaMod(javaLongHash(v), n), err
	}},
	{"java-biginteger", integerKinds, func(key []byte, n uint64) (uint64, error) {
		h, err := javaBigIntegerHash(key)
		return javaMod(h, n), err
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

func modRule(s *Spec, _ *findings) *rule {
	return s.remainderRule(hashing{Mod, integerKinds, floorMod}, s.count())
}

func hashRule(s *Spec, problems *findings) *rule { return s.hashedRule(s.count(), problems) }

func (s *Spec) hashedRule(slots int, problems *findings) *rule {
	names := make([]string, len(hashings))
	for i, h := range hashings {
		names[i] = h.name
	}
	if i := slices.Index(names, s.Hash); i >= 0 {
		return s.remainderRule(hashings[i], slots)
	}
	if s.Hash == "" {
		return problems.refuse("hash", "no hash is named", "add hash: with the one the application uses: "+strings.Join(names, ", "))
	}
	return problems.refuse("hash", fmt.Sprintf("unknown hash %q", s.Hash), suggest.Fix(s.Hash, names))
}

func (s *Spec) remainderRule(h hashing, slots int) *rule {
	r := s.keyedRule(h.name, h.kinds, func(key []byte) (uint64, error) { return h.remainder(key, uint64(slots)) })
	r.slots, r.remainder = uint64(slots), h.remainder
	return r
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

package route

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
	"syncer/internal/suggest"
)

// remainder turns a key into a number, and returns that modulo n.
type remainder func(key []byte, n uint64) (uint64, error)

// hashing is a remainder that a spec can name.
type hashing struct {
	name      string
	kinds     []change.Kind // nil means any
	remainder remainder
}

var hashings = []hashing{
	{"xxhash", nil, func(key []byte, n uint64) (uint64, error) { return xxhash.Sum64(key) % n, nil }},
	{"crc32", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(crc32.ChecksumIEEE(key)) % n, nil }},
	{"crc16", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(redisSlot(key)) % n, nil }},
	{"murmur2", textKinds, func(key []byte, n uint64) (uint64, error) { return uint64(KafkaPartition(key, int(n))), nil }},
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

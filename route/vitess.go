package route

import (
	"cmp"
	"crypto/des"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// blocks holds buffers for the cipher, whose interface would move any other to the heap.
var blocks = sync.Pool{New: func() any { return new([des.BlockSize]byte) }}

// vitessRule finds the range that holds a key's keyspace id.
func vitessRule(s *Spec, problems *findings) *rule {
	starts := s.keyspaceStarts(problems)
	kinds, keyspaceID := textKinds, xxhashVindex
	switch s.Vindex {
	case "xxhash":
	case "hash":
		cipher, err := des.NewCipher(make([]byte, 8))
		if err != nil {
			return problems.refuse("vindex", err.Error(), "allow DES, on which the hash vindex is built")
		}
		kinds, keyspaceID = integerKinds, func(key []byte) (uint64, error) {
			v, err := parseBits(key, -math.MinInt64, math.MaxUint64, errOver64)
			block := blocks.Get().(*[des.BlockSize]byte)
			defer blocks.Put(block)
			binary.BigEndian.PutUint64(block[:], v)
			cipher.Encrypt(block[:], block[:])
			return binary.BigEndian.Uint64(block[:]), err
		}
	default:
		return problems.refuse("vindex", "no known vindex is named", "write vindex: hash or vindex: xxhash, as in the VSchema")
	}
	if starts == nil {
		return nil
	}
	r := s.keyedRule(Vitess, kinds, func(key []byte) (uint64, error) {
		id, err := keyspaceID(key)
		return countThrough(starts, id, cmp.Compare[uint64]) - 1, err
	})
	r.settings = fmt.Sprintf(" %s %x", s.Vindex, starts)
	return r
}

// xxhashVindex reverses the hash, because Vitess writes it little-endian.
func xxhashVindex(key []byte) (uint64, error) { return bits.ReverseBytes64(xxhash.Sum64(key)), nil }

// keyspaceStarts returns the least id of each shard, beginning with zero, or nil after adding a problem.
func (s *Spec) keyspaceStarts(problems *findings) []uint64 {
	const fix = `list ranges in order that leave no gap, as in ranges: ["-40", "40-80", "80-"]`
	var starts []uint64
	if len(s.Ranges) == 0 {
		n := uint64(s.count())
		if bits.OnesCount64(n) != 1 || n > MaxShards {
			problems.add("shards", fmt.Sprintf("the keyspace cannot be halved into %d shards", n), "give a power of two, or "+fix)
			return nil
		}
		for shard := range n {
			starts = append(starts, shard<<(64-bits.TrailingZeros64(n)))
		}
		return starts
	}
	var reached uint64
	for i, text := range s.Ranges {
		first, last, isRange := strings.Cut(text, "-")
		start, okStart := leftAligned(first)
		end, okEnd := leftAligned(last)
		final := i == len(s.Ranges)-1
		if !isRange || !okStart || !okEnd || start != reached || final != (last == "") || !final && end <= start {
			problems.add("ranges", fmt.Sprintf("%.40q cannot be range %d of %d", text, i+1, len(s.Ranges)), fix)
			return nil
		}
		starts, reached = append(starts, start), end
	}
	if !s.imply(len(starts), "the ranges", problems) {
		return nil
	}
	return starts
}

func leftAligned(digits string) (uint64, bool) {
	var id [8]byte
	prefix, err := hex.DecodeString(digits)
	fits := copy(id[:], prefix) == len(prefix)
	return binary.BigEndian.Uint64(id[:]), err == nil && fits
}

package route

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	defaultPoints = 160
	maxPoints     = 1 << 20
)

// ringRule is consistent hashing as MyCat's PartitionByMurmurHash does it: the
// first point at or after a key's hash, in signed order, names the shard.
func ringRule(s *Spec, problems *findings) *rule {
	if s.Weights != nil && !s.imply(len(s.Weights), "the weights", problems) {
		return nil
	}
	points, total := cmp.Or(s.Points, defaultPoints), 0
	var counts []int
	for shard := range s.count() {
		count := points
		if s.Weights != nil {
			count *= s.Weights[shard]
		}
		if total += count; count < 1 || total > maxPoints {
			return problems.refuse("points", fmt.Sprintf("a ring has at least one point for each shard, and at most %d in all", maxPoints),
				"change points or weights, or use route: slots")
		}
		counts = append(counts, count)
	}
	seeded := murmur3{h: uint32(s.Seed)}
	shardAt := make(map[int32]int, total)
	for shard, count := range counts {
		// Each point's name is that of the one before with a suffix, and a later point displaces an equal one.
		name := seeded.with(fmt.Appendf(nil, "SHARD-%d", shard))
		for point := range count {
			name = name.with(fmt.Appendf(nil, "-NODE-%d", point))
			shardAt[name.sum()] = shard
		}
	}
	ring := slices.Sorted(maps.Keys(shardAt))
	shards := make([]uint16, len(ring))
	for i, point := range ring {
		shards[i] = uint16(shardAt[point])
	}
	r := s.keyedRule(Ring, textKinds, func(key []byte) (uint64, error) {
		if !utf8.Valid(key) {
			return 0, errNotText
		}
		i, _ := slices.BinarySearch(ring, seeded.with(key).sum())
		return uint64(shards[i%len(ring)]), nil
	})
	r.settings = fmt.Sprintf(" %d seeded %d", counts, seeded.h)
	return r
}

// murmur3 is the state of a 32-bit MurmurHash3 of text in UTF-16LE. The libraries
// hash bytes, which would take a converted copy of each key.
type murmur3 struct {
	h, units uint32
	odd      uint32 // the last unit, while it fills only half a block
}

func (m murmur3) with(text []byte) murmur3 {
	eachUnit(text, func(unit uint16) {
		if m.units++; m.units%2 == 1 {
			m.odd = uint32(unit)
			return
		}
		m.h, m.odd = bits.RotateLeft32(m.h^scramble(m.odd|uint32(unit)<<16), 13)*5+0xe6546b64, 0
	})
	return m
}

func (m murmur3) sum() int32 {
	h := m.h ^ scramble(m.odd) ^ (2 * m.units)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

func scramble(block uint32) uint32 { return bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593 }

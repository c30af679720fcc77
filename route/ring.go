package route

import (
	"cmp"
	"fmt"
	"maps"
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

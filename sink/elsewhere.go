package sink

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
)

// Elsewhere reports whether the batch also writes a key of the group's shard table in
// another shape. Groups are applied one by one, so either write may come last.
func (b *Batch) Elsewhere(g *Group, key change.Row) bool {
	return slices.ContainsFunc(b.Groups, func(other *Group) bool {
		return other != g && other.Shard == g.Shard && other.Table.Name == g.Table.Name && other.index.has(other.writes, key)
	})
}

func (x *keyIndex) has(writes []Write, key change.Row) (found bool) {
	if len(x.slots) == 0 {
		_, found = slices.BinarySearchFunc(writes, key, func(w Write, key change.Row) int { return bytes.Compare(w.Key, key) })
	} else {
		_, found = x.probe(writes, key, xxhash.Sum64(key)<<32)
	}
	return found
}

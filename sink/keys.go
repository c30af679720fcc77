package sink

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
)

// keyIndex finds a group's write by its key. It costs nothing while keys arrive in
// ascending order, as those of a copy do. Unlike a Go map it grows without reading
// the keys again, and holds no pointer for the collector to follow.
type keyIndex struct {
	// slots is empty while the writes are in strictly ascending order. After that it is
	// an open-addressed table, at most half full, of hash<<32 | position+1.
	slots []uint64
}

// find returns the position of key among writes. If it is not there, the caller
// must append its write, whose position is returned.
func (x *keyIndex) find(writes []Write, key change.Row) (position int, found bool) {
	n := len(writes)
	if len(x.slots) == 0 {
		if n == 0 || bytes.Compare(writes[n-1].Key, key) < 0 {
			return n, false
		}
		x.resize(n)
		for i := range writes {
			x.insert(xxhash.Sum64(writes[i].Key)<<32 | uint64(i+1))
		}
	}
	hash := xxhash.Sum64(key) << 32
	if position, found = x.probe(writes, key, hash); found {
		return position, true
	}
	if 2*n >= len(x.slots) {
		x.resize(n)
	}
	x.insert(hash | uint64(n+1))
	return n, false
}

func (x *keyIndex) probe(writes []Write, key change.Row, hash uint64) (position int, found bool) {
	mask := uint64(len(x.slots) - 1)
	for i := hash >> 32 & mask; x.slots[i] != 0; i = (i + 1) & mask {
		if slot := x.slots[i] ^ hash; slot>>32 == 0 && bytes.Equal(writes[slot-1].Key, key) {
			return int(slot - 1), true
		}
	}
	return 0, false
}

func (x *keyIndex) resize(keys int) {
	old, size := x.slots, 16
	for size < 4*keys {
		size *= 2
	}
	x.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			x.insert(slot)
		}
	}
}

func (x *keyIndex) insert(slot uint64) {
	mask := uint64(len(x.slots) - 1)
	i := slot >> 32 & mask
	for x.slots[i] != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = slot
}

// sorted returns the writes in the order of their keys' bytes.
func (x *keyIndex) sorted(writes []Write) []*Write {
	order := make([]*Write, len(writes))
	if len(x.slots) == 0 {
		for i := range writes {
			order[i] = &writes[i]
		}
		return order
	}
	// Eight bytes from where the keys begin to differ decide nearly every comparison
	// without a visit to the keys, which lie scattered in memory.
	shared := writes[0].Key
	for i := range writes {
		for !bytes.HasPrefix(writes[i].Key, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	type rank struct {
		head     uint64
		position int
	}
	ranks := make([]rank, len(writes))
	for i := range writes {
		var head [8]byte
		copy(head[:], writes[i].Key[len(shared):])
		ranks[i] = rank{binary.BigEndian.Uint64(head[:]), i}
	}
	slices.SortFunc(ranks, func(a, b rank) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return bytes.Compare(writes[a.position].Key, writes[b.position].Key)
	})
	for i, r := range ranks {
		order[i] = &writes[r.position]
	}
	return order
}

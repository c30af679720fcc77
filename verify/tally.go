package verify

import (
	"bytes"
	"hash/maphash"

	"syncer/change"
)

// seed is drawn anew by every process, so no two rows are always mistaken for each other.
var seed = maphash.MakeSeed()

// digest stands for all the bytes of a row, or for its absence.
func digest(row change.Row) uint64 {
	if row == nil {
		return 0
	}
	return maphash.Bytes(seed, row)
}

// tally holds the keys and digests of one range of both sides, in no order.
type tally struct {
	// want and got have a list for each target shard. A broadcast table's rows are
	// wanted once, in the first.
	want, got [][]mark
	broadcast bool
	keys      []byte
	// weight is the memory held, plus a share of the bytes read: a range of large
	// rows should not take long either.
	weight int
}

type mark struct {
	digest     uint64
	start, end uint32 // of the key
}

const (
	markBytes = 16
	rowShare  = 16
)

func newTally(t Table) *tally {
	return &tally{want: make([][]mark, len(t.Shards)), got: make([][]mark, len(t.Shards)), broadcast: t.Broadcast}
}

func (t *tally) reset() {
	// Lists keep their room only while it is in proportion: which shard is dense may change.
	room := 2*t.weight/markBytes/len(t.want) + 1
	for _, lists := range [][][]mark{t.want, t.got} {
		for i, list := range lists {
			if lists[i] = list[:0]; cap(list) > max(room, 2*len(list)) {
				lists[i] = nil
			}
		}
	}
	t.keys, t.weight = t.keys[:0], 0
}

func (t *tally) expect(shard int, key, row change.Row) { t.add(&t.want[max(shard, 0)], key, row) }
func (t *tally) find(shard int, key, row change.Row)   { t.add(&t.got[shard], key, row) }

func (t *tally) add(list *[]mark, key, row change.Row) {
	start := len(t.keys)
	t.keys = append(t.keys, key...)
	*list = append(*list, mark{digest(row), uint32(start), uint32(len(t.keys))})
	t.weight += markBytes + len(key) + len(row)/rowShare
}

// suspects returns, once each, the keys of the rows that have no equal on the other side.
func (t *tally) suspects() (suspects []Suspect) {
	for shard, got := range t.got {
		want := t.want[shard]
		if t.broadcast {
			want = t.want[0]
		}
		named := map[string]bool{}
		unpaired(want, got, func(m mark) {
			if key := t.keys[m.start:m.end]; !named[string(key)] {
				named[string(key)] = true
				suspects = append(suspects, Suspect{shard, bytes.Clone(key)})
			}
		})
	}
	return suspects
}

// unpaired calls each for the marks whose digest is in one list more often than in the other.
func unpaired(a, b []mark, each func(mark)) {
	// With one origin shard the lists are in the same order, and most pairs need no map.
	lists := [2][]mark{a, b}
	aligned := func(i int) bool { return i < len(a) && i < len(b) && a[i].digest == b[i].digest }
	balance := map[uint64]int32{}
	for side, list := range lists {
		for i, m := range list {
			if !aligned(i) {
				balance[m.digest] += int32(1 - 2*side)
			}
		}
	}
	for _, list := range lists {
		for i, m := range list {
			if !aligned(i) && balance[m.digest] != 0 {
				each(m)
			}
		}
	}
}

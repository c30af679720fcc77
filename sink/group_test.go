package sink

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"syncer/change"
)

func TestGroupKeepsTheLastImageOfEachKeyInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, twin := new(Batch).Group(Destination{}), map[string]change.Row{}
		prefix := rapid.SampledFrom([]string{"", "a long prefix that all keys share"}).Draw(t, "prefix")
		put := func(text string, row change.Row) {
			key := change.NewRow([]byte(prefix + text))
			twin[string(key)] = bytes.Clone(row)
			g.Put(key, row)
			clear(key) // The batch must have copied both.
			clear(row)
		}
		for n := range rapid.IntRange(0, 40).Draw(t, "ascending") {
			put(strconv.Itoa(n), change.Row("copied"))
		}
		for range rapid.IntRange(0, 200).Draw(t, "changes") {
			var row change.Row
			if rapid.Bool().Draw(t, "kept") {
				row = rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "row")
			}
			put(rapid.StringMatching(`[0-9]{1,2}|[ab]0{9}[0-3]`).Draw(t, "key"), row)
		}
		writes, keys := g.Sorted(), slices.Sorted(maps.Keys(twin))
		if len(writes) != len(keys) {
			t.Fatalf("%d writes for %d keys", len(writes), len(keys))
		}
		for i, key := range keys {
			if w := writes[i]; string(w.Key) != key || !bytes.Equal(w.Row, twin[key]) || (w.Row == nil) != (twin[key] == nil) {
				t.Fatalf("write %d is %q: %q, want %q: %q", i, w.Key, w.Row, key, twin[key])
			}
		}
	})
}

func TestMergedWritesAreJudgedByWhatTheyReplace(t *testing.T) {
	row := func(value string) change.Row { return change.NewRow([]byte(value)) }
	key, a, b, c := row("k"), row("a"), row("b"), row("c")
	for name, test := range map[string]struct {
		fold         func(*Group)
		found        change.Row
		write, doubt bool
	}{
		"insert":                    {func(g *Group) { g.Merge(0, key, nil, a) }, nil, true, false},
		"insert over an equal row":  {func(g *Group) { g.Merge(0, key, nil, a) }, a, false, true},
		"updates of our row":        {func(g *Group) { g.Merge(0, key, a, b); g.Merge(0, key, b, c) }, a, true, false},
		"update of another's row":   {func(g *Group) { g.Merge(0, key, a, b) }, c, false, true},
		"delete of our row":         {func(g *Group) { g.Merge(0, key, a, nil) }, a, true, true},
		"two shards in one batch":   {func(g *Group) { g.Merge(1, key, nil, b); g.Merge(0, key, a, nil) }, a, false, true},
		"repair":                    {func(g *Group) { g.Merge(1, key, nil, b); g.Force(0, Doubt{Key: key}, a) }, c, true, false},
		"repair of a row now right": {func(g *Group) { g.Force(0, Doubt{Key: key}, a) }, a, false, false},
		"delete after a repair":     {func(g *Group) { g.Force(0, Doubt{Key: key}, a); g.Merge(0, key, a, nil) }, a, false, true},
	} {
		g := new(Batch).Group(Destination{})
		test.fold(g)
		if write, doubt := g.Sorted()[0].Judge(test.found); write != test.write || doubt != test.doubt {
			t.Errorf("%s: write %t, doubt %t", name, write, doubt)
		}
	}
}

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

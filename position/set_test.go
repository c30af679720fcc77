package position

import (
	"encoding/json"
	"maps"
	"testing"

	"pgregory.net/rapid"
)

var origins = []Origin{{UUID: [16]byte{1}}, {UUID: [16]byte{1}, Tag: "nightly"}, {UUID: [16]byte{0xab}, Tag: "_a1"}}

const highest = 14

// drawSet returns a set and its naive twin.
func drawSet(t *rapid.T) (Set, map[GTID]bool) {
	var set Set
	twin := map[GTID]bool{}
	for range rapid.IntRange(0, 40).Draw(t, "steps") {
		g := GTID{rapid.SampledFrom(origins).Draw(t, "origin"), rapid.Int64Range(1, highest).Draw(t, "number")}
		if rapid.IntRange(0, 4).Draw(t, "remove") == 0 {
			set.Remove(g)
			delete(twin, g)
		} else {
			set.Add(g)
			twin[g] = true
		}
	}
	return set, twin
}

func TestSetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, inA := drawSet(t)
		b, inB := drawSet(t)
		union, both, only := a.Union(b), a.Intersect(b), a.Minus(b)
		contains := true
		for _, origin := range origins {
			for n := int64(1); n <= highest+1; n++ {
				g := GTID{origin, n}
				contains = contains && (inA[g] || !inB[g])
				if a.Has(g) != inA[g] || union.Has(g) != (inA[g] || inB[g]) || both.Has(g) != (inA[g] && inB[g]) || only.Has(g) != (inA[g] && !inB[g]) {
					t.Fatalf("%s is misplaced by %s and %s", g, a, b)
				}
			}
		}
		if a.Contains(b) != contains || !union.Contains(a) || a.Count() != int64(len(inA)) || a.IsEmpty() != (len(inA) == 0) {
			t.Fatalf("%s and %s compare or count wrongly", a, b)
		}
	})
}

func TestSpellingIsMySQLs(t *testing.T) {
	set, err := Parse("AB000000-0000-0000-0000-000000000000:_A1:3,\n01000000-0000-0000-0000-000000000000:4-6:1-3:9:Nightly:2")
	want := "01000000-0000-0000-0000-000000000000:1-6:9:nightly:2,ab000000-0000-0000-0000-000000000000:_a1:3"
	if err != nil || set.String() != want {
		t.Fatalf("got %s, %v", set, err)
	}
	for _, bad := range []string{"x:1", want + ":0", want + ":5-4", want + ":1-", want + ":9223372036854775807"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestCheckpointKeepsItsStoredForm(t *testing.T) {
	const stored = `{"2":{"done":"01000000-0000-0000-0000-000000000000:1-6","partial":{"01000000-0000-0000-0000-000000000000:nightly:7":40}}}`
	var checkpoint Checkpoint
	if err := json.Unmarshal([]byte(stored), &checkpoint); err != nil {
		t.Fatal(err)
	}
	large, progress := GTID{origins[1], 7}, checkpoint[2]
	if !progress.Has(large, 39) || progress.Has(large, 40) || !progress.Has(GTID{origins[0], 6}, 1000) {
		t.Errorf("read as %+v", progress)
	}
	if again, err := json.Marshal(checkpoint); err != nil || string(again) != stored {
		t.Errorf("written as %s, %v", again, err)
	}
	if further := progress.Union(Progress{Partial: map[GTID]int{large: 12}}); !maps.Equal(further.Partial, progress.Partial) {
		t.Errorf("a union went back to %v", further.Partial)
	}
	if done := progress.Union(Progress{Done: progress.Begun()}); len(done.Partial) != 0 {
		t.Errorf("a finished transaction stays partial: %v", done.Partial)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("01000000-0000-0000-0000-000000000000:1-6:9:nightly:2,ab000000-0000-0000-0000-000000000000:3")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(set.String()); err != nil || !again.Contains(set) || !set.Contains(again) {
			t.Fatalf("%s reads back as %s, %v", set, again, err)
		}
	})
}

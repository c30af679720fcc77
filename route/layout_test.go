package route

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestNamesAndPlacement(t *testing.T) {
	for want, s := range map[string]Spec{
		"[{0 t}]":                               {Databases: 1},
		"[{0 t_v2}]":                            {Databases: 1, Name: "{table}_v2"},
		"[{0 t} {1 t} {2 t}]":                   {Databases: 3, Route: Broadcast},
		"[{0 t} {1 t}]":                         {Databases: 2, Route: Mod, Key: "k"},
		"[{0 t_0} {0 t_1} {1 t_2} {1 t_3}]":     {Databases: 2, Route: Mod, Key: "k", Shards: 4},
		"[{0 0000} {1 0001}]":                   {Databases: 2, Route: Mod, Key: "k", Name: "{shard:04}"},
		"[{0 o0} {0 o1} {1 o0} {1 o1}]":         {Databases: 2, Route: Mod, Key: "k", Shards: 4, Name: "o{index}"},
		"[{0 d00_0x} {1 d01_0x} {0 d00_1x}]":    {Databases: 2, Route: Mod, Key: "k", Shards: 3, Name: "d{database:02}_{index}x", Placement: Placement{Rule: RoundRobin}},
		"[{1 t_0} {0 t_1} {0 t_2} {1 t_3}]":     {Databases: 2, Route: Mod, Key: "k", Shards: 4, Placement: Placement{Map: []Run{{1, 2, 0}, {0, 0, 1}, {3, 3, 1}}}},
		"[{0 " + strings.Repeat("表", 64) + "}]": {Databases: 1, Name: strings.Repeat("表", 64)},
	} {
		s.Table = "t"
		if got := fmt.Sprint(layout(t, s).Shards()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTwoLevelRule(t *testing.T) {
	l := layout(t, Spec{Table: "t", Databases: 8, Route: Mod, Key: "k", Shards: 1024, Name: "t_{index}", Placement: Placement{Rule: RoundRobin}})
	for key := range 5000 {
		shard, err := l.Locate(String(strconv.Itoa(key)))
		if want := (Shard{key % 8, fmt.Sprint("t_", key/8%128)}); err != nil || l.Shards()[shard] != want {
			t.Fatalf("key %d: got %v, %v; want %v", key, l.Shards()[shard], err, want)
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		`route: unknown route "modulo"`:              func(s *Spec) { s.Route = "modulo" },
		"route: no route":                            func(s *Spec) { s.Route = "" },
		"key: no shard key":                          func(s *Spec) { s.Key = "" },
		"hash: no hash is named":                     func(s *Spec) { s.Route = Hash },
		`did you mean "java-long"`:                   func(s *Spec) { s.Route, s.Hash = Hash, "java_long" },
		"hash: route mod takes no hash":              func(s *Spec) { s.Hash = "crc32" },
		"shards: route broadcast takes no shards":    func(s *Spec) { s.Route, s.Key = Broadcast, "" },
		"shards: 3 shards do not fill 2":             func(s *Spec) { s.Shards = 3 },
		"shards: 65538 shards is out of range":       func(s *Spec) { s.Shards = MaxShards + 2 },
		"name: shards 0 and 1 are both named":        func(s *Spec) { s.Name = "t_{database}" },
		`did you mean "shard"`:                       func(s *Spec) { s.Name = "t_{shards}" },
		"name: unknown format in {shard:4}":          func(s *Spec) { s.Name = "t_{shard:4}" },
		"unmatched brace":                            func(s *Spec) { s.Name = "t_{shard" },
		"has 65 characters":                          func(s *Spec) { s.Name = strings.Repeat("t", 64) + "{shard}" },
		"cannot be a table name":                     func(s *Spec) { s.Name = "t{shard} " },
		`did you mean "round_robin"`:                 func(s *Spec) { s.Placement.Rule = "round-robin" },
		"placement: shard 3 is not placed":           func(s *Spec) { s.Placement.Map = []Run{{0, 2, 0}} },
		"placement: shard 2 is placed twice":         func(s *Spec) { s.Placement.Map = []Run{{0, 2, 0}, {2, 3, 1}} },
		"placement: there is no shard 4":             func(s *Spec) { s.Placement.Map = []Run{{0, 4, 0}} },
		"placement: there is no database 2":          func(s *Spec) { s.Placement.Map = []Run{{0, 3, 2}} },
		"placement: 3-0 is not a range of shards; f": func(s *Spec) { s.Placement.Map = []Run{{3, 0, 0}} },
	} {
		s := Spec{Table: "t", Databases: 2, Route: Mod, Key: "k", Shards: 4}
		change(&s)
		if l, problems := New(s); l != nil || len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("got %v, want one problem with %q", problems, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	of := func(change func(*Spec)) string {
		s := Spec{Table: "t", Databases: 2, Route: Hash, Hash: "crc32", Key: "k", Shards: 4}
		change(&s)
		return layout(t, s).Fingerprint()
	}
	const stored = "8e38955f94da2e47f46891cab1b9faca" // Targets hold this: a release that changes it refuses them all.
	seen := map[string]bool{stored: true}
	for i, same := range []func(*Spec){
		func(*Spec) {},
		func(s *Spec) { s.Key, s.Name = "K", "t_{shard:01}" },
		func(s *Spec) { s.Placement.Map = []Run{{2, 3, 1}, {0, 1, 0}} },
	} {
		if got := of(same); got != stored {
			t.Errorf("spelling %d: got %s, want %s", i, got, stored)
		}
	}
	for i, different := range []func(*Spec){
		func(s *Spec) { s.Key = "j" },
		func(s *Spec) { s.Hash = "crc16" },
		func(s *Spec) { s.Route, s.Hash = Mod, "" },
		func(s *Spec) { s.Shards = 8 },
		func(s *Spec) { s.Name = "u_{shard}" },
		func(s *Spec) { s.Placement.Rule = RoundRobin },
	} {
		if seen[of(different)] {
			t.Errorf("change %d does not show in the fingerprint", i)
		}
		seen[of(different)] = true
	}
}

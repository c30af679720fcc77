package route

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"syncer/change"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

// inOne completes a spec for a store of one database, keyed by the column k.
func inOne(t testing.TB, s Spec) *Layout {
	t.Helper()
	if s.Table, s.Databases = "t", 1; s.Route != Expr {
		s.Key = "k"
	}
	return layout(t, s)
}

// integerRoutes has each route that takes any integer, with the fingerprint that targets hold of it.
var integerRoutes = map[string]Spec{
	"225e77a97f1a5f1a75fdc67fccec21fa": {Route: Slots, Slots: 1024, Shards: 3},
	"eb45e65794cd33909910fb0cfcb7dd23": {Route: Slots, Hash: "crc32", Slots: 1000, Shards: 7},
	"5771e821df0029a988c069c20d27ae8f": {Route: Range, Boundaries: []string{"-5", "0", "77", "18446744073709551615"}},
	"52b20b7517791f1653f9b73cd0479688": {Route: Ring, Weights: []int{1, 2, 1}},
	"166e179909dc24bc61fd5cff31087052": {Route: Vitess, Vindex: "hash", Shards: 4},
	"b53a11abd6a6d90ba50c50c6d080deb7": {Route: Vitess, Vindex: "xxhash", Ranges: []string{"-40", "40-"}},
	"aff25fb5df700f3f0d1ec443c65e50d3": {Route: Expr, ShardExpr: "let h = javaString(k[-3:]); h < 0 ? 0 : jump(h + abs(k % 5), 6)", Shards: 6},
	"b67f0c22a02088b8fbe90a26e46931d7": {Route: Hash, Hash: "java-biginteger", Shards: 8},
	"ff66c65809a8c1de5223b67cd87fc088": {Route: Mod, Shards: 8},
}

// allocates takes the best of many runs, since under the race detector a sync.Pool drops buffers on purpose.
func allocates(f func()) bool {
	for range 100 {
		if testing.AllocsPerRun(1, f) == 0 {
			return false
		}
	}
	return true
}

func TestRowsKeysAndGenesAgreeWithoutAllocating(t *testing.T) {
	for stored, s := range integerRoutes {
		s.Gene = Gene{Column: "id", Bits: 12}
		l := inOne(t, s)
		if l.Fingerprint() != stored {
			t.Fatalf("fingerprint %s has become %s", stored, l.Fingerprint())
		}
		router, err := l.Bind(keyed(change.Column{Kind: change.Int}))
		if err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			key, serial := rapid.Int64().Draw(t, "key"), rapid.Uint64().Draw(t, "serial")
			text := strconv.FormatInt(key, 10)
			gene, err := l.GeneOf(Int(key))
			id := serial<<12 | gene
			want, errRow := router.Shard(change.NewRow(fmt.Append(nil, id), change.Value(text)))
			a, errInt := l.Locate(Int(key))
			b, errText := l.Locate(Bytes([]byte(text)))
			c, errGene := l.LocateGene(id)
			if err := errors.Join(err, errRow, errInt, errText, errGene); err != nil || a != want || b != want || c != want || gene >= 1<<12 {
				t.Fatalf("%s: row %d, number %d, text %d, gene %d in %d: %v", s.Route, want, a, b, gene, c, err)
			}
		})
		gene, _ := l.GeneOf(Int(42))
		row := change.NewRow(fmt.Append(nil, gene), change.Value("42"))
		if allocates(func() {
			onStack := [2]byte{'4', '2'}
			_, _ = router.Shard(row)
			_, _ = l.Locate(Int(-42))
			_, _ = l.Locate(Uint(42))
			_, _ = l.Locate(String("42"))
			_, _ = l.Locate(Bytes(onStack[:]))
			_, _ = l.GeneOf(Int(42))
		}) {
			t.Errorf("%s allocates", s.Route)
		}
		for _, null := range [][]Key{{{}}, {Bytes(nil)}, {Time(time.Now())}, {}, {Int(1), Int(1)}} {
			if _, err := l.Locate(null...); err == nil {
				t.Errorf("%s gives %v a shard", s.Route, null)
			}
		}
	}
}

func TestGenes(t *testing.T) {
	of := func(shards int) *Layout {
		return inOne(t, Spec{Route: Hash, Hash: "crc32", Shards: shards, Gene: Gene{Column: "id", Bits: 10, From: 5000}})
	}
	l, doubled := of(8), of(16)
	for key := range int64(200) {
		gene, _ := l.GeneOf(Int(key))
		got, _ := doubled.LocateGene(9<<10 | gene)
		if want, _ := doubled.Locate(Int(key)); got != want {
			t.Fatalf("once shards are doubled, the id of key %d leads to shard %d, not %d", key, got, want)
		}
	}
	if _, err := l.LocateGene(4999); !errors.Is(err, ErrNoGene) {
		t.Errorf("an old id: %v", err)
	}
	router, _ := l.Bind(keyed(change.Column{Kind: change.Int}))
	for id, want := range map[string]string{"4999": "<nil>", "8198": "<nil>", "8199": "row id=8199: the gene in id points to shard 7, but the shard key to shard 6"} {
		if _, err := router.Shard(change.NewRow(change.Value(id), change.Value("123456789"))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("id %s: got %v, want %s", id, err, want)
		}
	}
	byID := func(column string) bool { return column == "id" }
	if l.Confines(byID) || !inOne(t, Spec{Route: Mod, Shards: 2, Gene: Gene{Column: "id"}}).Confines(byID) {
		t.Error("ids are confined to a shard if, and only if, all carry a gene")
	}
}

func TestInstantsAreReadOnTheZonesClock(t *testing.T) {
	l := inOne(t, Spec{Route: Interval, From: "2026-03-28", To: "2026-03-30", Every: "day", TimeZone: zone(t, "Europe/Berlin")})
	if want := "deb2eae069c14d5fde5aa90df2e8efe3"; l.Fingerprint() != want {
		t.Errorf("fingerprint %s has become %s", want, l.Fingerprint())
	}
	stamps, _ := l.Bind(keyed(change.Column{Kind: change.Timestamp}))
	written, _ := l.Bind(keyed(change.Column{Kind: change.DateTime}))
	// The 29th is an hour short there.
	for utc, want := range map[string]int{"2026-03-28 22:59:59.999": 0, "2026-03-28 23:00:00": 1, "2026-03-29 21:59:59": 1, "2026-03-29 22:00:00": 2} {
		instant, _ := time.Parse(time.DateTime, utc)
		row := rowWith(change.Value(utc))
		var a, b, c int
		if allocates(func() {
			a, _ = stamps.Shard(row)
			b, _ = l.Locate(Time(instant))
			c, _ = written.Shard(row)
		}) || a != want || b != want || c != instant.Day()-28 {
			t.Errorf("%s: TIMESTAMP %d, time %d, DATETIME %d; want %d, without allocating", utc, a, b, c, want)
		}
	}
	for _, outside := range []string{"2026-03-30 22:00:00", "0000-00-00 00:00:00"} {
		if _, err := stamps.Shard(rowWith(change.Value(outside))); !strings.Contains(fmt.Sprint(err), "row id=7: the shard key K is outside the buckets") {
			t.Errorf("%s: got %v", outside, err)
		}
	}
}

func TestMonthsAreAddedAsInJava(t *testing.T) {
	l := inOne(t, Spec{Route: Interval, From: "2026-01-31", To: "2026-03-31", Every: "month", Name: "{start:yy_MM-dd}q{start:Q}"})
	if got, want := fmt.Sprint(l.Shards()), "[{0 26_01-31q1} {0 26_02-28q1} {0 26_03-28q1}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestKeyspaceIDsAreThoseOfVitess(t *testing.T) {
	for vindex, ids := range map[string]map[string]uint64{
		"hash": {
			"0": 0x8ca64de9c1b123a7, "1": 0x166b40b44aba4bd6, "2": 0x06e7ea22ce92708f, "3": 0x4eb190c9a2fa169c, "4": 0xd2fd8867d50d2dfe,
			"5": 0x70bb023c810ca87a, "6": 0xf098480ac4c4be71, "-1": 0x355550b2150e2451, "18446744073709551615": 0x355550b2150e2451,
			"9223372036854775807": 0xf77d48aadda1f1bb, "-9223372036854775808": 0x95f8a5e5dd31d900,
		},
		"xxhash": {
			"1": 0xd46405367612b4b7, "-1": 0xd8e2a6a7c8c7623d, "18446744073709551615": 0x477cfa8d6d8f1f8d, "9223372036854775807": 0xb37eb01f7bffafd8,
			"-9223372036854775808": 0x102c27ddb26a609e, "": 0x99e9d85137db46ef, "test1": 0xd01ab7e4d6978f0b, "test2": 0x87eb11714c0a0e89,
			"testaverylongvaluetomakesurethisworks": 0x81d8c38e0d850e6a,
		},
	} {
		for key, id := range ids {
			only := strings.Fields(fmt.Sprintf("-%016x %016[1]x-%016x %016[2]x-", id, id+1))
			if got, err := inOne(t, Spec{Route: Vitess, Vindex: vindex, Ranges: only}).Locate(String(key)); got != 1 || err != nil {
				t.Errorf("%s of %q is not %016x: shard %d, %v", vindex, key, id, got, err)
			}
		}
	}
}

func TestBigIntegerHashCodes(t *testing.T) {
	for key, want := range map[string]int32{"0": 0, "-1": -1, "4294967296": 31, "1234567890123456789": -1861644639, "18446744073709551615": -32} {
		if got, err := javaBigIntegerHash([]byte(key)); got != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", key, got, err, want)
		}
	}
}

func TestRingMovesKeysOnlyToANewShard(t *testing.T) {
	const keys = 10000
	four, moved := inOne(t, Spec{Route: Ring, Shards: 4}), 0
	five := four.Resized(5)
	for key := range int64(keys) {
		before, _ := four.Locate(Int(key))
		if after, _ := five.Locate(Int(key)); after == 4 {
			moved++
		} else if after != before {
			t.Fatalf("key %d went from shard %d to %d", key, before, after)
		}
	}
	if moved < keys*15/100 || moved > keys*25/100 {
		t.Errorf("%d of %d keys moved, want about a fifth", moved, keys)
	}
}

func TestExpressionsComputeAsALongDoes(t *testing.T) {
	for source, reference := range map[string]func(a, b int64) int64{
		"a / 8 % 128 - -b":                                       func(a, b int64) int64 { return a/8%128 + b },
		"a * b + a % 7":                                          func(a, b int64) int64 { return a*b + a%7 },
		"floorMod(a + 0, 7) + floorMod(b, 9)":                    func(a, b int64) int64 { return (a%7+7)%7 + (b%9+9)%9 },
		"bitor(bitushr(a, 60), bitshl(b, 65))":                   func(a, b int64) int64 { return int64(uint64(a)>>60) | b<<1 },
		"let x = a; (let y = b; x - y) * (let z = 3; max(z, x))": func(a, b int64) int64 { return (a - b) * max(3, a) },
	} {
		l := inOne(t, Spec{Route: Expr, ShardExpr: "bitand((" + source + "), 1023)", Shards: 1024})
		rapid.Check(t, func(t *rapid.T) {
			a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
			if got, err := l.Locate(Int(a), Int(b)); err != nil || int64(got) != reference(a, b)&1023 {
				t.Fatalf("%s: got %d, %v", source, got, err)
			}
		})
	}
	of := func(source string) *Layout { return inOne(t, Spec{Route: Expr, ShardExpr: source, Shards: 4}) }
	if _, err := of("a % b").Locate(Int(1), Int(0)); !errors.Is(err, errDivisor) {
		t.Errorf("a divisor of zero: %v", err)
	}
	if l := of("k % 4"); !l.SplitsLike(of("(K%0x4)")) || l.SplitsLike(of("k % 3")) || l.SplitsLike(of("j % 4")) {
		t.Error("layouts must split alike if they differ only in spelling, and not otherwise")
	}
	if _, err := of("k % 4").Bind(keyed(change.Column{Kind: change.DateTime})); err == nil {
		t.Error("a DATETIME was taken for a number")
	}
}

func FuzzExpression(f *testing.F) {
	f.Add("let h = javaString(k[1:-1]); h < 0 ? jump(h, 4) : floorMod(k, 4)", "-123")
	f.Add(`month($env["a b"]) / abs(k) % 4`, "2026-01-01")
	f.Fuzz(func(t *testing.T, source, key string) {
		l, problems := New(Spec{Table: "t", Databases: 1, Route: Expr, ShardExpr: source, Shards: 4})
		if problems != nil {
			return
		}
		var keys []Key
		for range l.Columns() {
			keys = append(keys, String(key))
		}
		if shard, _ := l.Locate(keys...); shard < 0 || shard > 3 {
			t.Errorf("shard %d", shard)
		}
	})
}

func BenchmarkLocate(b *testing.B) {
	for _, s := range integerRoutes {
		b.Run(s.Route+s.Hash+s.Vindex, func(b *testing.B) {
			l := inOne(b, s)
			b.ReportAllocs()
			for b.Loop() {
				_, _ = l.Locate(Int(1234567890))
			}
		})
	}
}

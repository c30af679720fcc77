package route

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func layout(t testing.TB, s Spec) *Layout {
	t.Helper()
	l, problems := New(s)
	if problems != nil {
		t.Fatal(problems)
	}
	return l
}

// byKey is a layout of one database, keyed by the column k with mod or a hash.
func byKey(t testing.TB, rule string, shards int) *Layout {
	t.Helper()
	s := Spec{Table: "t", Databases: 1, Route: Hash, Hash: rule, Key: "k", Shards: shards}
	if rule == Mod {
		s.Route, s.Hash = Mod, ""
	}
	return layout(t, s)
}

func TestKeysGoWhereOtherRoutersPutThem(t *testing.T) {
	for _, c := range []struct {
		rule   string
		shards int
		want   map[string]int
	}{
		{Mod, 4, map[string]int{"-7": 1, "-1": 3, "-8": 0, "0": 0, "-9223372036854775808": 0}},
		{Mod, 10, map[string]int{"18446744073709551615": 5}},
		{Mod, 16, map[string]int{"17": 1, "0017": 1, "12345678910111213141516": 12}},
		{"java-int", 4, map[string]int{"-7": 3, "-1": 1, "-2147483648": 0}},
		{"java-int", 10, map[string]int{"-1": 1, "-2147483648": 8, "2147483647": 7}},
		{"java-long", 4, map[string]int{"-1": 0, "-7": 2, "2147483648": 0, "4294967296": 1, "1234567890123456789": 1, "787694822390497280": 0}},
		{"java-long", 10, map[string]int{"-1": 0, "-7": 6, "2147483648": 8, "4294967296": 1, "1234567890123456789": 1, "787694822390497280": 6}},
		{"java-string", 4, map[string]int{"a": 1, "1234567890123456789": 2, "": 0, "seller-42": 0, "polygenelubricants": 0, "订单": 3, "😀": 3}},
		{"java-string", 10, map[string]int{"1234567890123456789": 0, "seller-42": 8, "polygenelubricants": 8, "订单": 9, "😀": 9}},
		{"java-string", 1 << 16, map[string]int{"订单": 1129459 % (1 << 16), "😀": 1772899 % (1 << 16), "seller-42": 1513833588 % (1 << 16)}},
		{"crc32", 65521, map[string]int{"123456789": 0xcbf43926 % 65521}},
		{"crc16", 16384, map[string]int{
			"123456789": 12739, "{}foo": 9500, "foo{}": 5542, "foo{}{bar}": 8363, "foo{bar}{zap}": 5061, "foo{{bar}}zap": 4015,
			"foo": 12182, "bar": 5061, "{bar": 4015, "-1": 5832, "": 0,
		}},
		{"crc16", 1000, map[string]int{"foo": 182}},
		{"murmur2", 12, map[string]int{
			"21": 0, "foobar": 6, "a-little-bit-long-string": 8, "a-little-bit-longer-string": 11, "abc": 3,
			"lkjh234lh9fiuh90y23oiuhsafujhadof229phr9h19h89h8": 5, "\x00\x00\x00\x00\x00\x00\x00\x15": 10,
		}},
		{"murmur2", 65521, map[string]int{"abc": 479470107 % 65521, "21": (-973932308 & 0x7fffffff) % 65521}},
		// Vitess prints these hashes with their bytes reversed.
		{"xxhash", 65521, map[string]int{
			"1": 0xb7b41276360564d4 % 65521, "-1": 0x3d62c7c8a7a6e2d8 % 65521, "test1": 0x0b8f97d6e4b71ad0 % 65521,
			"18446744073709551615": 0x8d1f8f6d8dfa7c47 % 65521, "testaverylongvaluetomakesurethisworks": 0x6a0e850d8ec3d881 % 65521,
		}},
		{"mix64", 65521, map[string]int{"0": 0, "1": (0xff51afd7ed558ccd ^ 0xff51afd7ed558ccd>>33) % 65521}},
	} {
		l := byKey(t, c.rule, c.shards)
		for key, want := range c.want {
			if got, err := l.Locate(String(key)); got != want || err != nil {
				t.Errorf("%s of %q on %d shards = %d, %v; want %d", c.rule, key, c.shards, got, err, want)
			}
		}
	}
}

func TestUnroutableKeys(t *testing.T) {
	for _, c := range []struct{ rule, key, want string }{
		{Mod, "", "not an integer"}, {Mod, "-", "not an integer"}, {Mod, "1.5", "not an integer"}, {Mod, "7 ", "not an integer"},
		{"java-int", "2147483648", "Java Integer"}, {"java-int", "-2147483649", "Java Integer"}, {"java-int", "x", "not an integer"},
		{"java-long", "9223372036854775808", "Java Long"}, {"java-long", "-9223372036854775809", "Java Long"},
		{"mix64", "18446744073709551616", "64 bits"}, {"mix64", "184467440737095516160", "64 bits"}, {"mix64", "", "not an integer"},
		{"java-string", "\xff", "not UTF-8"},
	} {
		if _, err := byKey(t, c.rule, 4).Locate(String(c.key)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %q: got %v, want %q", c.rule, c.key, err, c.want)
		}
	}
}

func TestIntegerRulesAgreeWithBigArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`-?([0-9]{1,4}|[0-9]{18,21}|[0-9]{30,65})`).Draw(t, "key")
		n := rapid.Int64Range(1, MaxShards).Draw(t, "shards")
		v, _ := new(big.Int).SetString(key, 10)
		if got, err := floorMod([]byte(key), uint64(n)); err != nil || got != new(big.Int).Mod(v, big.NewInt(n)).Uint64() {
			t.Fatalf("floorMod = %d, %v", got, err)
		}
		got, err := parseBits([]byte(key), 1<<63, 1<<64-1, errOver64)
		if fits := v.IsInt64() || v.IsUint64(); fits != (err == nil) {
			t.Fatalf("parseBits: %v", err)
		}
		if want := new(big.Int).Mod(v, new(big.Int).Lsh(big.NewInt(1), 64)); err == nil && got != want.Uint64() {
			t.Fatalf("parseBits = %d, want %d", got, want)
		}
	})
}

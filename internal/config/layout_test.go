package config

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"syncer/route"
)

// fileOfLayouts puts a layout block in a store of so many databases.
func fileOfLayouts(block string, databases int) (*File, error) {
	var dsns []string
	for i := range databases {
		dsns = append(dsns, fmt.Sprintf(`"app@tcp(127.0.0.1:1)/db%d"`, i))
	}
	return Parse("layouts.yaml", fmt.Appendf(nil, `
pipelines: {p: {from: x, to: y, tables: [t]}}
stores:
  x: {mysql: ["app@tcp(127.0.0.1:1)/x"]}
  y: {mysql: ["app@tcp(127.0.0.1:1)/y"]}
  s:
    mysql: [%s]
    %s`, strings.Join(dsns, ","), strings.ReplaceAll(block, "\n", "\n    ")))
}

// counting spells the vectors of the keys from 1 on.
func counting(shards ...int) string {
	var vectors []string
	for i, shard := range shards {
		vectors = append(vectors, fmt.Sprintf("%d=%d", i+1, shard))
	}
	return strings.Join(vectors, "; ")
}

// vectors holds for each layout of the manual key=shard, where the shard is a
// number, a database and the end of a table's name, or "none".
var vectors = map[string]string{
	"orders":         "255=0; 256=1; 999=1; 1000=0; 1280=1; -1=0",
	"like_redis":     "123456789=2; {}foo=1; foo{}=1; foo{bar}{zap}=0; foo=2; =0",
	"by_era":         "2024-12-31 23:59:59.999999=0; 2025-01-01=1; 2026-07-01 07:59:59=1; 2026-07-01 08:00:00=2; 0000-00-00=0; 7=none",
	"monthly":        "2026-01-01=0/monthly_202601; 2035-12-31 23:59:59=0/monthly_203512; 2036-01-01=none; 2025-12-31 23:59:59=none",
	"like_vitess":    "0=2; 1=0; 2=0; 3=1; 4=2; 5=1; 6=2; -1=0; 18446744073709551615=0; 9223372036854775807=2; -9223372036854775808=2; x=none",
	"like_vitess_xx": "1=212; -1=216; test1=208; test2=135; =153",
	"two_level":      "0=0/two_level_0; 9=1/two_level_1; 1023=7/two_level_127; 1024=0/two_level_0; 12345=1/two_level_7; -7=none",
	"two_columns":    "11,2026-03-05 10:00:00=3/two_columns_2; 11,0000-00-00=none; 11=none",
	"with_gene":      "127=0; 128=1; 2047=7",

	"ss_mod":             "17=1; 12345678910111213141516=12; -1=15",
	"ss_mod_number":      "18446744073709551615=9; -7=3",
	"ss_mod_offsets":     "12345678910111213141516=0/_07; 12=none",
	"ss_hash_int":        "-1=1; -7=3; -2147483648=0",
	"ss_hash_long":       "-1=0; -7=2; 2147483648=0; 4294967296=1; 1234567890123456789=1; 787694822390497280=0",
	"ss_hash_big":        "-1=1; 4294967296=3; 1234567890123456789=3; 18446744073709551615=0",
	"ss_hash_string":     "a=1; 1234567890123456789=2; =0; seller-42=0; polygenelubricants=0; 订单=3; 😀=3",
	"ss_hash_normalized": "-1=1; 9223372036854775807=0; -2147483648=0; 2147483647=3",
	"ss_inline":          "0=0; 787694822390497280=0; 787694822390497280787694822390497280=0; 787694822390497280787694822390497283=3; -7=none",
	"ss_inline_abs":      "-1=1; -4=0",
	"ss_inline_mask":     "a=1; 订单=3; seller-42=0",
	"ss_boundary":        "0=0; 2=1; 15=3; -1=0; 1=1; 5=2; 10=3",
	"ss_volume":          "0=0; 12=1; 55=5; 10=1; 44=4; 45=5",
	"ss_quarters":        "2020-01-01 00:00:01=0/_202001; 2020-02-01 00:00:01=0/_202001; 2020-04-01=0/_202002",
	"ss_months":          "2020-01-01 00:00:01=0/_202001; 2030-01-01 00:00:01=none",
	"ss_days":            "2021-07-01 00:00:01=0/_20210701; 2021-07-02 00:00:01=0/_20210701",
	"ss_auto":            "2020-01-01 00:00:01=0; 2020-01-01 00:07:12=1; 2020-01-02 00:07:12=1; 2020-01-02 00:07:13=2",

	"cat_mod":        "-1=1; -7=3",
	"cat_long_old":   "256=1; 1024=0; -1=3; 1099511627776=0",
	"cat_long_new":   "256=1; 1024=0; -1=0; 1099511627776=1",
	"cat_string":     "aaaabbb0000=0; aaaabbb2359=0",
	"cat_ranges":     "0=0; 2000000=0; 2000001=1; 4000000=1; 4000001=2",
	"cat_hash_mod":   "1=7; 2=9; -1=0",
	"cat_jump":       counting(1, 2, 1, 0, 0, 2, 1, 1, 1, 0, 2, 1, 1, 2, 1, 0, 0, 2, 1, 0, 0, 0, 2, 1),
	"cat_slots":      counting(1, 1, 0, 2, 0, 1, 1, 0, 0) + "; 123456789=2",
	"cat_slots_even": "1000316=521; 2=637",
	"cat_murmur":     "1=1; 2=1; 3=1; 42=2; 1000316=2; -7=3; seller-42=0; 订单=1; 😀=1; a😀b=2", // From the definition, by a separate implementation.
}

func TestManualsLayoutsMeetTheVectors(t *testing.T) {
	page, err := os.ReadFile("../../docs/routing.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for _, block := range regexp.MustCompile("(?s)```yaml\n(layout:.*?)```").FindAllStringSubmatch(string(page), -1) {
		databases := 1
		if strings.Contains(block[1], "database:") {
			databases = 8
		}
		file, err := fileOfLayouts(block[1], databases)
		if err != nil {
			t.Fatal(err)
		}
		for _, table := range file.Stores["s"].Tables() {
			seen++
			for vector := range strings.SplitSeq(vectors[table], "; ") {
				if got, ok := meets(file.Stores["s"].Layout(table), vector); !ok {
					t.Errorf("%s: want %q, got %s", table, vector, got)
				}
			}
		}
	}
	if seen != len(vectors) {
		t.Errorf("the manual has %d layouts, and there are vectors for %d", seen, len(vectors))
	}
}

func meets(l *route.Layout, vector string) (got string, ok bool) {
	key, want, _ := strings.Cut(vector, "=")
	var keys []route.Key
	for text := range strings.SplitSeq(key, ",") {
		keys = append(keys, route.String(text))
	}
	number, err := l.Locate(keys...)
	if err != nil {
		return err.Error(), want == "none"
	}
	shard := l.Shards()[number]
	if database, ending, named := strings.Cut(want, "/"); named {
		return fmt.Sprint(shard), database == strconv.Itoa(shard.Database) && strings.HasSuffix(shard.Table, ending)
	}
	return strconv.Itoa(number), strconv.Itoa(number) == want
}

func TestBadLayoutsAreReportedAtTheirSetting(t *testing.T) {
	const months = "key: k, route: interval, from: 2026-01-01, to: 2026-02-01, every: month"
	for settings, want := range map[string]string{
		"key: k, route: mod, every: day":                        "every: route mod takes no every",
		"key: k, route: slots":                                  "slots: 0 slots cannot be dealt out to 2",
		"key: k, route: slots, slots: 8, map: {0: 0-3, 1: 5-7}": "map: slot 4 is not placed",
		"key: k, route: slots, slots: 8, map: {a: 0-7}":         "map.a: this is not the number of a shard",
		"key: k, route: slots, slots: 8, hash: md5":             `hash: unknown hash "md5"`,
		"key: k, route: range":                                  "boundaries: a range has either",
		"key: k, route: range, boundaries: [5, 5]":              "5 is not above 5",
		"key: k, route: range, boundaries: [5, 2026-01-01]":     "cannot be one of these boundaries",
		"key: k, route: range, boundaries: [2026-02-30]":        "cannot be one of these boundaries",
		"key: k, route: range, boundaries: [5], shards: 4":      "shards: the boundaries make 2 shards, not 4",
		"key: k, route: range, boundaries: [5], time_zone: UTC": "time_zone: the boundaries are not dates",
		"key: k, route: range, from: 0, to: 99999999, every: 1": "every: that makes more than",
		"key: k, route: range, from: 9, to: 1, every: 1":        "do not make steps",
		months + "ly":                                                "every: the length of a bucket",
		months + ", time_zone: Local":                                "time_zone:",
		months + `, name: "t{start:%Y}"`:                             "name: {start:%Y} cannot be used",
		strings.Replace(months, "to: 2026", "to: 2025", 1):           "to: no date is given",
		`key: k, route: mod, name: "t{start:yyyy}"`:                  "route interval takes it",
		"key: k, route: ring, shards: 65536":                         "points: a ring has",
		"key: k, route: ring, shards: 4, weights: [1, 2]":            "the weights make 2 shards",
		"key: k, route: vitess":                                      "vindex: no known vindex",
		"key: k, route: vitess, vindex: hash, shards: 6":             "cannot be halved",
		"key: k, route: vitess, vindex: hash, ranges: [-4, 4-]":      `"-4" cannot be range 1`,
		"key: k, route: vitess, vindex: hash, ranges: [-40, 50-]":    `"50-" cannot be range 2`,
		"key: k, route: mod, gene: K":                                "gene: the gene needs a column other",
		"key: k, route: mod, shards: 8, gene: {column: id, bits: 2}": "give bits: from 3 to 32",
		`route: expr`:                                     "either shard, or database and table",
		`route: expr, key: k, shard: k`:                   "route expr takes no key",
		`route: expr, table: k, shards: 4`:                "no expression chooses the database",
		`route: expr, database: k, table: k`:              "shards: the number of tables is not given",
		`route: expr, database: k, shards: 4`:             "table: no expression chooses",
		`route: expr, database: k, placement: blocks`:     "placement: the expressions say",
		`route: expr, shard: "1"`:                         "read no column",
		`route: expr, shard: "k & 3"`:                     "bitand",
		`route: expr, shard: "k >> 3"`:                    "bitshr",
		`route: expr, shard: "k ^ 3"`:                     "bitxor",
		`route: expr, shard: "k % 0"`:                     "shard: the expression divides by zero",
		`route: expr, shard: "k * 1.5"`:                   "1.5 cannot be used",
		`route: expr, shard: "k.hashCode()"`:              "cannot be used in a route",
		`route: expr, shard: "javastring(k)"`:             `did you mean "javaString"`,
		`route: expr, shard: "crc32(k + 1)"`:              "reads a column",
		`route: expr, shard: "year(k) + crc32(k)"`:        "both as a date and otherwise",
		`route: expr, database: k, table: "(", shards: 4`: "table: unexpected token",
	} {
		if _, err := fileOfLayouts("layout:\n  orders: {"+settings+"}", 2); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "fix:") != 1 {
			t.Errorf("%s: got %v, want one problem with %q", settings, err, want)
		}
	}
}

package route

import (
	"strings"
	"testing"

	"syncer/change"
)

func keyed(key change.Column) *change.Table {
	key.Name = "K"
	return &change.Table{Name: "t", Columns: []change.Column{{Name: "id", Kind: change.Int}, key}, Key: []int{0}}
}

func bind(t testing.TB, rule string, key change.Column) *Router {
	t.Helper()
	r, err := byKey(t, rule, 1024).Bind(keyed(key))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func text(charset string) change.Column { return change.Column{Kind: change.Text, Charset: charset} }

func rowWith(key change.Value) change.Row { return change.NewRow(change.Value("7"), key) }

func TestKeysAreRoutedAsTheApplicationSeesThemWithoutAllocating(t *testing.T) {
	type key struct {
		column       change.Column
		stored, seen string
	}
	numbers := []key{{change.Column{Kind: change.Int}, "-42", "-42"}, {text("utf16"), "\x004\x002", "42"}}
	texts := []key{
		{text("latin1"), "caf\xe9 \x80", "café €"},
		{text("gbk"), "\xb6\xa9\xb5\xa5", "订单"},
		{text("utf8mb4"), "😀", "😀"},
		{text("utf32"), "", ""},
		{change.Column{Kind: change.Enum, Labels: []string{"new", "paid"}}, "2", "paid"},
	}
	for rule, keys := range map[string][]key{
		Mod: numbers, "java-int": numbers, "java-long": numbers, "mix64": numbers,
		"xxhash": texts, "crc32": texts, "crc16": texts, "murmur2": texts, "java-string": texts,
	} {
		l := byKey(t, rule, 1024)
		for _, k := range keys {
			r, row := bind(t, rule, k.column), rowWith(change.Value(k.stored))
			want, _ := l.Locate(String(k.seen))
			if got, err := r.Shard(row); got != want || err != nil {
				t.Errorf("%s of %q: got %d, %v; want %d", rule, k.seen, got, err, want)
			}
			if allocates(func() { _, _ = r.Shard(row) }) {
				t.Errorf("%s of %q allocates", rule, k.seen)
			}
		}
	}
}

func TestErrorsNameTheRowButNotTheValue(t *testing.T) {
	for want, key := range map[string]change.Value{
		"K is NULL":           nil,
		"K is not an integer": change.Value("secret"),
		"converted from gbk":  change.Value("secret\x81"),
	} {
		_, err := bind(t, Mod, text("gbk")).Shard(rowWith(key))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "row id=7") || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBindRefusesUnusableKeys(t *testing.T) {
	for want, table := range map[string]*change.Table{
		`not one of its columns; fix: did you mean "k1"`: {Columns: []change.Column{{Name: "k1", Kind: change.Int}}},
		"cannot route by the double column":              keyed(change.Column{Kind: change.Double}),
		`"novelty1" cannot be read`:                      keyed(text("novelty1")),
	} {
		if _, err := byKey(t, Mod, 4).Bind(table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkShard(b *testing.B) {
	for _, rule := range []string{Mod, "xxhash", "crc32", "crc16", "murmur2", "java-long", "java-string", "mix64"} {
		b.Run(rule, func(b *testing.B) {
			r, row := bind(b, rule, change.Column{Kind: change.Int}), rowWith(change.Value("1234567890"))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = r.Shard(row)
			}
		})
	}
}

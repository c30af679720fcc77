package document

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncer/change"
	"syncer/schema"
)

func define(t testing.TB, columns string) *schema.Table {
	t.Helper()
	def, err := schema.Parse("CREATE TABLE `t` (" + columns + ") ENGINE=InnoDB DEFAULT CHARSET=utf8mb4")
	if err != nil {
		t.Fatal(err)
	}
	return def
}

const composite = "`a` varchar(300) CHARACTER SET latin1 NOT NULL, `b` varbinary(300) NOT NULL, `n` int NOT NULL, PRIMARY KEY (`a`, `b`, `n`)"

// That a document gives its key back also shows that no two keys share one.
func TestEveryDocumentGivesItsKeyBack(t *testing.T) {
	shape := define(t, composite).Shape("t")
	encoder, err := NewEncoder(shape)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		value := func(name string) change.Value {
			some := rapid.SliceOfN(rapid.SampledFrom([]byte("a,%~\"\\ +2C\x00\xe9")), 0, 4).Draw(t, name)
			return append(change.Value{}, bytes.Repeat(some, rapid.SampledFrom([]int{1, 43, 57, 75}).Draw(t, "times"))...)
		}
		key := change.NewRow(value("a"), value("b"), change.Value("-7"))
		id := AppendID([]byte(`"`), shape, key)
		text, err := encoder.AppendSource(nil, key, key)
		var source struct {
			Key string `json:"syncer_key"`
		}
		if err != nil || json.Unmarshal(text, &source) != nil || len(id) > 1+maxID || !json.Valid(append(id, '"')) {
			t.Fatalf("document %s is %s: %v", id, text, err)
		}
		if back, ok := ParseID(shape, string(id[1:]), source.Key); !ok || !bytes.Equal(back, key) {
			t.Fatalf("%q came back from %s as %q", key, id, back)
		}
	})
}

func TestIDsThatNoKeyHasAreRefused(t *testing.T) {
	shape := define(t, composite).Shape("t")
	for _, id := range []string{"", "a,00", "a,00,1,1", "a,00,01", "a,00,1%20OR%201", "%61,00,1", "a,0,1", "a,FF,1", ",00,1", "a%,00,1", "~ab"} {
		if key, ok := ParseID(shape, id, ""); ok {
			t.Errorf("%q is taken for %q", id, key)
		}
	}
}

func FuzzParseID(f *testing.F) {
	shape := define(f, composite).Shape("t")
	f.Add("%25%E9,00ff,-7")
	f.Fuzz(func(t *testing.T, id string) {
		if key, ok := ParseID(shape, id, ""); ok && strings.Trim(string(key.Value(2)), "-0123456789") != "" {
			t.Errorf("%q gives the integer %q", id, key.Value(2))
		}
	})
}

func FuzzGeometry(f *testing.F) {
	collection, _ := hex.DecodeString("e6100000" + "010700000001000000" + "0000000001" + "3ff0000000000000" + "4000000000000000")
	if got := string(appendGeometry(nil, collection)); got != `"GEOMETRYCOLLECTION (POINT (1 2))"` {
		f.Error(got)
	}
	f.Add(collection)
	f.Fuzz(func(t *testing.T, v []byte) {
		if text := appendGeometry(nil, v); text != nil && !json.Valid(text) {
			t.Errorf("%s", text)
		}
	})
}

func TestAFieldThatIsNotWhatTheRowGivesReadsBackAsAnotherValue(t *testing.T) {
	shape := define(t, "`id` int NOT NULL, `price` decimal(4,2), `state` enum('2','1'), `note` text, PRIMARY KEY (`id`)").Shape("t")
	encoder, err := NewEncoder(shape)
	if err != nil {
		t.Fatal(err)
	}
	row := change.NewRow(change.Value("1"), change.Value("2.50"), change.Value("1"), nil)
	for text, same := range map[string]bool{
		`{"id":1,"price":"2.50","state":"2","note":null}`: true,
		`{"id":1,"price":"2.50","state":"2"}`:             true,
		`{"id":1,"price":"2.50","state":"2","note":""}`:   false,
		`{"id":"1","price":"2.50","state":"2"}`:           false,
		`{"id":1,"price":2.50,"state":"2"}`:               false,
		`{"id":1,"price":"2.50","state":"1"}`:             false,
		`{"id":1,"state":"2"}`:                            false,
	} {
		var source Source
		if err := json.Unmarshal([]byte(text), &source); err != nil || bytes.Equal(encoder.Row(source, row), row) != same {
			t.Errorf("%s reads as %q: %v", text, encoder.Row(source, row), err)
		}
	}
}

func TestWhichChangesAnIndexOutlives(t *testing.T) {
	for _, c := range []struct {
		before, after string
		keeps         bool
	}{
		{"`a` int", "`a` bigint", true},
		{"`a` varchar(9)", "`a` text", true},
		{"`a` enum('x')", "`a` enum('x','y')", true},
		{"`a` decimal(6,2)", "`a` decimal(12,2)", true},
		{"`a` int", "`b` json, `a` int", true},
		{"`a` int unsigned", "`a` bigint unsigned", false},
		{"`a` decimal(6,2)", "`a` decimal(16,2)", false},
		{"`a` decimal(20,2)", "`a` decimal(22,4)", false},
		{"`a` datetime", "`a` datetime(3)", false},
		{"`a` binary(2)", "`a` binary(4)", false},
		{"`a` int", "`A` int", false},
		{"`a` int, `b` int", "`a` int", false},
		{"`a` int", "`a` int, `b` int DEFAULT '1'", false},
		{"`a` int", "`a` int, `b` int NOT NULL", false},
		{"`a` int", "`a` int, `b` int GENERATED ALWAYS AS ((`a` + 1)) VIRTUAL", false},
		{"`a` int", "`a` int, `_id` int", false},
	} {
		const key = ", `id` int NOT NULL, PRIMARY KEY (`id`)"
		if got := Keeps(schema.Change{Before: define(t, c.before+key), After: define(t, c.after+key)}); got != c.keeps {
			t.Errorf("from %s to %s: %t", c.before, c.after, got)
		}
	}
}

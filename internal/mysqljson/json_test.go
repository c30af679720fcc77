package mysqljson

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

// The tests in package mysqlrow hold this package against real servers. These
// cover what no server sends.

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// sample is {"a": [1, "x"], "bb": true}.
var sample = unhex("00 0200 2100 12000100 13000200 021500 040100 616262 0200 0c00 050100 0c0a00 0178")

var documents = map[string][]byte{
	"null":                         nil,
	`{"a": [1, "x"], "bb": true}`:  sample,
	`[70000]`:                      unhex("03 01000000 0d000000 07 70110100"),
	`"\u0000\n\"é"`:                unhex("0c 05 000a22c3a9"),
	"7\x000u":                      unhex("06 0700"),
	"4294967296":                   unhex("0a 0000000001000000"),
	"4294967296\x000i":             unhex("09 0000000001000000"),
	"2.0":                          unhex("0b 0000000000000040"),
	"5e-324\x000f":                 unhex("0b 0100000000000000"),
	"-1.10\x000d":                  unhex("0f f6 04 0302 7ef5"),
	"\"2019-07-23\"\x000D":         unhex("0f 0a 08 0000000000aea319"),
	"\"-00:00:01.000000\"\x000T":   unhex("0f 0b 08 000000ffffffffff"),
	"\"base64:type15:/gAB\"\x000O": unhex("0f 0f 03 fe0001"),
}

func TestAppendBinary(t *testing.T) {
	for want, doc := range documents {
		if got, err := AppendBinary([]byte(">"), doc); err != nil || string(got) != ">"+want {
			t.Errorf("got %q, %v; want %q", got, err, ">"+want)
		}
		for n := 1; n < len(doc); n++ {
			if got, err := AppendBinary(nil, doc[:n]); err == nil {
				t.Errorf("the first %d bytes of %q gave %q", n, want, got)
			}
		}
	}
}

// nested returns arrays within arrays, all of whose elements point at the same bytes.
func nested(depth, elements int) []byte {
	doc := unhex("0000 0400")
	for range depth {
		header := 4 + 3*elements
		size := header + len(doc)
		entries := bytes.Repeat([]byte{tagSmallArray, byte(header), 0}, elements)
		doc = slices.Concat([]byte{byte(elements), 0, byte(size), byte(size >> 8)}, entries, doc)
	}
	return append([]byte{tagSmallArray}, doc...)
}

func TestHostileDocumentsEnd(t *testing.T) {
	for want, doc := range map[error][]byte{nil: nested(99, 1), errTooDeep: nested(maxDepth, 1), errOverlap: nested(90, 2)} {
		if _, err := AppendBinary(nil, doc); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func diff(op byte, path string) []byte {
	d := append([]byte{op, byte(len(path))}, path...)
	if op == opRemove {
		return d
	}
	return append(d, 3, tagInt16, 9, 0)
}

var patches = map[string][]byte{
	`{"a": [1, 9], "bb": true}`:         diff(opReplace, "$.a[last]"),
	`{"a": [9, 1, "x", 9], "bb": true}`: slices.Concat(diff(opInsert, "$.a[0]"), diff(opInsert, "$.a[70]")),
	`{"a": [], "bb": true}`:             slices.Concat(diff(opRemove, "$.a[0]"), diff(opRemove, "$.a[0]")),
	`{"z": 9, "\"\n": 9, "bb": 9}`:      slices.Concat(diff(opRemove, "$.a"), diff(opInsert, `$."\"\n"`), diff(opInsert, "$.z"), diff(opInsert, "$.bb")),
}

func TestAppendPatched(t *testing.T) {
	for want, diffs := range patches {
		if got, err := AppendPatched(nil, sample, diffs); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, diffs := range [][]byte{
		diff(opReplace, "$.c"), diff(opRemove, "$.a[2]"), diff(opInsert, "$.bb.c"), diff(opReplace, "$[0]"), diff(opRemove, "$"),
		diff(opReplace, "$.a[*]"), diff(opReplace, "a"), diff(3, "$.a"), diff(opReplace, "$.a")[:7], {opRemove, 0xfc, 1},
	} {
		if got, err := AppendPatched(nil, sample, diffs); err == nil {
			t.Errorf("%q gave %s", diffs, got)
		}
	}
}

func TestAmbiguousPaths(t *testing.T) {
	text := `{"": [[], 1, {"a\":": -2.5}, 1e30, "2019-07-23"], "n": null, "s": "2019-07-23T00:00:00", "t": "-838:59:59.000000"}`
	var got []string
	for path := range AmbiguousPaths([]byte(text)) {
		got = append(got, string(path))
	}
	if want := []string{`$.""[1]`, `$.""[2]."a\":"`, `$.""[4]`, `$."t"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzBinary also checks that the text is JSON, and that both ways lead to one spelling.
func FuzzBinary(f *testing.F) {
	for _, doc := range documents {
		f.Add(doc, []byte(nil))
	}
	for _, diffs := range patches {
		f.Add(sample, diffs)
	}
	f.Fuzz(func(t *testing.T, doc, diffs []byte) {
		value, err := AppendPatched(nil, doc, diffs)
		if err != nil {
			return
		}
		text, _, _ := bytes.Cut(value, []byte{0})
		if !json.Valid(text) {
			t.Fatalf("%q is not JSON", text)
		}
		listed := map[int]Type{}
		for leaf := range TypedLeaves(value) {
			listed[leaf.Offset] = leaf.Type
		}
		var types []Type
		for leaf := range leaves(text) {
			_, evident := evidentType(leaf.Token)
			if evident && leaf.Token[0] == '"' && listed[leaf.Offset] != Plain {
				return // a time that no server stores
			}
			if !evident {
				types = append(types, listed[leaf.Offset])
			}
		}
		if again := AppendText(nil, text, types); !bytes.Equal(again, value) {
			t.Fatalf("from binary %q, from text %q", value, again)
		}
	})
}

func FuzzText(f *testing.F) {
	for value := range documents {
		f.Add([]byte(value))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		for leaf := range TypedLeaves(value) {
			if !bytes.HasPrefix(value[leaf.Offset:], leaf.Token) || len(leaf.Token) == 0 {
				t.Fatalf("%q is not at %d", leaf.Token, leaf.Offset)
			}
			_, _, _ = leaf.Opaque()
		}
	})
}

package change

import (
	"bytes"
	"testing"
)

func TestRowKeepsValuesOfEveryLength(t *testing.T) {
	values := []Value{nil, {}}
	wantSize := 2
	for length, header := range map[int]int{250: 1, 251: 3, 1<<16 - 1: 3, 1 << 16: 4, 1<<24 - 1: 4, 1 << 24: 9} {
		values, wantSize = append(values, bytes.Repeat([]byte{markNull}, length)), wantSize+header+length
	}
	row := NewRow(values...)
	if len(row) != wantSize {
		t.Errorf("the row has %d bytes, and MySQL's would have %d", len(row), wantSize)
	}
	got := row.Values(nil)
	for i, want := range values {
		if !bytes.Equal(got[i], want) || !bytes.Equal(row.Value(i), want) || (got[i] == nil) != (want == nil) {
			t.Errorf("value %d of length %d came back with length %d", i, len(want), len(got[i]))
		}
	}
}

func TestDescribeKey(t *testing.T) {
	table := &Table{Key: []int{2, 0, 1}, Columns: []Column{{Name: "code", Kind: Text}, {Name: "token", Kind: Binary}, {Name: "shop", Kind: Int}}}
	key := table.AppendKey(nil, NewRow(Value("a\n"), Value{0, 0xff}, Value("-3")))
	if got, want := table.DescribeKey(key), `shop=-3, code="a\n", token=x'00FF'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

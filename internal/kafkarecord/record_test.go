package kafkarecord

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"syncer/change"
	"syncer/sink"
)

func TestEveryChangeComesBackExactly(t *testing.T) {
	value := rapid.OneOf(rapid.Just([]byte(nil)), rapid.Just([]byte{}), rapid.SliceOfN(rapid.Byte(), 1, 2),
		rapid.Map(rapid.SampledFrom([]int{250, 251, 1 << 16}), func(n int) []byte { return bytes.Repeat([]byte{0xfb}, n) }))
	rapid.Check(t, func(t *rapid.T) {
		shape := &change.Table{Columns: make([]change.Column, rapid.SampledFrom([]int{1, 3, 130}).Draw(t, "columns")), Key: []int{0}}
		row := func() (row change.Row) {
			for i := len(shape.Columns) * min(1, rapid.IntRange(0, 3).Draw(t, "present")); i > 0; i-- {
				row = row.Append(value.Draw(t, "value"))
			}
			return row
		}
		want := Change{Definition: DefinitionID(rapid.Uint64().Draw(t, "id")), Kind: sink.CauseKind(rapid.IntRange(0, 2).Draw(t, "kind")),
			Committed: time.UnixMicro(rapid.Int64Range(1, 1<<55).Draw(t, "time")), Key: change.NewRow(value.Draw(t, "key")), Before: row(), Row: row()}
		if got, err := ParseChange(want.Append(nil)); err != nil || !reflect.DeepEqual(got, want) || !(Definition{Shape: shape}).Fits(&got) {
			t.Fatalf("got %v: %v", got, err)
		}
	})
}

// Topics outlive releases, so these bytes may never change their meaning.
const storedUpdate = "\x01\x00\x01\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x00\x00\x00\x00\x05\x02\x017\x05\x017\x01b\xfb\x01\x01a"

func TestTheHeadersKeepTheirLayout(t *testing.T) {
	id := change.Value("7")
	c := Change{Definition: 9, Committed: time.UnixMicro(5), Key: change.NewRow(id),
		Before: change.NewRow(id, change.Value("a"), nil), Row: change.NewRow(id, change.Value("b"), nil)}
	if got := string(c.Append(nil)); got != storedUpdate {
		t.Errorf("got %q", got)
	}
	if _, err := ParseChange([]byte("\x02" + storedUpdate[1:])); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a later version: %v", err)
	}
	if stamp, err := ParseStamp(Stamp{7, 1042}.Append(nil)); err != nil || stamp != (Stamp{7, 1042}) || string(stamp.Append(nil)) != "7:1042" {
		t.Errorf("got %v: %v", stamp, err)
	}
}

func FuzzParseChange(f *testing.F) {
	for size := range len(storedUpdate) + 1 {
		f.Add([]byte(storedUpdate[:size]))
	}
	f.Add([]byte(storedUpdate[:fixedSize] + "\xfe\xff\xff\xff\xff\xff\xff\xff\xff"))
	def := Definition{Shape: &change.Table{Columns: make([]change.Column, 3), Key: []int{0}}}
	f.Fuzz(func(t *testing.T, header []byte) {
		c, err := ParseChange(header)
		if err != nil || !def.Fits(&c) {
			return
		}
		again, err := ParseChange(c.Append(nil))
		if err != nil || !reflect.DeepEqual(again.Before.Values(nil), c.Before.Values(nil)) || !bytes.Equal(again.Row, c.Row) {
			t.Errorf("%v became %v: %v", c, again, err)
		}
	})
}

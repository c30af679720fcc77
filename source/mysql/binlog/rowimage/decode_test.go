package rowimage

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
)

// The values of every type are compared with real servers in package binlog.

func TestIntegersAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var values []uint64
	for _, power := range powersOfTen {
		values = append(values, power-1, power, power+1)
	}
	for shift := range 64 {
		values = append(values, 1<<shift, ^uint64(0)>>shift, random.Uint64()>>shift)
	}
	for _, v := range values {
		if got := string(appendUint(nil, v)); got != strconv.FormatUint(v, 10) {
			t.Errorf("%d is spelled %s", v, got)
		}
		if got := string(appendInt(nil, -int64(v))); got != strconv.FormatInt(-int64(v), 10) {
			t.Errorf("%d is spelled %s", -int64(v), got)
		}
	}
}

// FuzzDecode makes a plan of three bytes a column, and decodes an update by it.
// Borrowing text from the before image must never change the after image.
func FuzzDecode(f *testing.F) {
	for typ := range 256 {
		for _, meta := range []uint16{3, 0x1404, 0xfe09, 0xf702, 0x0200} {
			if _, err := layout(byte(typ), meta); err == nil {
				columns := []byte{byte(typ), byte(meta >> 8), byte(meta), mysql.MYSQL_TYPE_TIMESTAMP2, 0, 5}
				f.Add(columns, make([]byte, 80), false)
			}
		}
	}
	f.Add([]byte{mysql.MYSQL_TYPE_JSON, 0, 1}, []byte("\x00\x02\x04\x01"+"\x01\x01\x00\x06\x00\x01$\x02\x04\x02"), true)

	f.Fuzz(func(t *testing.T, columns, data []byte, partial bool) {
		p := &Plan{Table: new(change.Table), starts: make([]offsets, 1)}
		for ; len(columns) >= 3; columns = columns[3:] {
			field, err := layout(columns[0], uint16(columns[1])<<8|uint16(columns[2]))
			if err != nil {
				continue
			}
			if field.kind == change.Text && len(p.fields)%2 == 0 {
				field.kind = change.Binary
			} else if field.kind == change.JSON {
				p.jsonColumns++
			}
			p.fields, p.starts = append(p.fields, field), append(p.starts, offsets{})
			p.Table.Columns = append(p.Table.Columns, change.Column{})
		}
		before, rest, err := p.Decode(nil, data)
		if err != nil {
			return
		}
		after, _, err := p.DecodeAfter(nil, rest, data, before, partial)
		if err != nil {
			return
		}
		if len(before.Values(nil)) != len(p.fields) || len(after.Values(nil)) != len(p.fields) {
			t.Fatalf("%q and %q do not have %d values", before, after, len(p.fields))
		}
		if alone, _, _ := p.Decode(nil, rest); !partial && !bytes.Equal(alone, after) {
			t.Fatalf("the after image is %q, but on its own %q", after, alone)
		}
	})
}

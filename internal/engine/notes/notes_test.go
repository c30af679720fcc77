package notes

import (
	"strings"
	"testing"

	"syncer/route"
	"syncer/sink"
)

func TestSlowestReadsCursorsOfFormatOne(t *testing.T) {
	const behind, ahead = `{"step":3,"shard":1,"after":"AjQy","rows":42}`, `{"step":4,"shard":2,"rows":50,"done":true}`
	name := NewCursor(CopyJob(0), "orders").Name
	lanes := []sink.State{{Notes: sink.Notes{"copy-0/orders": []byte(ahead)}}, {Notes: sink.Notes{"copy-0/orders": []byte(behind)}}}
	slowest, same, err := Slowest(lanes, name)
	if err != nil || same || string(slowest.After.Value(0)) != "42" || string(Encode(slowest)) != behind {
		t.Errorf("got %+v, same %t, %v", slowest, same, err)
	}
}

func TestJudge(t *testing.T) {
	for name, test := range map[string]struct {
		change func(o *Order, second *Memory)
		want   string
	}{
		"nothing":                   {func(*Order, *Memory) {}, "resume"},
		"a lane without a note":     {func(_ *Order, m *Memory) { m.Note = nil }, "begin"},
		"a lane with a newer copy":  {func(_ *Order, m *Memory) { m.Note.Begun++ }, "begin"},
		"missed changes":            {func(_ *Order, m *Memory) { m.Note.Stale = true }, "begin"},
		"a dropped shard":           {func(_ *Order, m *Memory) { m.Tables = nil }, "begin"},
		"a new token":               {func(o *Order, _ *Memory) { o.Recopy = "again" }, "ordered"},
		"another layout":            {func(o *Order, _ *Memory) { o.Layout = "other" }, "its layout or databases differ"},
		"databases in a new order":  {func(_ *Order, m *Memory) { m.Note.Lane = 0 }, "its layout or databases differ"},
		"another transform":         {func(o *Order, _ *Memory) { o.Transform = "other" }, "its columns or filter differ"},
		"another transform, recopy": {func(o *Order, _ *Memory) { o.Transform, o.Recopy = "other", "again" }, "ordered"},
	} {
		order := Order{Layout: "mod", Shards: []route.Shard{{Database: 0, Table: "t"}, {Database: 1, Table: "t"}}}
		memories := make([]Memory, 2)
		for i := range memories {
			memories[i] = Memory{&Table{Begun: 1, Layout: "mod", Lane: i, Sample: "t"}, map[string]bool{"t": true}}
		}
		test.change(&order, &memories[1])
		got := "begin"
		switch v, err := order.Judge(memories); {
		case err != nil:
			got = err.Error()
		case v.Resume:
			got = "resume"
		case v.Ordered:
			got = "ordered"
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

package lag

import (
	"testing"
	"time"

	"syncer/position"
	"syncer/source"
)

func TestUnread(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1000+second), 0) }
	upTo := func(n string) position.Set {
		set, err := position.Parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-" + n)
		if err != nil {
			t.Fatal(err)
		}
		return set
	}
	const slow = 100 // seconds by which the source's clock is behind ours
	var w Watch
	observe := func(second int, executed, seen string) {
		w.Observe(source.Observation{Executed: upTo(executed), Clock: at(second - slow)}, upTo(seen), at(second), at(second), Upstream{})
	}
	want := func(when string, second int, seen string, age Age) {
		t.Helper()
		if got := w.Unread(upTo(seen), at(second)); got != age {
			t.Errorf("%s: got %+v, want %+v", when, got, age)
		}
	}
	want("before any answer", 0, "5", Age{Unknown: true})
	observe(0, "5", "5")
	want("level", 1, "5", Age{})
	observe(60, "5", "5")
	observe(61, "9", "5")
	want("stuck after an idle minute", 62, "5", Age{Duration: 2 * time.Second})
	w.LastCommit = at(61 - slow)
	want("part of the way", 62, "7", Age{Duration: time.Second})
	want("after the source fell silent", 65, "9", Age{Unknown: true})
}

package verify

import "testing"

// finding has a pass leave rows from first on wrong, found at a minute.
func finding(first, rows, at int) func(*Report) {
	return func(r *Report) {
		for id := first; id < first+rows; id++ {
			r.Differences = append(r.Differences, Difference{Table: "t", At: Suspect{Key: keyOf(id)}, Outcome: Open, FoundAt: minute(at)})
		}
		r.Found = int64(rows)
	}
}

func TestPartialPassClearsOnlyWhatItLookedAt(t *testing.T) {
	for mode, want := range map[Mode]int{Recent: 1, Sample: 1, Full: 0} {
		// The row is found before the other pass begins, but is listed only while that runs.
		other := NewReport("other", Slot(mode), Request{Mode: mode}, minute(5))
		r := Record{}.Begin(other).ran(Ordered, Full, 0, 6, finding(1, 1, 2))
		other.FinishedAt = minute(7)
		if r = r.Advance(other, minute(7)); len(r.Open) != want {
			t.Errorf("a %s pass leaves %d differences open, want %d", mode, len(r.Open), want)
		}
		if r = r.ran(Slot(mode), mode, 8, 9, nil); len(r.Open) != 0 {
			t.Errorf("the next %s pass leaves open a row that it found right", mode)
		}
	}
}

func TestPassThatBeginsBeforeAnEndIsRecordedClearsNothing(t *testing.T) {
	for _, began := range []int{3, 4} {
		failed := NewReport("failed", Ordered, fullPass, minute(0))
		other := NewReport("other", Slot(Recent), Request{Mode: Recent}, minute(began))
		r := Record{}.Begin(failed).Begin(other)
		finding(1, 1, 2)(&failed)
		failed.Error, failed.FinishedAt, other.FinishedAt = "the target is gone", minute(3), minute(5)
		if r = r.Advance(failed, minute(3)).Advance(other, minute(5)); len(r.Open) != 1 {
			t.Errorf("a pass that began in minute %d clears a row that it was never told of", began)
		}
	}
}

func TestDifferencesPushedOffTheListStillCount(t *testing.T) {
	full := NewReport("full", Ordered, fullPass, minute(0))
	r := Record{}.Begin(full).ran(Slot(Recent), Recent, 1, 3, finding(0, 7, 2))
	finding(7, MaxListed, 4)(&full)
	full.FinishedAt = minute(5)
	if r = r.Advance(full, minute(5)); len(r.Open) != MaxListed || r.Unlisted != 7 {
		t.Errorf("%d differences are listed and %d more counted", len(r.Open), r.Unlisted)
	}
}

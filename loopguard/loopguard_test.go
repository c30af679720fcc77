package loopguard

import (
	"testing"

	"syncer/change"
)

func TestFilter(t *testing.T) {
	lanes := &change.Table{Name: Lanes.Of, Columns: []change.Column{{Name: "pipeline"}, {Name: "identity"}}}
	marker := func(identity string) change.Change {
		return change.Change{Table: lanes, After: change.NewRow([]byte("same name"), []byte(identity))}
	}
	row := change.Change{Table: &change.Table{Name: "orders"}}
	guard := New("ours")
	for _, step := range []struct {
		name    string
		offset  int
		changes []change.Change
		carried int
		echo    bool
	}{
		{"the application's", 0, []change.Change{row, row}, 2, false},
		{"our own", 0, []change.Change{marker("ours"), row}, 0, true},
		{"its later piece", 2, []change.Change{row}, 0, true},
		{"another pipeline's", 0, []change.Change{marker("theirs"), row}, 1, false},
		{"its later piece", 2, []change.Change{row}, 1, false},
		{"a marker alone", 0, []change.Change{marker("theirs")}, 0, true},
		{"other tables'", 0, nil, 0, false},
	} {
		changes, skipped, echo := guard.Filter(&change.Transaction{Offset: step.offset, Changes: step.changes})
		if len(changes) != step.carried || skipped != len(step.changes)-step.carried || echo != step.echo {
			t.Errorf("%s: carried %d, skipped %d, echo %t", step.name, len(changes), skipped, echo)
		}
	}
}

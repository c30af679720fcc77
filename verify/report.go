package verify

import (
	"maps"
	"slices"
	"time"

	"syncer/change"
)

// MaxListed is how many differences a report or a record names. The rest are counted.
const MaxListed = 1000

// Report is a pass, finished or under way.
type Report struct {
	ID   string `json:"id"`
	Slot Slot   `json:"slot"`
	Request
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Error says why the pass could not compare all that it was to.
	Error string `json:"error,omitempty"`

	Rows     int64 `json:"rows"` // read from the origin, and changed keys looked up
	Estimate int64 `json:"estimate"`
	// ChangesSince is how far back the changed keys were known.
	ChangesSince time.Time     `json:"changes_since,omitzero"`
	Tables       []TableReport `json:"tables"`

	Found    int64          `json:"found"`
	Fresh    int64          `json:"fresh"` // those that no earlier pass had left open
	Repaired int64          `json:"repaired"`
	Kinds    map[Kind]int64 `json:"kinds"`
	// Breach names the threshold that the fresh differences pass.
	Breach string `json:"breach,omitempty"`
	// Differences lists up to MaxListed; those that remain push out those repaired.
	Differences []Difference `json:"differences"`

	Cursor Cursor `json:"cursor,omitzero"`
}

// TableReport has the totals of the rows that were screened, before any repair. A row
// counts in the target as the origin had it only if it was read there with the same
// bytes, or a trial found it merely in flight; any other counts as it was read there.
type TableReport struct {
	Name       string `json:"name"`
	Copies     int    `json:"copies"` // of each row in the target, whose totals cover them all
	OriginRows int64  `json:"origin_rows"`
	TargetRows int64  `json:"target_rows"`
	Sums       []Sum  `json:"sums,omitempty"`
	// ChangedKeys counts the recently changed keys that were looked up.
	ChangedKeys int64 `json:"changed_keys,omitempty"`
	// Bookmark is where the next sample goes on, if the key cannot be sampled at random.
	Bookmark change.Row `json:"bookmark,omitempty"`
}

// Sum is the total of a money column, in decimal.
type Sum struct {
	Column string `json:"column"`
	Origin string `json:"origin"`
	Target string `json:"target"`
}

// Cursor is what a full pass needs to go on after a restart.
type Cursor struct {
	Table   int          `json:"table"` // among Tables; those before it are done
	After   change.Row   `json:"after,omitempty"`
	Mirror  change.Row   `json:"mirror,omitempty"` // the last key walked in a Mirrored target
	Sorter  sorter       `json:"sorter"`
	Pending []Difference `json:"pending,omitempty"` // found, but neither repaired nor listed yet
}

// NewReport returns a pass that has yet to begin.
func NewReport(id string, slot Slot, request Request, now time.Time) Report {
	return Report{ID: id, Slot: slot, Request: request, StartedAt: now,
		Tables: []TableReport{}, Kinds: map[Kind]int64{}, Differences: []Difference{}}
}

// Is reports whether two reports are of the same pass, which has not begun again between them.
func (r Report) Is(other Report) bool { return r.ID == other.ID && r.StartedAt.Equal(other.StartedAt) }

// Remaining counts the differences that the pass has left.
func (r Report) Remaining() int64 { return r.Found - r.Repaired }

// Clean reports whether the pass ran to its end and found nothing.
func (r Report) Clean() bool { return !r.FinishedAt.IsZero() && r.Error == "" && r.Found == 0 }

// Shown returns a pass under way as people see it: without its cursor, and with the
// differences whose outcome is not settled yet.
func (r Report) Shown() Report {
	all := append(append(slices.Clone(r.Differences), r.Cursor.Pending...), r.Cursor.Sorter.Held...)
	r.Differences, r.Cursor = all[:min(len(all), MaxListed)], Cursor{}
	return r
}

// resumed returns a report to go on with, which shares nothing that a pass changes.
// Only a full pass is long enough to be worth resuming; the others begin again.
func (r Report) resumed() Report {
	if r.Mode != Full {
		return NewReport(r.ID, r.Slot, r.Request, r.StartedAt)
	}
	r.Tables, r.Kinds, r.Differences = slices.Clone(r.Tables), maps.Clone(r.Kinds), slices.Clone(r.Differences)
	for i := range r.Tables {
		r.Tables[i].Sums = slices.Clone(r.Tables[i].Sums)
	}
	c := &r.Cursor
	c.Pending, c.Sorter = slices.Clone(c.Pending), sorter{maps.Clone(c.Sorter.Seen), slices.Clone(c.Sorter.Held)}
	return r
}

// list adds differences whose outcome is settled.
func (r *Report) list(differences []Difference) {
	for _, d := range differences {
		if r.Kinds[d.Kind]++; d.Outcome == Repaired {
			r.Repaired++
		}
	}
	r.Differences = append(r.Differences, differences...)
	surplus := len(r.Differences) - MaxListed
	r.Differences = slices.DeleteFunc(r.Differences, func(d Difference) bool {
		drop := surplus > 0 && d.Outcome == Repaired
		if drop {
			surplus--
		}
		return drop
	})
	r.Differences = r.Differences[:min(len(r.Differences), MaxListed)]
}

// addSum moves the totals of a column.
func (t *TableReport) addSum(column, origin, target string, times int64) {
	i := slices.IndexFunc(t.Sums, func(s Sum) bool { return s.Column == column })
	if i < 0 {
		i, t.Sums = len(t.Sums), append(t.Sums, Sum{Column: column})
	}
	t.Sums[i].Origin, t.Sums[i].Target = plus(t.Sums[i].Origin, origin, 1), plus(t.Sums[i].Target, target, times)
}

// add counts rows of the origin on both sides; differ then corrects the target's.
func (t *TableReport) add(totals totals) {
	t.OriginRows += totals.rows
	t.TargetRows += totals.rows * int64(t.Copies)
	for _, c := range totals.columns {
		t.addSum(c.name, c.sum.String(), c.sum.String(), int64(t.Copies))
	}
}

// differ takes the origin's rows of a key out of the target's totals, and puts the target's own in.
func (t *TableReport) differ(money []moneyColumn, c evidence) {
	move := func(times int64, first change.Row, more []change.Row) {
		for _, row := range append([]change.Row{first}, more...) {
			if row == nil {
				continue
			}
			t.TargetRows += times
			for _, column := range money {
				t.addSum(column.name, "", column.value(row), times)
			}
		}
	}
	move(-1, c.want, c.moreWanted)
	move(1, c.got, c.moreGot)
}

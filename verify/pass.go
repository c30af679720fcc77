package verify

import (
	"context"
	"time"
)

// saveEvery is how often a pass judges its suspects and reports its progress.
const saveEvery = 500 * time.Millisecond

// Pass runs the passes of one pipeline.
type Pass struct {
	Pipeline Pipeline
	Policy   Policy
	Changes  *Changes
	// Record returns the pipeline's present record.
	Record func() Record
	// Save stores progress, from which a pass can go on. It must not keep the report.
	Save func(ctx context.Context, progress Report) error
}

// run is the state of one pass.
type run struct {
	Pass
	report  Report
	savedAt time.Time
	// saved is how many fresh differences the record has been told of.
	saved int64
	// known holds the differences that were open at the start, and excused how many
	// others were that the record could not list.
	known   map[string]Difference
	excused int64
}

// Run takes a pass from where the report has it to its end. With an error it
// returns how far it came, which only what was given to Save can be resumed from.
func (p Pass) Run(ctx context.Context, from Report) (Report, error) {
	record := p.Record()
	r := &run{Pass: p, report: from.resumed(), savedAt: time.Now(), known: map[string]Difference{}, excused: record.Unlisted}
	r.saved = r.report.Fresh
	for _, d := range record.Open {
		r.known[d.id()] = d
	}
	err := r.tables(ctx)
	r.report.list(append(r.report.Cursor.Pending, r.report.Cursor.Sorter.finish()...))
	r.report.Cursor, r.report.FinishedAt = Cursor{}, time.Now().UTC()
	if err != nil {
		r.report.Error = err.Error()
		return r.report, err
	}
	r.report.Estimate = r.report.Rows
	r.judgeThresholds()
	return r.report, nil
}

func (r *run) tables(ctx context.Context) error {
	tables, err := r.Pipeline.Tables(ctx)
	if err != nil {
		return err
	}
	r.report.Estimate = 0
	for _, t := range tables {
		r.report.Estimate += r.share(t)
	}
	for cursor := &r.report.Cursor; cursor.Table < len(tables); *cursor = (Cursor{Table: cursor.Table + 1}) {
		t := tables[cursor.Table]
		if len(r.report.Tables) == cursor.Table {
			r.report.Tables = append(r.report.Tables, TableReport{Name: t.Name, Copies: t.copies()})
		}
		check := tableCheck{run: r, table: t, totals: &r.report.Tables[cursor.Table], sides: r.Pipeline.Open(t.Name)}
		err := check.all(ctx)
		if check.sides.Close(); err != nil {
			return err
		}
	}
	return nil
}

// share is about how many of a table's rows the pass screens.
func (r *run) share(t Table) int64 {
	if r.report.Mode == Full {
		return t.Estimate
	}
	return int64(float64(t.Estimate) * r.report.Percent / 100)
}

func (r *run) due() bool { return time.Since(r.savedAt) >= saveEvery }

func (r *run) save(ctx context.Context) error {
	if !r.due() {
		return nil
	}
	r.report.Estimate = max(r.report.Estimate, r.report.Rows)
	if err := r.Save(ctx, r.report); err != nil {
		return err
	}
	r.saved, r.savedAt = r.report.Fresh, time.Now()
	return nil
}

// count notes a confirmed difference, and reports whether it is fresh.
func (r *run) count(d Difference) bool {
	r.report.Found++
	if _, known := r.known[d.id()]; known {
		return false
	}
	if r.excused > 0 {
		r.excused--
		return false
	}
	r.report.Fresh++
	return true
}

// judgeThresholds takes the rate over all the rows that the pass is to compare.
func (r *run) judgeThresholds() {
	if r.report.Breach == "" {
		earlier := r.Record().Unacknowledged - r.saved
		r.report.Breach = r.Policy.breach(earlier, r.report.Fresh, max(r.report.Rows, r.report.Estimate))
	}
}

// mayRepair reports whether differences are to be mended now. Thresholds hold back
// only the repairs that no person asked for.
func (r *run) mayRepair() bool {
	r.judgeThresholds()
	return r.report.Repair && (r.report.Slot == Ordered || r.report.Breach == "" && r.Record().Suspended == "")
}

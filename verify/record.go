package verify

import (
	"maps"
	"slices"
	"time"
)

// Slot is a line of passes that run one after another: those that people order, or
// the routine passes of one Mode.
type Slot string

// Ordered is the slot of the passes that people ask for.
const Ordered Slot = "ordered"

// Slots lists every slot.
func Slots() []Slot { return []Slot{Ordered, Slot(Recent), Slot(Sample), Slot(Full)} }

// Record is all that is known of how right a pipeline's target is. Its methods are
// deterministic, and change nothing that the old record shares with the new.
type Record struct {
	// Basis names the direction and the copies that the record is about. Under
	// another basis it says nothing.
	Basis string    `json:"basis,omitempty"`
	Since time.Time `json:"since,omitzero"`

	// CleanPasses counts the full passes in a row that found nothing. Any difference,
	// whichever pass finds it, starts the count again.
	CleanPasses int `json:"clean_passes,omitempty"`
	// Unacknowledged counts the differences found since a person last acknowledged them.
	Unacknowledged int64 `json:"unacknowledged,omitempty"`
	// Suspended names the threshold that they passed. It holds back automatic repair,
	// and the moving of reads and writes.
	Suspended string `json:"suspended,omitempty"`
	// LevelSince is when the stream last became level with its source; zero if it is not.
	LevelSince time.Time `json:"level_since,omitzero"`
	// DifferedAt is when a fresh difference was last found, and CountedAt when
	// CleanPasses last rose or fell: a pass that began before then does not count.
	DifferedAt time.Time `json:"differed_at,omitzero"`
	CountedAt  time.Time `json:"counted_at,omitzero"`

	// Open lists the differences that remain, and Unlisted counts those beyond MaxListed.
	Open     []Difference `json:"open,omitempty"`
	Unlisted int64        `json:"unlisted,omitempty"`
	// Strikes counts the repairs of each row since a full pass last found it right.
	Strikes map[string]int `json:"strikes,omitempty"`
	// Thawed is the start of the last pass that was under way at an acknowledgement.
	// Such passes may have read the strikes that it cleared, so theirs do not count.
	Thawed time.Time `json:"thawed,omitzero"`

	Running  map[Slot]Report `json:"running,omitempty"`
	Finished map[Slot]Report `json:"finished,omitempty"`
}

// Rebased returns an empty record. A pass that a person waits for begins again.
func (r Record) Rebased(basis string, now time.Time) Record {
	next := Record{Basis: basis, Since: now}
	if old, ok := r.Running[Ordered]; ok {
		next = next.Begin(NewReport(old.ID, Ordered, old.Request, now))
	}
	return next
}

// Begin puts a new pass into its slot, in place of any that is under way.
func (r Record) Begin(report Report) Record {
	r.Running = with(r.Running, report.Slot, report)
	return r
}

// Advance records the progress or the end of a pass. It ignores one that has lost its slot.
func (r Record) Advance(report Report, now time.Time) Record {
	last, ok := r.Running[report.Slot]
	if !ok || !last.Is(report) {
		return r
	}
	if report.Found > last.Found {
		r.CleanPasses, r.CountedAt = 0, now
	}
	if fresh := report.Fresh - last.Fresh; fresh > 0 {
		r.Unacknowledged, r.DifferedAt = r.Unacknowledged+fresh, now
	}
	if r.Suspended == "" && last.Breach == "" {
		r.Suspended = report.Breach
	}
	if report.FinishedAt.IsZero() {
		return r.Begin(report)
	}
	return r.finish(report)
}

// Abandon ends the pass in a slot, if there is one, as failed.
func (r Record) Abandon(slot Slot, reason string, now time.Time) Record {
	report, ok := r.Running[slot]
	if !ok {
		return r
	}
	report.Error, report.FinishedAt = reason, now
	return r.finish(report)
}

func (r Record) finish(report Report) Record {
	if report.Mode == Full && report.Clean() && !report.StartedAt.Before(r.CountedAt) {
		r.CleanPasses, r.CountedAt = r.CleanPasses+1, report.FinishedAt
	}
	if r.carryOver(report); report.Error != "" {
		report.Tables = []TableReport{} // They may count rows that were never tried.
	}
	if report.Cursor = (Cursor{}); report.Slot != Ordered {
		report.Differences = []Difference{} // Open has those that matter.
	}
	r.Running = maps.Clone(r.Running)
	delete(r.Running, report.Slot)
	// Invariant: a pass finishes after the start of all that were under way when its end was
	// recorded, whatever the clocks said. They began without its differences; see revisited.
	for _, other := range r.Running {
		if !report.FinishedAt.After(other.StartedAt) {
			report.FinishedAt = other.StartedAt.Add(time.Nanosecond)
		}
	}
	r.Finished = with(r.Finished, report.Slot, report)
	return r
}

// revisited reports whether a pass has looked at an open difference again since it was found.
// One that reads only some rows looks at those that were open when it began, and a
// difference becomes open only when the pass that found it ends.
func (r *Record) revisited(d Difference, by Report) bool {
	for _, other := range r.Finished {
		if by.Mode != Full && other.FinishedAt.After(by.StartedAt) {
			return false
		}
	}
	return by.Error == "" && !d.FoundAt.After(by.StartedAt)
}

// carryOver updates the open differences and the strikes.
func (r *Record) carryOver(report Report) {
	whole := report.Error == "" && report.Mode == Full
	strikes, listed := map[string]int{}, map[string]bool{}
	var open []Difference
	thawed := !r.Thawed.IsZero() && !report.StartedAt.After(r.Thawed)
	for _, d := range report.Differences {
		if thawed {
			if d.Repairs = 0; d.Outcome == Frozen {
				d.Outcome = Open
			}
		}
		if listed[d.id()] = true; d.Outcome != Repaired {
			open = append(open, d)
		}
		if d.Repairs > 0 {
			strikes[d.id()] = d.Repairs
		}
	}
	if unlisted := report.Remaining() - int64(len(open)); whole || unlisted > r.Unlisted {
		r.Unlisted = unlisted
	}
	for _, d := range r.Open {
		if !listed[d.id()] && !r.revisited(d, report) {
			open = append(open, d)
		}
	}
	if surplus := len(open) - MaxListed; surplus > 0 {
		open, r.Unlisted = open[:MaxListed], max(r.Unlisted, int64(surplus))
	}
	for _, id := range slices.Sorted(maps.Keys(r.Strikes)) {
		if !whole && !listed[id] && len(strikes) < MaxListed {
			strikes[id] = r.Strikes[id]
		}
	}
	r.Open, r.Strikes = open, strikes
}

// Acknowledged lifts a suspension and thaws the frozen rows.
func (r Record) Acknowledged() Record {
	r.Unacknowledged, r.Suspended, r.Strikes, r.Open = 0, "", nil, slices.Clone(r.Open)
	for i := range r.Open {
		r.Open[i].Outcome, r.Open[i].Repairs = Open, 0
	}
	for _, running := range r.Running {
		if running.StartedAt.After(r.Thawed) {
			r.Thawed = running.StartedAt
		}
	}
	return r
}

// Steady returns for how long a pipeline that has been level since the given time
// has also had no fresh difference. It is caught up once that reaches its steady_for.
func (r Record) Steady(levelSince, now time.Time) time.Duration {
	if levelSince.IsZero() {
		return 0
	}
	return max(0, min(now.Sub(levelSince), now.Sub(r.DifferedAt)))
}

func with(reports map[Slot]Report, slot Slot, report Report) map[Slot]Report {
	next := map[Slot]Report{}
	maps.Copy(next, reports)
	next[slot] = report
	return next
}

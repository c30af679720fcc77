package ledger

import (
	"slices"

	"syncer/change"
	"syncer/sink"
)

// doubtBudget bounds the bytes of unsettled doubts, which every member keeps in
// memory. A table that would exceed it is doubted as a whole.
const doubtBudget = 8 << 20

// doubts are those of a lane that are unsettled, saved or not.
type doubts struct {
	raised []Raised // oldest first
	bytes  int
}

func (r Raised) size() int { return 64 + len(r.Keys) }

func (d *doubts) add(raised []Raised) {
	for _, r := range raised {
		d.raised, d.bytes = append(d.raised, r), d.bytes+r.size()
	}
}

// raise adds the doubts of a commit, and returns them as they are to be saved.
func (d *doubts) raise(receipt sink.Receipt) (raised []Raised) {
	size := d.bytes
	for _, doubt := range receipt.Doubts {
		i := slices.IndexFunc(raised, func(r Raised) bool { return r.Table == doubt.Table })
		if i < 0 {
			i, raised = len(raised), append(raised, Raised{Number: receipt.Number, Table: doubt.Table, Deleted: doubt.Deleted})
		}
		raised[i].Keys, size = raised[i].Keys.Append(change.Value(doubt.Key)), size+1+len(doubt.Key)
	}
	if size > doubtBudget {
		for i := range raised {
			raised[i].Keys = nil
		}
	}
	d.add(raised)
	return raised
}

func (d *doubts) settle(through uint64) {
	left := unsettled(d.raised, through)
	settled := d.raised[:len(d.raised)-len(left)]
	for _, r := range settled {
		d.bytes -= r.size()
	}
	clear(settled)
	d.raised = left
}

func (d *doubts) last() uint64 {
	if len(d.raised) == 0 {
		return 0
	}
	return d.raised[len(d.raised)-1].Number
}

// oldest takes whole commits until they reach the limit.
func (d *doubts) oldest(limit int) (oldest []sink.Doubt, through uint64) {
	for _, r := range d.raised {
		if len(oldest) >= max(limit, 1) && r.Number != through {
			break
		}
		if through = r.Number; len(r.Keys) == 0 {
			oldest = append(oldest, sink.Doubt{Table: r.Table})
		}
		for _, key := range r.Keys.Values(nil) {
			oldest = append(oldest, sink.Doubt{Table: r.Table, Key: change.Row(key), Deleted: r.Deleted})
		}
	}
	return oldest, through
}

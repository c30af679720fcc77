package engine

import "sync/atomic"

const (
	// batchBudget bounds the bytes in a flow's open batches together. As much again can
	// be in flight. Larger batches fold more, and only form under a backlog.
	batchBudget = 48 << 20
	// unfoldedBudget takes its place where nothing folds, and a larger batch would gain nothing.
	unfoldedBudget = 8 << 20
	// sharedBudget bounds the batches of all flows, open or in flight, but each may fill
	// its open ones to leastBudget. So a stalled target holds up no other pipeline.
	sharedBudget = 2 * batchBudget
	leastBudget  = 4 << 20
)

// Budget is the memory for batches that the flows of a process share. Its zero value is ready for use.
//
// Invariant: a flow that it refuses has an open batch, and asks again when its own lane
// takes that. So no flow has to wake another.
type Budget struct{ held atomic.Int64 }

// account is one flow's part of a Budget.
type account struct {
	budget *Budget
	held   int
}

// hold replaces the bytes that the flow is charged for, and returns those of all flows.
func (a *account) hold(bytes int) (all int) {
	all, a.held = int(a.budget.held.Add(int64(bytes-a.held))), bytes
	return all
}

// charge brings the flow's account up to date. It returns the bytes in the flow's
// open batches, and in the batches of all flows.
func (f *Flow) charge() (open, all int) {
	var inFlight int
	for _, l := range f.lanes {
		open, inFlight = open+l.open.Bytes(), inFlight+l.flightBytes
	}
	return open, f.account.hold(open + inFlight)
}

// hasRoom reports whether rows may be added while the open batches are under a limit.
func (f *Flow) hasRoom(limit int) bool {
	if f.lanes[0].Unfolded {
		limit = min(limit, unfoldedBudget)
	}
	open, all := f.charge()
	return !f.frozen && open < limit && (open < leastBudget || all < sharedBudget)
}

// dropBatches frees the account of a flow that has ended, whoever still calls hasRoom.
func (f *Flow) dropBatches() {
	f.account.hold(0)
	f.account.budget = new(Budget)
}

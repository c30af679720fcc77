package lane

import (
	"cmp"
	"sync/atomic"
)

const (
	// Room bounds the bytes in a flow's open batches together. As much again can
	// be in flight. Larger batches fold more, and only form under a backlog.
	Room = 48 << 20
	// unfoldedBudget takes its place where nothing folds, and a larger batch would gain nothing.
	unfoldedBudget = 8 << 20
	// leastBudget is what a flow may always gather, so a stalled target holds up no other pipeline.
	leastBudget = 4 << 20
	// flowCost is about what a busy flow holds beside its batches, in its source and its sink.
	flowCost = 16 << 20
)

// Budget is the memory for batches that the flows of a process share. Its zero value is ready for use.
//
// Invariant: a flow that it refuses has an open batch, and asks again when its own lane
// takes that. So no flow has to wake another.
type Budget struct{ flows, held atomic.Int64 }

// spent reports whether the batches of all flows, open or in flight, have what one flow
// may have alone. Each further flow takes its cost from that, down to a half.
func (b *Budget) spent() bool {
	return b.held.Load() >= max(Room, 2*Room-flowCost*(b.flows.Load()-1))
}

// account is one flow's part of a Budget.
type account struct {
	budget *Budget
	held   int
}

func (a *account) hold(bytes int) {
	a.budget.held.Add(int64(bytes - a.held))
	a.held = bytes
}

// Join has the lanes share a budget, unless it is nil, until leave is called. After that they
// have one to themselves, since a window of another goroutine may still ask for room.
// Both enter the monitor.
func (s *Set) Join(shared *Budget) (leave func()) {
	shared = cmp.Or(shared, new(Budget))
	shared.flows.Add(1)
	s.monitor.Do(func() { s.account = account{budget: shared} })
	return func() {
		shared.flows.Add(-1)
		s.monitor.Do(func() {
			s.account.hold(0)
			s.account.budget = new(Budget)
		})
	}
}

// charge brings the flow's account up to date. It returns the bytes in its open batches.
func (s *Set) charge() (open int) {
	var inFlight int
	for _, l := range s.All {
		open, inFlight = open+l.open.Bytes(), inFlight+l.flightBytes
	}
	s.account.hold(open + inFlight)
	return open
}

// HasRoom reports whether rows may be added while the open batches are under a limit.
func (s *Set) HasRoom(limit int) bool {
	if s.Unfolded() {
		limit = min(limit, unfoldedBudget)
	}
	open := s.charge()
	return open < limit && (open < leastBudget || !s.account.budget.spent())
}

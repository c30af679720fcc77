package reads

import "sync"

// Pending sums the reports that have yet to be passed on. The zero Pending is
// empty, and it is safe for concurrent use.
type Pending struct {
	mu  sync.Mutex
	sum Report
}

// Add counts a report.
func (p *Pending) Add(report Report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sum = p.sum.Plus(report)
}

// Empty reports whether there is nothing to take.
func (p *Pending) Empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sum.Empty()
}

// Take returns the sum, and begins a new one.
func (p *Pending) Take() (sum Report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sum, p.sum = p.sum, Report{}
	return sum
}

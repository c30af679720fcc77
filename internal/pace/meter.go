package pace

import "time"

// Meter smooths the rate at which a total grows.
type Meter struct {
	PerSecond float64
	at        time.Time
	total     int64
}

// Sample takes in the total at some moment.
func (m *Meter) Sample(now time.Time, total int64) {
	const weight = 0.3
	if !m.at.IsZero() {
		rate := float64(total-m.total) / now.Sub(m.at).Seconds()
		if m.PerSecond < 1 {
			m.PerSecond = rate
		}
		m.PerSecond += weight * (rate - m.PerSecond)
	}
	m.at, m.total = now, total
}

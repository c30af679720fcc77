// Package pace keeps bulk reading polite: to a rate, to allowed hours, and
// resting while the servers are busy.
package pace

import (
	"context"
	"fmt"
	"sync"
	"time"

	"syncer/internal/config"
	"syncer/internal/wake"
)

const (
	// recheck is how long an answer about the servers' load is trusted, and the
	// longest that a new rate takes to count.
	recheck = 500 * time.Millisecond
	// stepsPerSecond is how finely a limited rate is spread.
	stepsPerSecond = 5
)

// Gauge says why bulk reading should rest just now, or returns "".
type Gauge func(ctx context.Context) (string, error)

// Pacer shares one policy among the goroutines of a job.
type Pacer struct {
	hours config.Hours

	mu     sync.Mutex
	rate   int
	owed   float64 // rows that were read ahead of the rate, as of owedAt
	owedAt time.Time
	calmAt time.Time // when the gauge last had no objection
}

// New returns a pacer that follows the policy.
func New(policy config.CopyPolicy) *Pacer {
	return &Pacer{hours: policy.Hours, rate: policy.RowsPerSecond}
}

// SetRate changes the limit in rows a second; zero lifts it.
func (p *Pacer) SetRate(rowsPerSecond int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rowsPerSecond != p.rate {
		p.rate, p.owed = rowsPerSecond, 0
	}
}

// Step returns how many rows to read at once, at most limit.
func (p *Pacer) Step(limit int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rate == 0 {
		return limit
	}
	return max(1, min(limit, p.rate/stepsPerSecond))
}

// Rest returns when more may be read after that many rows. While it waits for the
// hours or the servers, it keeps calling resting with the reason.
func (p *Pacer) Rest(ctx context.Context, rows int, busy Gauge, resting func(reason string)) error {
	for wait := p.owe(time.Now(), rows); wait > 0; wait = p.owe(time.Now(), 0) {
		if err := wake.Sleep(ctx, min(wait, recheck)); err != nil {
			return err
		}
	}
	for {
		reason, err := p.objection(ctx, busy)
		if reason == "" || err != nil {
			return err
		}
		resting(reason)
		if err := wake.Sleep(ctx, recheck); err != nil {
			return err
		}
	}
}

// owe adds rows to the debt and returns how long paying it off will take. The time
// spent reading them counts towards it, up to one step.
func (p *Pacer) owe(now time.Time, rows int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rate == 0 {
		return 0
	}
	rate := float64(p.rate)
	p.owed = max(p.owed-rate*now.Sub(p.owedAt).Seconds(), -rate/stepsPerSecond) + float64(rows)
	p.owedAt = now
	return time.Duration(p.owed / rate * float64(time.Second))
}

func (p *Pacer) objection(ctx context.Context, busy Gauge) (string, error) {
	now := time.Now()
	if wait := p.hours.Wait(now); wait > 0 {
		return fmt.Sprintf("outside the allowed hours until %s", now.Add(wait).Round(time.Minute).Format(time.RFC3339)), nil
	}
	p.mu.Lock()
	calm := now.Sub(p.calmAt) < recheck
	p.mu.Unlock()
	if calm {
		return "", nil
	}
	reason, err := busy(ctx)
	if reason == "" && err == nil {
		p.mu.Lock()
		p.calmAt = now
		p.mu.Unlock()
	}
	return reason, err
}

// Package fence keeps applications from writing to the side of a pipeline that
// does not take writes, with triggers on its MySQL tables.
//
// A post is two rows. That in `_syncer.fences` is the cutover.Post. That in
// `_syncer.gates` is all that the triggers read; every writer holds it shared until
// it commits, so it is locked only to close or open, never to claim or to abort.
package fence

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"syncer/cutover"
	"syncer/internal/fault"
	"syncer/internal/parallel"
)

// Fence is every site of a pipeline.
type Fence []Site

// sitesAtOnce bounds the connections of work that is in no hurry.
const sitesAtOnce = 16

func (f Fence) sides() []cutover.Side {
	sides := make([]cutover.Side, len(f))
	for i, site := range f {
		sides[i] = site.Side
	}
	return sides
}

// open reports whether every post of the record's writer is open under its terms.
func (f Fence) open(posts []cutover.Post, r cutover.Record) bool {
	for i, post := range posts {
		if f[i].Side == r.Writer && (post.State != cutover.Open || post.Terms != r.Terms) {
			return false
		}
	}
	return true
}

// visit calls do with a session of each site, whatever becomes of the others, and returns the first error.
func (f Fence) visit(ctx context.Context, limit int, do func(i int, s *Session) error) error {
	return cmp.Or(parallel.All(len(f), limit, func(i int) error {
		s, err := f[i].Connect(ctx)
		if err != nil {
			return err
		}
		defer s.Close()
		return do(i, s)
	})...)
}

// Fit gives every table the triggers that the record calls for, and returns how many
// it made. A finished pipeline keeps those of the side that it left,
// so that a forgotten writer is still refused.
func (f Fence) Fit(ctx context.Context, r cutover.Record) (int, error) {
	var sites Fence
	for _, site := range f {
		if !r.Finished || !r.Armed || site.Side == r.Writer {
			sites = append(sites, site)
		}
	}
	var made atomic.Int64
	err := sites.visit(ctx, sitesAtOnce, func(_ int, s *Session) error {
		n, err := s.Fit(ctx, r.Armed && !r.Finished)
		made.Add(int64(n))
		return err
	})
	return int(made.Load()), err
}

// Writers finds the transactions that have held locks for longer than age.
func (f Fence) Writers(ctx context.Context, age time.Duration) (problems []fault.Problem) {
	found := make([][]string, len(f))
	err := f.visit(ctx, sitesAtOnce, func(i int, s *Session) (err error) {
		found[i], err = s.OpenTransactions(ctx, age, true)
		return err
	})
	for i, open := range found {
		for _, who := range open {
			problems = append(problems, fault.Problem{Where: f[i].Where, What: "closing would have to wait for " + who,
				Fix: "let that transaction end, or KILL its connection"})
		}
	}
	if err != nil {
		problems = append(problems, fault.Problem{Where: "open transactions", What: "they cannot be listed: " + err.Error(),
			Fix: "see that the server is up and that the account has the PROCESS privilege"})
	}
	return problems
}

// Refused counts the writes that the triggers have refused since their servers
// started, or returns nil if one of them cannot tell.
func (f Fence) Refused(ctx context.Context) *int64 {
	var total atomic.Int64
	err := f.visit(ctx, sitesAtOnce, func(_ int, s *Session) error {
		n, err := s.refused(ctx)
		total.Add(n)
		return err
	})
	if err != nil {
		return nil
	}
	return new(total.Load())
}

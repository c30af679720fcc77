package fence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"syncer/cutover"
)

// How long a site may take over one action: while writes may be held up, and while they are not.
const (
	urgent    = 2 * time.Second
	leisurely = 15 * time.Second
)

// ErrSideLost wraps the fault of a site that a finished pipeline has left. The side that takes
// writes has the record's terms all the same, and a later Settle brings them to the other.
var ErrSideLost = errors.New("the side that was left does not answer")

// Log is a pipeline's part of the replicated log.
type Log interface {
	// Elect returns a new epoch above the given one, and the record as of then.
	Elect(ctx context.Context, above uint64) (uint64, cutover.Record, error)
	// Store fails if a later epoch has been elected.
	Store(ctx context.Context, epoch uint64, r cutover.Record) error
}

// Keeper carries out the actions of a cutover.Machine. It is for one goroutine at a time.
type Keeper struct {
	Fence    Fence
	Log      Log
	MaxPause time.Duration
	// At, unless it is nil, is called before each step.
	At func(cutover.Step)

	highest uint64 // of the epochs seen on posts
	// failures counts the calls of Settle that have failed in a row. Each gives the next
	// more time, so that a lost site is soon passed over and a slow one is still reached.
	failures int
}

// Settle makes the log and the posts agree. Where they do, it only reads.
func (k *Keeper) Settle(ctx context.Context, r cutover.Record) error {
	err := k.settle(ctx, r, min(urgent<<min(k.failures, 3), leisurely))
	if k.failures++; err == nil {
		k.failures = 0
	}
	return err
}

// Discover is for an empty log while a site is down, when no flow can start and learn
// of a switch from its lanes. If the sites that answer have ever been armed, it settles.
func (k *Keeper) Discover(ctx context.Context) error {
	posts, _, err := k.look(ctx, urgent)
	if err != nil && movedOn(posts, cutover.Record{}) {
		return k.Settle(ctx, cutover.Record{})
	}
	return err
}

// movedOn reports whether a post knows of more than the record does.
func movedOn(posts []cutover.Post, r cutover.Record) bool {
	return slices.ContainsFunc(posts, func(p cutover.Post) bool { return p.Number > r.Number })
}

func (k *Keeper) settle(ctx context.Context, r cutover.Record, patience time.Duration) error {
	lookFor := patience
	if r.Phase == cutover.Steady {
		lookFor = leisurely
	}
	posts, intact, err := k.look(ctx, lookFor)
	if err != nil && r.Finished && k.Fence.open(posts, r) {
		return fmt.Errorf("%w: %w", ErrSideLost, err)
	}
	sides := k.Fence.sides()
	if agreed, ok := cutover.Consensus(sides, posts); ok && intact && r.Phase == cutover.Steady && agreed.Number >= r.Number {
		if agreed == r {
			return nil
		}
		// The log is behind. A claim would disturb a cluster that is not.
		epoch, _, err := k.Log.Elect(ctx, 0)
		if err != nil {
			return err
		}
		return k.Log.Store(ctx, epoch, agreed)
	}
	if err != nil && r.Phase == cutover.Steady && !movedOn(posts, r) {
		return err // No switch was left undone, so there is nothing to reopen.
	}
	return k.explain(ctx, k.newRun(cutover.Goal{}, patience).finish(ctx))
}

func (k *Keeper) look(ctx context.Context, patience time.Duration) (posts []cutover.Post, intact bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	posts, fine := make([]cutover.Post, len(k.Fence)), make([]bool, len(k.Fence))
	err = k.Fence.visit(ctx, len(k.Fence), func(i int, s *Session) (err error) {
		posts[i], fine[i], err = s.Read(ctx)
		return err
	})
	for _, post := range posts {
		k.highest = max(k.highest, post.Epoch)
	}
	return posts, !slices.Contains(fine, false), err
}

// Arm says whether the tables are to have triggers. Every site must answer.
func (k *Keeper) Arm(ctx context.Context, armed bool) error {
	if _, _, err := k.look(ctx, leisurely); err != nil {
		return err
	}
	return k.explain(ctx, k.newRun(cutover.Goal{Amend: true, Armed: armed}, leisurely).finish(ctx))
}

// Finish ends the pipeline of that record. Only the side that takes writes must
// answer: while all its posts are open, those of the other cannot be.
func (k *Keeper) Finish(ctx context.Context, r cutover.Record) error {
	posts, _, err := k.look(ctx, leisurely)
	if err != nil && !k.Fence.open(posts, r) {
		return err
	}
	if err = k.newRun(cutover.Goal{Amend: true, Armed: r.Armed, Finished: true}, leisurely).finish(ctx); err == nil {
		return nil
	}
	r.Number, r.Finished = r.Number+1, true
	if posts, _, lost := k.look(ctx, urgent); lost != nil && k.Fence.open(posts, r) {
		return fmt.Errorf("%w: %w", ErrSideLost, lost)
	}
	return k.explain(ctx, err)
}

// Switch makes the switch of that number, calling drain while both sides are closed.
// After a failure it opens whichever side it must, if it can: the log tells which.
// The pause runs from the first close to the last open.
func (k *Keeper) Switch(ctx context.Context, number uint64, drain func(context.Context) error) (pause time.Duration, err error) {
	if _, _, err := k.look(ctx, leisurely); err != nil {
		return 0, err
	}
	first := k.newRun(cutover.Goal{Switch: number}, leisurely)
	first.drain = drain
	last := first
	if err = first.finish(ctx); err != nil && first.begun {
		last = k.newRun(cutover.Goal{}, urgent)
		_ = last.finish(ctx) // What it leaves undone stays in the log, for Settle to finish and report.
	}
	if opened := cmp.Or(last.opened, first.opened); !first.closed.IsZero() && !opened.IsZero() {
		pause = opened.Sub(first.closed)
	}
	return pause, k.explain(ctx, err)
}

// held says that a gate could not be locked in time.
type held struct {
	site Site
	step cutover.Step
}

func (h held) Error() string { return fmt.Sprintf("%s: step %q ran out of time", h.site.Where, h.step) }

// explain names who held a gate. It asks only once writes flow again.
func (k *Keeper) explain(ctx context.Context, err error) error {
	h, ok := errors.AsType[held](err)
	if !ok {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, urgent)
	defer cancel()
	s, unreachable := h.site.Connect(ctx)
	if unreachable != nil {
		return fmt.Errorf("%w; the server does not answer", err)
	}
	defer s.Close()
	return fmt.Errorf("%w, waiting for %s", err, s.Blockers(ctx, -time.Second, true))
}

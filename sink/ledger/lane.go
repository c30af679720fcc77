// Package ledger makes a sink.Lane of a store that has no transactions. The
// checkpoint, notes, doubts and dead letters are kept in a Book, which the cluster
// replicates. No row waits for the book: it is saved in the background, and holds
// only what the store has acknowledged.
package ledger

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/position"
	"syncer/sink"
)

// Writer is the store behind a lane.
type Writer interface {
	// Owner reads the highest claim that the store has recorded, or zero. It is called
	// every second, also during a Write, and fails if the store does not answer.
	Owner(ctx context.Context) (sink.Owner, error)
	// Claim records a new owner in the store.
	Claim(ctx context.Context, owner sink.Owner) error
	// Write returns once the store has acknowledged the batch's rows. It tells reject,
	// from one goroutine at a time, of each row that the store will never take, and
	// gives up with the error that reject returns, if any.
	Write(ctx context.Context, at Stamp, b *sink.Batch, reject func(Rejection) error) error
}

// Stamp orders the batches of a lane. Sequence counts from 1 in each epoch.
type Stamp struct{ Epoch, Sequence uint64 }

// Number is the stamp as one number, which fits an int64 for eight million epochs.
func (s Stamp) Number() uint64 {
	number, _ := position.Stamp(s.Epoch, s.Sequence)
	return uint64(number)
}

// Rejection is a row that a store will never take as it is.
type Rejection struct {
	Table       *change.Table
	Key         change.Row
	Reason, Fix string // phrases for people, which quote no value
}

// Books keeps one pipeline's Book.
type Books interface {
	// Book returns one that is no older than the last Post of this process.
	Book() Book
	// Post saves an entry with Book.Post, and returns the result.
	Post(ctx context.Context, e Entry) (Book, error)
}

// Config says what a lane is made of.
type Config struct {
	Pipeline string
	Writer   Writer
	Books    Books
	// DeadLetters has a rejected row recorded and passed over. Otherwise it fails the commit.
	DeadLetters bool
	Log         *slog.Logger
}

// Lane implements sink.Lane and sink.Deferred.
type Lane struct {
	cfg   Config
	stamp Stamp // of the last batch; used by Claim and Commit only

	hurry   chan struct{}
	closing chan struct{}
	saver   sync.WaitGroup
	saves   wake.Signal // raised after each change of saved or failure

	mu      sync.Mutex
	unsaved Entry // the commits after the last that was handed to the books
	// Invariant: saved ≤ committed. Saving ahead of the store would lose rows.
	committed, saved uint64
	doubts           doubts
	failure          error
}

// NewLane returns a lane that has yet to be claimed, once.
func NewLane(cfg Config) *Lane {
	return &Lane{cfg: cfg, hurry: make(chan struct{}, 1), closing: make(chan struct{})}
}

// Owner implements sink.Lane.
func (l *Lane) Owner(ctx context.Context) (sink.Owner, error) {
	owner, err := l.cfg.Writer.Owner(ctx)
	if book := l.cfg.Books.Book(); book.Epoch > owner.Epoch {
		owner = sink.Owner{Identity: book.Identity, Epoch: book.Epoch}
	}
	return owner, err
}

// Claim implements sink.Lane.
//
// Invariant: a claim is in the book before it is in the store. So a store with a later
// claim, or with none of this identity, is not the one that the book describes, and
// the lane starts anew.
func (l *Lane) Claim(ctx context.Context, owner sink.Owner) (sink.State, error) {
	stored, err := l.cfg.Writer.Owner(ctx)
	if err != nil {
		return sink.State{}, err
	}
	if stored.Epoch >= owner.Epoch {
		return sink.State{}, fault.Transient(ErrFenced)
	}
	known := l.cfg.Books.Book()
	forget := stored.Identity != known.Identity || stored.Epoch > known.Epoch
	if forget && (stored.Epoch > 0 || len(known.Checkpoint) > 0) {
		l.cfg.Log.Warn("the data directory and the target do not belong together; copying every table again",
			"target_epoch", stored.Epoch, "saved_epoch", known.Epoch)
	}
	book, err := l.cfg.Books.Post(ctx, Entry{Epoch: owner.Epoch, Claim: owner.Identity, Forget: forget})
	if err != nil {
		return sink.State{}, fault.Transient(fmt.Errorf("save the claim: %w", err))
	}
	if err := l.cfg.Writer.Claim(ctx, owner); err != nil {
		return sink.State{}, err
	}
	l.stamp = Stamp{Epoch: owner.Epoch}
	l.doubts.add(book.Doubts)
	l.saver.Go(func() { l.keepSaving(context.WithoutCancel(ctx), owner.Epoch) })
	return sink.State{Checkpoint: book.Checkpoint, Notes: book.Notes, LastDoubt: l.doubts.last()}, nil
}

// Commit implements sink.Lane, as sink.Deferred qualifies it.
func (l *Lane) Commit(ctx context.Context, b *sink.Batch) (sink.Receipt, error) {
	if _, err := l.progress(); err != nil {
		return sink.Receipt{}, err
	}
	l.stamp.Sequence++
	post := mailbox{lane: l}
	if len(b.Groups) > 0 || len(b.Records) > 0 {
		if err := l.cfg.Writer.Write(ctx, l.stamp, b, post.reject); err != nil {
			return sink.Receipt{}, err
		}
	}
	receipt := sink.Receipt{Number: l.stamp.Number()}
	for doubt := range b.Unsure() {
		receipt.Doubts = append(receipt.Doubts, doubt)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.doubts.settle(b.Settles)
	e := &l.unsaved
	e.Checkpoint, e.Settles = b.Checkpoint, max(e.Settles, b.Settles)
	e.Doubts = append(unsettled(e.Doubts, b.Settles), l.doubts.raise(receipt)...)
	e.Letters = withLetters(e.Letters, post.letters)
	if len(b.Notes) > 0 {
		e.Notes = overlay(e.Notes, b.Notes)
	}
	l.committed = l.stamp.Sequence
	return receipt, nil
}

// Doubts implements sink.Lane.
func (l *Lane) Doubts(_ context.Context, limit int) ([]sink.Doubt, uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest, through := l.doubts.oldest(limit)
	return oldest, through, nil
}

package ledger

import (
	"context"
	"fmt"
	"time"

	"syncer/internal/fault"
)

const (
	// saveEvery bounds how much of the stream a crash has written twice.
	saveEvery = 200 * time.Millisecond
	// saveWithin is how long one save may take, and closeWithin the last.
	saveWithin  = 10 * time.Second
	closeWithin = 500 * time.Millisecond
)

// keepSaving is the only writer of the book after the claim. It ends at the first
// failure, since an entry of unknown outcome can be neither repeated nor left out.
func (l *Lane) keepSaving(ctx context.Context, epoch uint64) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-l.closing:
			time.AfterFunc(closeWithin, cancel)
		case <-ctx.Done():
		}
	}()
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-l.hurry:
		case <-l.closing:
			last = true
		}
		if !l.save(ctx, epoch) {
			return
		}
	}
}

func (l *Lane) save(ctx context.Context, epoch uint64) (ok bool) {
	l.mu.Lock()
	e, through, idle := l.unsaved, l.committed, l.saved == l.committed
	l.unsaved = Entry{}
	l.mu.Unlock()
	if idle {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, saveWithin)
	defer cancel()
	e.Epoch = epoch
	_, err := l.cfg.Books.Post(ctx, e)

	defer l.saves.Raise()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.failure = fault.Transient(fmt.Errorf("save the checkpoint: %w", err))
		return false
	}
	l.saved = through
	return true
}

func (l *Lane) progress() (saved uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.saved, l.failure
}

// Sync implements sink.Deferred.
func (l *Lane) Sync(ctx context.Context) error {
	l.mu.Lock()
	needed := l.committed
	l.mu.Unlock()
	for {
		changed := l.saves.Next()
		if saved, err := l.progress(); saved >= needed || err != nil {
			return err
		}
		select {
		case l.hurry <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Close saves what is committed, if it can do so quickly, to spare the next owner
// writing it again.
func (l *Lane) Close() {
	close(l.closing)
	l.saver.Wait()
}

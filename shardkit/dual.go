package shardkit

import (
	"context"
	"errors"
	"fmt"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
	"syncer/reads"
)

// Dual writes in the background keep the order of each key, and are given up when a queue is full.
const dualWriters, dualBacklog = 4, 1024

// dualWrite is a committed transaction's statements, for the passive side.
type dualWrite struct {
	at         At
	side       cutover.Side
	statements []statement
}

func (k *Kit) writeAgain(ctx context.Context, w dualWrite) {
	switch {
	case !w.at.moves():
	case k.options.DualWriteInline:
		k.noteDualWrite(k.replay(ctx, w))
	default:
		select {
		case k.duals[w.at.subject%dualWriters] <- w:
		default:
			k.noteDualWrite(errors.New("too many are waiting"))
		}
	}
}

func (k *Kit) makeDualWrites(queue <-chan dualWrite) {
	for {
		select {
		case w := <-queue:
			k.noteDualWrite(k.replay(k.life, w))
		case <-k.life.Done():
			return
		}
	}
}

// noteDualWrite counts no failure where the pipeline was first, or a switch came between.
func (k *Kit) noteDualWrite(err error) {
	if err == nil || IsDuplicate(err) || isFenced(err) {
		return
	}
	if code := mysqlconn.Code(err); code != 0 {
		err = fmt.Errorf("MySQL error %d", code) // Its text may quote a value.
	}
	k.evidence.Add(reads.Report{FailedDualWrites: 1})
	k.warn("a dual write has failed, and is left to the pipeline", err)
}

func (k *Kit) replay(ctx context.Context, w dualWrite) error {
	if v := k.view.Load(); v.writer == w.side || v.finished {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	tx, err := k.sides[w.side].dualPools[w.at.shard(w.side).Database].BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // If that fails, the connection is closed, to the same effect.
	for _, s := range w.statements {
		text, err := w.at.expand(w.side, s.text)
		if err == nil {
			_, err = tx.ExecContext(ctx, text, s.args...)
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

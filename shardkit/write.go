package shardkit

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// Tx is a transaction on one shard of the side that takes writes. Every change must go
// through Exec as an INSERT, UPDATE, DELETE or REPLACE: a transaction in which those
// have affected no row is rolled back.
type Tx struct {
	Reader
	tx      *sql.Tx
	changed bool        // a row, so that the fence has admitted it and is held open
	done    []statement // for the dual write
}

type statement struct {
	text string
	args []any
}

// Exec runs a statement that changes rows.
func (t *Tx) Exec(ctx context.Context, text string, args ...any) (sql.Result, error) {
	expanded, err := t.prepare(text)
	if err != nil {
		return nil, err
	}
	result, err := t.tx.ExecContext(ctx, expanded, args...)
	if err != nil {
		return nil, t.note(err)
	}
	rows, err := result.RowsAffected()
	if t.changed = t.changed || rows > 0; rows > 0 && t.at.table.kit.pipeline.DualWrite {
		kept := slices.Clone(args)
		for i, arg := range kept {
			if b, ok := arg.([]byte); ok {
				kept[i] = bytes.Clone(b)
			}
		}
		t.done = append(t.done, statement{text, kept})
	}
	return result, err
}

// Write runs do in a transaction, and commits it unless do fails. If a fence refuses
// it, or it is a deadlock's victim, it is rolled back and do runs again, on whichever
// side takes writes then. So do must have no effect outside the transaction.
func Write(ctx context.Context, at At, do func(context.Context, *Tx) error) error {
	if at.err != nil {
		return at.err
	}
	k := at.table.kit
	for _, layout := range at.table.layouts {
		if layout.Broadcast() && len(layout.Shards()) > 1 {
			return fmt.Errorf("table %s is broadcast, and no transaction can change all its copies; feed it by a pipeline", at.table.name)
		}
	}
	return k.onWriter(ctx, func(v *view) error {
		tx, err := k.transact(ctx, v, at, do)
		switch {
		case tx == nil || tx.doomed != nil:
		case !tx.changed:
			// What do found, or found no row to change in, may have been the passive side.
			return cmp.Or(k.confirm(ctx, v, at), err)
		case err == nil && len(tx.done) > 0:
			k.writeAgain(ctx, dualWrite{at, v.writer.Other(), tx.done})
		}
		return err
	})
}

func (k *Kit) transact(ctx context.Context, v *view, at At, do func(context.Context, *Tx) error) (*Tx, error) {
	begun, err := at.place(v.writer).DB.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = begun.Rollback() }() // If that fails, the connection is closed, to the same effect.
	tx := &Tx{at: at, side: v.writer, on: begun, tx: begun}
	err = do(ctx, tx)
	if err = cmp.Or(tx.doomed, err, ctx.Err()); err != nil { // do may have swallowed what doomed it.
		return tx, err
	}
	if !tx.changed {
		return tx, nil // It may be run again, so it is never committed.
	}
	k.noteWritten(at)
	defer k.noteWritten(at)
	if err := begun.Commit(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	return tx, nil
}

func (k *Kit) noteWritten(at At) {
	k.recent.add(at.subject, k.pipeline.Reads.ExemptFor)
	k.recent.add(at.id, k.pipeline.Reads.ExemptFor)
}

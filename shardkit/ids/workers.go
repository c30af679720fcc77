package ids

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"syncer/internal/mysqlconn"
)

// leaseWithin bounds the taking of a lease or a segment.
const leaseWithin = 5 * time.Second

// lease is the right to make ids of one worker with the times from through through.
type lease struct{ worker, from, through int64 }

// workers is a series' rows in id_workers. Invariant: no id of a worker has a time
// above its row's reserved. A lease begins above that and moves it by compare-and-set,
// so uniqueness rests on no clock.
type workers struct {
	db *sql.DB
	SnowflakeOptions
}

const createWorkers = `CREATE TABLE IF NOT EXISTS id_workers (name VARBINARY(64) NOT NULL, worker INT NOT NULL, reserved BIGINT NOT NULL,
 worker_bits TINYINT NOT NULL, gene_bits TINYINT NOT NULL, PRIMARY KEY (name, worker)) ENGINE=InnoDB`

// creating runs a statement, and makes its table if that is missing, so that CREATE is needed only once.
func creating(ctx context.Context, db *sql.DB, create, statement string, args ...any) (sql.Result, error) {
	result, err := db.ExecContext(ctx, statement, args...)
	if !mysqlconn.Absent(err) {
		return result, err
	}
	if _, err := db.ExecContext(ctx, create); err != nil {
		return nil, err
	}
	return db.ExecContext(ctx, statement, args...)
}

func (w workers) add(ctx context.Context, worker int64) error {
	_, err := creating(ctx, w.db, createWorkers, "INSERT INTO id_workers VALUES (?, ?, 0, ?, ?) ON DUPLICATE KEY UPDATE worker = worker",
		w.Name, worker, w.WorkerBits, w.GeneBits)
	return err
}

// register refuses other widths than those of worker 0, under which ids could collide.
func (w workers) register(ctx context.Context) error {
	var workerBits, geneBits int
	err := w.add(ctx, 0)
	if err == nil {
		err = w.db.QueryRowContext(ctx, "SELECT worker_bits, gene_bits FROM id_workers WHERE name = ? AND worker = 0", w.Name).Scan(&workerBits, &geneBits)
	}
	switch {
	case err != nil:
		return fmt.Errorf("ids %s: %w", w.Name, err)
	case workerBits != w.WorkerBits || geneBits != w.GeneBits:
		return fmt.Errorf("ids %s have %d bits of worker and %d of gene, not %d and %d", w.Name, workerBits, geneBits, w.WorkerBits, w.GeneBits)
	}
	return nil
}

// move sets a worker's reserved time, if it is as expected. The two must differ.
func (w workers) move(ctx context.Context, worker, expected, reserved int64) (bool, error) {
	result, err := w.db.ExecContext(ctx, "UPDATE id_workers SET reserved = ? WHERE name = ? AND worker = ? AND reserved = ?", reserved, w.Name, worker, expected)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// extend returns a longer lease of the same worker or, if that is lost, a lease of another.
func (w workers) extend(ctx context.Context, held lease, now int64) (lease, error) {
	if now <= 0 {
		return lease{}, errors.New("the clock is before 2025")
	}
	through := now + w.Lease.Milliseconds()
	if held != (lease{}) {
		if kept, err := w.move(ctx, held.worker, held.through, through); kept || err != nil {
			return lease{held.worker, held.from, through}, err
		}
	}
	for {
		var worker, reserved, count int64
		err := w.db.QueryRowContext(ctx, "SELECT worker, reserved, COUNT(*) OVER () FROM id_workers WHERE name = ? ORDER BY reserved LIMIT 1",
			w.Name).Scan(&worker, &reserved, &count)
		var taken bool
		switch {
		case err != nil:
		case reserved < now-w.Lease.Milliseconds()/6:
			taken, err = w.move(ctx, worker, reserved, through)
		case count < 1<<w.WorkerBits:
			err = w.add(ctx, count)
		default:
			err = fmt.Errorf("all %d are in use or resting", count)
		}
		if taken || err != nil {
			return lease{worker, now, through}, err
		}
	}
}

package shardkit

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"reflect"
	"time"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
	"syncer/internal/wake"
	"syncer/reads"
)

// maxShadows bounds the comparisons under way. A read that finds no place is not compared.
const maxShadows = 32

// Query reads one shard. It may be called several times and, for a shadow read, after
// Read has returned, so it must touch nothing but what it returns. Results are
// compared as by reflect.DeepEqual, so it should give rows an order.
type Query[T any] func(context.Context, *Reader) (T, error)

// Read reads the side that the key's share of reads names. That may be the passive
// target, which is behind other processes' writes by the pipeline's lag. If the
// target fails or returns sql.ErrNoRows, the side that takes writes answers.
func Read[T any](ctx context.Context, at At, query Query[T]) (result T, err error) {
	if at.err != nil {
		return result, at.err
	}
	k := at.table.kit
	v := k.view.Load()
	if v.switching {
		return ReadLatest(ctx, at, query)
	}
	var compare, missed bool
	if k.targetServes(v, at) {
		compare = rand.Float64()*100 < v.reads.ShadowPercent
		if !compare && v.reads.Moves(at.subject, v.allowed[at.subject]) {
			moved := ask(ctx, at, cutover.To, query)
			if missed = moved.err != nil; !missed {
				k.evidence.Add(reads.Report{Level: v.reads.Level, Served: 1})
				return moved.value, nil
			}
		}
	}
	began := time.Now()
	result, err = query(ctx, at.reader(v.writer))
	if took := time.Since(began); compare && answered(err) || missed && err == nil {
		shadow(at, v.reads.Level, took, query)
	}
	if errors.Is(err, sql.ErrNoRows) && k.confirm(ctx, v, at) != nil {
		return ReadLatest(ctx, at, query)
	}
	return result, err
}

// ReadLatest sees every write that was committed before the call, by any process and
// across any switch. Until the pipeline is finished that takes one more query.
func ReadLatest[T any](ctx context.Context, at At, query Query[T]) (result T, err error) {
	if at.err != nil {
		return result, at.err
	}
	k := at.table.kit
	err = k.onWriter(ctx, func(v *view) error {
		var err error
		result, err = query(ctx, at.reader(v.writer))
		if moved := k.confirm(ctx, v, at); moved != nil {
			return moved
		}
		return err
	})
	return result, err
}

func answered(err error) bool { return err == nil || errors.Is(err, sql.ErrNoRows) }

type answer[T any] struct {
	value T
	err   error
	took  time.Duration
}

// ask makes a read that no caller may be kept waiting for.
func ask[T any](ctx context.Context, at At, s cutover.Side, query Query[T]) answer[T] {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	began := time.Now()
	value, err := query(ctx, at.reader(s))
	return answer[T]{value, err, time.Since(began)}
}

func (a answer[T]) equal(b answer[T]) bool {
	if a.err != nil || b.err != nil {
		return errors.Is(a.err, sql.ErrNoRows) && errors.Is(b.err, sql.ErrNoRows)
	}
	return reflect.DeepEqual(a.value, b.value)
}

// shadow compares both sides in the background. It reads the source again, since
// the first result is the caller's to change. Another process may just have written
// the key, so a difference counts only if it outlasts ExemptFor while the source stands still.
func shadow[T any](at At, level uint64, sourceTook time.Duration, query Query[T]) {
	k := at.table.kit
	select {
	case k.shadows <- struct{}{}:
	default:
		return
	}
	k.jobs.Go(func() {
		defer func() { <-k.shadows }()
		target := ask(k.life, at, cutover.To, query)
		source := ask(k.life, at, cutover.From, query)
		tally := reads.Tally{Compared: 1, Source: reads.Histogram{}, Target: reads.Histogram{}}
		tally.Source.Observe(sourceTook)
		tally.Target.Observe(target.took)
		if !source.equal(target) {
			wake.After(k.life, k.pipeline.Reads.ExemptFor)
			target = ask(k.life, at, cutover.To, query)
			if !source.equal(ask(k.life, at, cutover.From, query)) || !k.targetServes(k.view.Load(), at) {
				return
			}
			if !source.equal(target) {
				tally.Different = 1
				place := at.place(cutover.To)
				k.options.Log.Warn("a shadow read differs", "pipeline", k.pipeline.Name, "database", place.Database, "table", place.Table,
					"key", string(at.key.AppendText(nil)), "target_answered", answered(target.err), "mysql_error", mysqlconn.Code(target.err))
			}
		}
		k.evidence.Add(reads.Report{Level: level, Tally: tally})
	})
}

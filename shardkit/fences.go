package shardkit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"syncer/cutover"
	"syncer/internal/brake"
	"syncer/internal/mysqlconn"
	"syncer/internal/wake"
	"syncer/reads"
)

const (
	// answerWithin bounds all that a kit does on the side of a caller's own work.
	answerWithin = 2 * time.Second
	// The databases are looked at every lookEvery, and after lookSoon if a write is refused.
	lookEvery = time.Second
	lookSoon  = 10 * time.Millisecond
)

var sideNames = [2]string{cutover.From: "from", cutover.To: "to"}

// readPost asks a database where it stands, and learns from one that is open.
func (k *Kit) readPost(ctx context.Context, s cutover.Side, database int) (post cutover.Post, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	store := &k.sides[s]
	err = store.pools[database].QueryRowContext(ctx, "SELECT state, number, finished FROM _syncer.fences WHERE pipeline = ? AND side = ? AND db = ?",
		k.pipeline.Name, sideNames[s], store.MySQL[database].Endpoint.Database()).Scan(&post.State, &post.Number, &post.Finished)
	if err != nil && !errors.Is(err, sql.ErrNoRows) && !mysqlconn.Absent(err) {
		return post, fmt.Errorf("read _syncer.fences in store %s: %w", store.Name, err)
	}
	if post.State == cutover.Open && post.Number > k.view.Load().number {
		k.update(func(v *view) { v.learn(s, post.Number, post.Finished) })
	}
	return post, nil
}

// askFences finds the side that takes writes without the cluster. It returns nil if
// the view is then right, or names a side whose fence will refuse a write.
func (k *Kit) askFences(ctx context.Context) error {
	believed := k.view.Load().writer
	post, err := k.readPost(ctx, believed, 0)
	if post.State == cutover.Open {
		return nil
	}
	other, otherErr := k.readPost(ctx, believed.Other(), 0)
	switch {
	case other.State == cutover.Open:
		return nil
	case err == nil && post.State == cutover.Passive:
		return otherErr
	}
	return err
}

// confirm returns errMoved unless the view's writer has been the truth up to now. A
// fence tells that only to those who change a row. Where the fences cannot be read,
// the cluster's word has to do.
func (k *Kit) confirm(ctx context.Context, v *view, at At) error {
	if v.finished || !at.moves() {
		return nil
	}
	post, err := k.readPost(ctx, v.writer, at.shard(v.writer).Database)
	switch now := k.view.Load(); {
	case now.writer != v.writer:
	case err != nil && !now.switching,
		err == nil && post.State == cutover.Blank,
		post.State == cutover.Open && post.Number <= v.number,
		post.State == cutover.Closed && post.Number <= v.number+1:
		return nil
	}
	return errMoved
}

// askBrake keeps the last answer if there is none.
func (k *Kit) askBrake(ctx context.Context) {
	v := k.view.Load()
	if v.writer != cutover.From {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	pulled, err := brake.Pulled(ctx, k.sides[cutover.From].pools[0], k.pipeline.Name)
	if err != nil {
		k.warn("the brake cannot be read; grant SELECT on _syncer.*", err)
		return
	}
	k.update(func(v *view) { v.braked = pulled })
	if pulled && v.reads.Active() {
		k.evidence.Add(reads.Report{Braked: true})
	}
}

func (k *Kit) watchDatabases() {
	for !k.view.Load().finished {
		select {
		case <-k.doubt:
		case <-time.After(lookEvery):
		case <-k.life.Done():
			return
		}
		k.askBrake(k.life)
		if err := k.askFences(k.life); err != nil {
			k.warn("the fences cannot be read, so only the cluster tells of a switch", err)
		}
		wake.After(k.life, lookSoon)
	}
}

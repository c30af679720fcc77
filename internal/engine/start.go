package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"syncer/internal/engine/chain"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/place"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/loopguard"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
)

// start claims the lanes and decides where each stream and table goes on from.
// It returns the tables whose copy begins with this attempt.
func (f *Flow) start(ctx context.Context) ([]*table.Table, error) {
	stored, err := f.claim(ctx)
	if err != nil {
		return nil, err
	}
	begun, afresh, err := f.recallTables(ctx, stored)
	if err != nil {
		return nil, err
	}
	now, err := f.beginTables(ctx, begun)
	if err != nil {
		return nil, err
	}
	for i, l := range f.lanes.All {
		from := stored[i].Checkpoint
		if afresh {
			from = now
		}
		if f.chain != nil {
			from = f.rebase(from, now, begun)
		}
		l.Resume(from, stored[i].LastDoubt)
	}
	for _, t := range f.tables.All {
		if err := f.reindex(t); err != nil {
			return nil, err
		}
	}
	if err := f.postLookouts(ctx); err != nil {
		return nil, err
	}
	return begun, each(ctx, f.streams, func(ctx context.Context, _ int, s *stream.Stream) error { return f.resume(ctx, s) })
}

func (f *Flow) assemble() {
	if f.ends.Chain != nil {
		f.chain = chain.New(f.cfg.Pipeline, f.ends.Chain, chainOwner{f})
		f.ends.Sources = []source.Host{f.chain.Host()}
	}
	for _, host := range f.ends.Sources {
		f.streams = append(f.streams, &stream.Stream{Host: host})
	}
	f.lanes = lane.NewSet(&f.monitor, f.ends.Targets)
	f.tables = table.NewSet(table.Config{Pipeline: f.cfg.Pipeline, Monitor: &f.monitor, Streams: f.streams, Chain: f.chain, Lanes: f.lanes, Trials: f.ends.Tables})
	f.seq = sequence.New(f.cfg.Pipeline, &f.monitor, f.tables, f.lanes, sequence.Counters{Transactions: &f.cfg.Counters.Transactions, Changes: &f.cfg.Counters.Changes})
	f.broadcasts, f.known = place.Broadcasts{}, map[*table.Table][]atomic.Pointer[knownShape]{}
	for _, t := range f.tables.All {
		f.known[t] = make([]atomic.Pointer[knownShape], len(t.Origins))
		if t.CopiesOfRow() > 1 {
			f.broadcasts[t.Name] = t.CopiesOfRow()
		}
	}
}

// claim takes every lane from whoever had it.
func (f *Flow) claim(ctx context.Context) ([]sink.State, error) {
	owners := make([]sink.Owner, len(f.lanes.All))
	err := each(ctx, f.lanes.All, func(ctx context.Context, i int, l *lane.Lane) (err error) {
		if owners[i], err = l.Owner(ctx); err != nil {
			return err
		}
		return f.checkOwner(l, owners[i])
	})
	if err != nil {
		return nil, err
	}
	last := slices.MaxFunc(owners, func(a, b sink.Owner) int { return cmp.Compare(a.Epoch, b.Epoch) })
	if f.epoch, err = f.cfg.ClaimEpoch(ctx, last.Epoch); err != nil {
		return nil, err
	}
	f.identity = cmp.Or(f.identity, last.Identity, rand.Text())
	owner := sink.Owner{Identity: f.identity, Epoch: f.epoch, Turn: f.cfg.Turn}
	for _, s := range f.streams {
		s.Guard = loopguard.New(owner.Identity)
	}
	stored := make([]sink.State, len(f.lanes.All))
	return stored, each(ctx, f.lanes.All, func(ctx context.Context, i int, l *lane.Lane) (err error) {
		stored[i], err = l.Claim(ctx, owner)
		return err
	})
}

// visibleWithin is how long a transaction that a stream has read may take to
// appear among those its server has executed.
const visibleWithin = 3 * time.Second

// resume sets a stream to what all lanes have, once its server is known to hold
// all that any of them has.
func (f *Flow) resume(ctx context.Context, s *stream.Stream) error {
	where := fmt.Sprintf("store %s, source %s", f.cfg.Pipeline.From.Name, s.Name)
	recopy := fmt.Sprintf("`syncer recopy %s`", f.cfg.Pipeline.Name)
	var seen, ahead position.Set
	for i, l := range f.lanes.All {
		progress, ok := l.Resumed()[s.ID()]
		if !ok {
			return fault.Problem{Where: where, What: "its databases are no longer grouped on servers as the checkpoint has them",
				Fix: "put the earlier addresses back, or copy again with " + recopy}
		}
		if i == 0 {
			seen = progress.Done
		}
		seen, ahead = seen.Intersect(progress.Done), ahead.Union(progress.Begun())
	}
	if s.Resume(seen, ahead); f.chain != nil {
		return nil // Topics are held against the position as they are read.
	}

	reader, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	if ok, err := reader.Await(ctx, ahead, visibleWithin); ok || err != nil {
		return err
	}
	var executed position.Set
	if executed, err = reader.Executed(ctx); err != nil {
		return err
	}
	return fault.Problem{Where: where,
		What: fmt.Sprintf("the server lacks transactions that are already applied to the target: %s", ahead.Minus(executed)),
		Fix: fmt.Sprintf("bring them to this server or name one that has them, then `syncer resume %s`; or accept their loss with %s",
			f.cfg.Pipeline.Name, recopy)}
}

// each calls do for all items at once, and returns the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, int, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, item := range items {
		group.Go(func() error { return do(ctx, i, item) })
	}
	return group.Wait()
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/change"
	"syncer/internal/engine/view"
	"syncer/sink"
	"syncer/verify"
)

// Basis names the direction of the flow and the copy of each table, once it has
// started. What was verified under one basis says nothing under another.
func (f *Flow) Basis(ctx context.Context) (basis string, err error) {
	ctx, release := f.whileRunning(ctx)
	defer release()
	err = f.when(ctx, func() bool { return f.started }, func() {
		copies := make([]string, len(f.tables.All))
		for i, t := range f.tables.All {
			copies[i] = fmt.Sprintf("%s@%d", t.Name, t.Note.Begun)
		}
		basis = fmt.Sprintf("%s to %s: %s", f.cfg.Pipeline.From.Name, f.cfg.Pipeline.To.Name, strings.Join(copies, ","))
	})
	return basis, err
}

// Verifiable returns both ends of the flow's tables, for passes whose context ends with the flow.
func (f *Flow) Verifiable() verify.Pipeline { return verifiable{f} }

type verifiable struct{ flow *Flow }

func (v verifiable) Tables(ctx context.Context) ([]verify.Table, error) {
	f := v.flow
	if err := f.Wait(ctx); err != nil {
		return nil, err
	}
	tables := make([]verify.Table, len(f.tables.All))
	for i, t := range f.tables.All {
		tables[i] = verify.Table{Name: t.Name, Origins: len(t.Origins), Broadcast: t.Target.Layout.Broadcast(), Mirrored: t.Lane(0).Mirror != nil}
		for shard := range t.Shards {
			tables[i].Shards = append(tables[i].Shards, t.Lane(shard).Name+"/"+t.Shards[shard].Table)
		}
	}
	for _, s := range f.streams {
		sizes, err := sizesOn(ctx, s, f.tables.All)
		if err != nil {
			return nil, err
		}
		for i, t := range f.tables.All {
			tables[i].Estimate += sizes[t]
		}
	}
	return tables, nil
}

func (v verifiable) Open(name string) verify.Sides {
	return &sides{flow: v.flow, table: v.flow.tables.Named(name), trials: view.NewPortion()}
}

// noteChanges remembers the keys of a committed batch. It runs outside the monitor,
// after folding, and not for the copy, whose rows a full pass covers.
func (f *Flow) noteChanges(batch *sink.Batch) {
	now := time.Now()
	for records := batch.Records; len(records) > 0; {
		to := records[0].Destination
		n := slices.IndexFunc(records, func(r sink.Record) bool { return r.Destination != to })
		if n < 0 {
			n = len(records)
		}
		f.cfg.Changes.Note(now, to.Table.Name, to.Shard, func(yield func(change.Row) bool) {
			for i := 0; i < n && yield(records[i].Key); i++ {
			}
		})
		records = records[n:]
	}
	for _, g := range batch.Groups {
		f.cfg.Changes.Note(now, g.Table.Name, g.Shard, func(yield func(change.Row) bool) {
			for _, write := range g.Sorted() {
				if !yield(write.Key) {
					return
				}
			}
		})
	}
}

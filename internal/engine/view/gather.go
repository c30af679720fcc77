package view

import (
	"bytes"
	"context"

	"syncer/change"
	"syncer/source"
	"syncer/verify"
)

// trialBytes bounds the rows that one gathering reads. It aims well below that, but rows
// may be far larger than those of the last.
const trialBytes = 12 << 20

// NewPortion returns how many suspects to give Gather at a time.
func NewPortion() *source.Portion {
	return &source.Portion{Rows: 64, Most: source.LookupAtOnce, Bytes: trialBytes * 3 / 8}
}

// Gather gives a trial the suspects' rows on both sides, and returns their size. It
// fails with source.ErrTooLarge if fewer suspects are to be tried.
func (v *View) Gather(ctx context.Context, suspects []verify.Suspect, trial *verify.Trial) (bytes int, err error) {
	trial.Shape = v.shape
	g := gathering{View: v, alone: len(suspects) == 1}
	err = g.evidence(ctx, suspects, trial)
	return g.bytes, err
}

// gathering looks keys up in the parts of a view. It fails with source.ErrTooLarge once
// their rows pass trialBytes.
type gathering struct {
	*View
	alone bool // there is one key, whose rows are read whatever their size
	bytes int
}

// evidence reads the suspects' keys in every source shard, and each in its own target shard.
func (g *gathering) evidence(ctx context.Context, suspects []verify.Suspect, trial *verify.Trial) error {
	var all []change.Row
	byShard, listed := map[int][]change.Row{}, map[string]bool{}
	for _, s := range suspects {
		if byShard[s.Shard] = append(byShard[s.Shard], s.Key); !listed[string(s.Key)] {
			all, listed[string(s.Key)] = append(all, s.Key), true
		}
	}
	if g.mirror != nil {
		return g.mirrored(ctx, all, trial)
	}
	if err := g.fromOrigins(ctx, all, trial.Expect); err != nil {
		return err
	}
	for shard, keys := range byShard {
		if err := g.lookUp(ctx, len(g.origins)+shard, keys, trial.Find); err != nil {
			return err
		}
	}
	return nil
}

// mirrored is evidence for a target that is read through its mirror. That takes no limit,
// so only the size of the origin's rows keeps it within bounds.
func (g *gathering) mirrored(ctx context.Context, keys []change.Row, trial *verify.Trial) error {
	wanted := map[string]change.Row{}
	err := g.fromOrigins(ctx, keys, func(shard int, key, row change.Row) {
		trial.Expect(shard, key, row)
		wanted[string(key)] = bytes.Clone(row)
	})
	if err != nil {
		return err
	}
	like := make([]change.Row, len(keys))
	for i, key := range keys {
		like[i] = wanted[string(key)]
	}
	held, err := g.Held(ctx, keys, like)
	for i := 0; err == nil && i < len(held); i++ {
		trial.Find(0, keys[i], held[i])
	}
	g.bytes += change.Size(held)
	return err
}

func (g *gathering) fromOrigins(ctx context.Context, keys []change.Row, each func(shard int, key, row change.Row)) error {
	for index := range g.origins {
		if err := g.lookUp(ctx, index, keys, each); err != nil {
			return err
		}
	}
	return nil
}

func (g *gathering) lookUp(ctx context.Context, index int, keys []change.Row, each func(shard int, key, row change.Row)) error {
	p, err := g.open(ctx, index)
	if err != nil {
		return err
	}
	rows, err := p.Lookup(ctx, p.place, p.shape, keys, max(trialBytes-g.bytes, 1))
	if g.bytes += change.Size(rows); g.bytes > trialBytes && !g.alone {
		return source.ErrTooLarge
	}
	for i := 0; err == nil && i < len(rows); i++ {
		err = g.pass(&p, p.shape.AppendKey(nil, rows[i]), rows[i], each)
	}
	return err
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncer/internal/config"
	"syncer/internal/engine/lane"
	"syncer/internal/fault"
	"syncer/position"
	"syncer/sink"
)

// ErrTurned says that a lane has been claimed or retired under a later turn than
// Config.Turn, so that the flow may be the wrong way round.
var ErrTurned = fault.Transient(errors.New("the target knows of a later switch than this attempt does"))

// checkOwner refuses a lane that the flow must leave alone.
func (f *Flow) checkOwner(l *lane.Lane, owner sink.Owner) error {
	if owner.Turn > f.cfg.Turn {
		return ErrTurned
	}
	// Taking the lane would only make the other cluster take it back.
	if owner.Connection != 0 && f.cfg.Issued != nil && !f.cfg.Issued(owner.Epoch) {
		return fault.Transient(fault.Problem{Where: fmt.Sprintf("store %s, database %s", f.cfg.Pipeline.To.Name, l.Name),
			What: fmt.Sprintf("another syncer cluster is running this pipeline, on connection %d", owner.Connection),
			Fix:  fmt.Sprintf("stop one of the two; if the other's machine is gone, run KILL %d on that server", owner.Connection)})
	}
	return nil
}

// Turn is a flow's opposite, with its lanes claimed and all but its position known.
type Turn struct {
	flow, back *Flow
	revisions  int // of the flow's definitions, when those of back were read
}

// Prepare does all for turning the flow round that can be done while its source
// takes writes. The flow must be streaming, and watch its target.
func (f *Flow) Prepare(ctx context.Context, back *config.Pipeline, connect Connector, turn uint64) (_ *Turn, err error) {
	if err := f.Wait(ctx); err != nil {
		return nil, err
	}
	if err := f.learnShapes(ctx); err != nil {
		return nil, err
	}
	cfg := f.cfg
	cfg.Pipeline, cfg.Turn, cfg.Fed = back, turn, false
	t := &Turn{flow: f, back: New(cfg)}
	f.do(func() { t.revisions = f.tables.Revisions() })
	g := t.back
	if g.ends, err = connect(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	// Under one identity, neither direction ever carries what the other wrote.
	g.identity = f.identity
	g.assemble()
	stored, err := g.claim(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := g.beginTables(ctx, g.tables.All); err != nil {
		return nil, err
	}
	for _, begun := range g.tables.All {
		for _, c := range begun.Cursors() {
			c.Done = true
			begun.SaveCursor(c)
		}
	}
	for i, l := range g.lanes.All {
		l.Batch().Settles = stored[i].LastDoubt
	}
	// What has piled up meanwhile is carried now, not in the pause.
	return t, f.Wait(ctx)
}

// Complete is called once neither side can be written. It drains the flow, and
// stores in the opposite lanes that their tables are copied as of now.
func (t *Turn) Complete(ctx context.Context) error {
	f, g := t.flow, t.back
	for drained := false; !drained; {
		if err := f.Wait(ctx); err != nil {
			return err
		}
		var altered bool
		f.do(func() {
			altered, drained = f.tables.Revisions() != t.revisions, !slices.ContainsFunc(f.lanes.All, busy)
			t.notePositions()
		})
		if altered {
			return errors.New("a table was altered while the switch was under way")
		}
	}
	return each(ctx, g.lanes.All, func(ctx context.Context, _ int, l *lane.Lane) error {
		_, err := l.Commit(ctx, l.Batch())
		return err
	})
}

// busy reports whether the lane has a change or a repair still to write.
func busy(l *lane.Lane) bool { return l.Writing() || l.InDoubt() }

// notePositions has the opposite flow read on from where this one has watched to,
// and watch from where this one has read to, so that no transaction escapes both.
func (t *Turn) notePositions() {
	for _, s := range t.flow.streams {
		for _, database := range s.Databases {
			checkpoint := position.Checkpoint{lookoutID: {Done: s.Progress().Done}}
			for _, o := range t.flow.lookouts {
				checkpoint[o.ID()] = position.Progress{Done: o.Progress().Done}
			}
			t.back.lanes.All[database].Batch().Checkpoint = checkpoint
		}
	}
}

// Close releases the opposite lanes.
func (t *Turn) Close() { t.back.ends.Close() }

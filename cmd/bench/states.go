package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// saveStates keeps the empty target and the source with the loaded orders. A state
// is a whole data directory, so a run that starts from one inherits nothing from another.
func (r *rig) saveStates(ctx context.Context) error {
	if err := r.target.Save(ctx, r.emptyTarget()); err != nil {
		return err
	}
	return r.buildSource(ctx, r.loadedSource(), func() error {
		log.Printf("loading %d orders", r.rows)
		return r.book.Load(ctx)
	})
}

func (r *rig) emptyTarget() string { return r.path("empty") }

func (r *rig) loadedSource() string { return r.cachePath("loaded") }

// cachePath keeps together the states that descend from one loaded source, and so share its UUID.
func (r *rig) cachePath(name string) string {
	return filepath.Join(r.cache, fmt.Sprintf("mysql-%s-rows-%d", r.source.Version(), r.rows), name)
}

// buildSource saves the source as state after fill has run, unless that state exists.
func (r *rig) buildSource(ctx context.Context, state string, fill func() error) error {
	if _, err := os.Stat(state); err == nil {
		return nil
	}
	err := fill()
	if r.sourceState = ""; err != nil {
		return err
	}
	partial := state + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := r.source.Save(ctx, partial); err != nil {
		return err
	}
	r.sourceState = state
	return os.Rename(partial, state)
}

// useSource leaves the source with the loaded orders and a backlog of that many transactions.
func (r *rig) useSource(ctx context.Context, w race, backlog int64) error {
	if backlog == 0 {
		return r.restoreSource(ctx, r.loadedSource())
	}
	state := r.cachePath(fmt.Sprintf("%s-%d", w.name, backlog))
	err := r.buildSource(ctx, state, func() error {
		if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
			return err
		}
		log.Printf("%s: writing a backlog of %d transactions", w.name, backlog)
		return r.book.Backlog(ctx, backlog, w.spread)
	})
	if err != nil {
		return err
	}
	return r.restoreSource(ctx, state)
}

func (r *rig) restoreSource(ctx context.Context, state string) error {
	if r.sourceState == state {
		return nil
	}
	r.sourceState = ""
	if err := r.source.Restore(ctx, state); err != nil {
		return err
	}
	r.sourceState = state
	return nil
}

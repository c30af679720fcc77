package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	"syncer/election"
	"syncer/internal/wake"
)

// Pause returns once the pipeline has ceased to send. A commit that is already sent may still land.
func (n *Node) Pause(ctx context.Context, who, name string) (Status, error) {
	return n.order(ctx, newAction(who, "pause", name, ""), &election.Pause{Pipeline: name})
}

// Resume lets a paused pipeline go on, or has a stopped one try again.
func (n *Node) Resume(ctx context.Context, who, name string) (Status, error) {
	return n.order(ctx, newAction(who, "resume", name, ""), &election.Resume{Pipeline: name})
}

// Recopy has one table copied again, or all of them if table is empty.
func (n *Node) Recopy(ctx context.Context, who, name, table string) (Status, error) {
	r, err := n.runner(name)
	if err != nil {
		return Status{}, err
	}
	tables := r.pipeline.TableNames()
	if table != "" {
		if err := r.pipeline.CheckTable(table); err != nil {
			return Status{}, NotFound(err.Error())
		}
		tables = []string{table}
	}
	return n.order(ctx, newAction(who, "recopy", name, table), &election.Recopy{Pipeline: name, Tables: tables, Token: rand.Text()})
}

// Decide applies or skips the held statement. If statement is not empty, it
// must be that statement's ID.
func (n *Node) Decide(ctx context.Context, who, name, statement string, apply bool) (Status, error) {
	if stop := n.Cluster.State().Pipelines[name].Stop; stop != nil && statement == "" {
		statement = stop.Statement
	}
	detail := "skip " + statement
	if apply {
		detail = "apply " + statement
	}
	return n.order(ctx, newAction(who, "ddl", name, detail),
		&election.Decide{Pipeline: name, Decision: election.Decision{ID: statement, Apply: apply}})
}

// SetCopyRate limits the copy; 0 lifts the limit and nil returns to the file's.
func (n *Node) SetCopyRate(ctx context.Context, who, name string, rowsPerSecond *int) (Status, error) {
	detail := "default"
	if rowsPerSecond != nil {
		detail = strconv.Itoa(*rowsPerSecond)
	}
	return n.order(ctx, newAction(who, "rate", name, detail), &election.SetCopyRate{Pipeline: name, RowsPerSecond: rowsPerSecond})
}

// order commits a command and waits until the pipeline's runner obeys it.
func (n *Node) order(ctx context.Context, action election.Action, command election.Command) (Status, error) {
	return n.inTerm(ctx, action.Object, func(ctx context.Context, r *runner) error {
		if err := r.refuseFinished(); err != nil {
			return err
		}
		state, err := n.enact(ctx, action, command)
		if err != nil {
			return err
		}
		for {
			changed := r.changes.Next()
			if r.look().revision >= state.Pipelines[action.Object].Revision {
				return nil
			}
			if !wake.On(ctx, changed) {
				return fmt.Errorf("the order is recorded, but has not taken effect yet: %w", context.Cause(ctx))
			}
		}
	})
}

package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"time"

	"syncer/election"
	"syncer/internal/suggest"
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
	tables := tableNames(r.pipeline)
	if table != "" {
		if !slices.Contains(tables, table) {
			return Status{}, NotFound(fmt.Sprintf("pipeline %s has no table %q; %s", name, table, suggest.Fix(table, tables)))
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
	r, err := n.runner(action.Object)
	if err == nil {
		err = r.refuseFinished()
	}
	if err != nil {
		return Status{}, err
	}
	ctx, cancel, err := n.withinTerm(ctx)
	if err != nil {
		return Status{}, err
	}
	defer cancel()
	state, err := n.Cluster.Order(ctx, action, command)
	if err != nil {
		return Status{}, err
	}
	n.logAction(action)
	for {
		changed := r.changes.Next()
		if r.look().revision >= state.Pipelines[action.Object].Revision {
			return r.status(), nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Status{}, fmt.Errorf("the order is recorded, but has not taken effect yet: %w", context.Cause(ctx))
		}
	}
}

// withinTerm returns a context that also ends with the present term, and then
// has election.ErrUnavailable as its cause.
func (n *Node) withinTerm(ctx context.Context) (context.Context, context.CancelFunc, error) {
	term := n.currentTerm()
	if term == nil {
		return nil, nil, election.ErrUnavailable
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unbind := context.AfterFunc(term, func() { cancel(election.ErrUnavailable) })
	return ctx, func() { unbind(); cancel(nil) }, nil
}

func newAction(who, verb, object, detail string) election.Action {
	return election.Action{At: time.Now().UTC(), Who: who, Verb: verb, Object: object, Detail: detail}
}

func (n *Node) logAction(a election.Action) {
	n.Log.Info("action", "who", a.Who, "verb", a.Verb, "object", a.Object, "detail", a.Detail)
}

// Audit returns the latest actions, oldest first.
func (n *Node) Audit() []election.Action {
	return append([]election.Action{}, n.Cluster.State().Audit...)
}

package node

import (
	"context"
	"time"

	"syncer/cutover"
	"syncer/election"
)

// Audit returns the latest actions, oldest first.
func (n *Node) Audit() []election.Action {
	return append([]election.Action{}, n.Cluster.State().Audit...)
}

func newAction(who, verb, object, detail string) election.Action {
	return election.Action{At: time.Now().UTC(), Who: who, Verb: verb, Object: object, Detail: detail}
}

func (n *Node) logAction(a election.Action) {
	n.Log.Info("action", "who", a.Who, "verb", a.Verb, "object", a.Object, "detail", a.Detail)
}

// enact commits a command together with the record of who asked for it, and returns the state just after.
func (n *Node) enact(ctx context.Context, action election.Action, command election.Command) (*election.State, error) {
	state, err := n.Cluster.Order(ctx, action, command)
	if err == nil {
		n.logAction(action)
	}
	return state, err
}

// audit records an action whose effect is no command.
func (r *runner) audit(ctx context.Context, who, verb, detail string) error {
	_, err := r.node.enact(ctx, newAction(who, verb, r.pipeline.Name, detail), &election.Note{})
	return err
}

// describeSkips ends an action's detail with the gates that were overruled.
func describeSkips(gates []cutover.Gate) (text string) {
	for _, gate := range gates {
		if gate.Verdict == cutover.Skipped {
			text += ", skipping " + string(gate.Name)
		}
	}
	return text
}

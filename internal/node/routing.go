package node

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"syncer/internal/wake"
	"syncer/reads"
)

// leaderPoll bounds how late a long poll notices that the leader has gone or come.
const leaderPoll = time.Second

// Routing returns as soon as the routing's tag is not the given one, and otherwise when ctx ends.
func (n *Node) Routing(ctx context.Context, name, unless string) (reads.Routing, error) {
	r, err := n.runner(name)
	if err != nil {
		return reads.Routing{}, err
	}
	for {
		changed := n.Cluster.Changed()
		if routing := r.routing(); routing.Tag != unless || !wake.AfterOr(ctx, leaderPoll, changed) {
			return routing, nil
		}
	}
}

func (r *runner) routing() reads.Routing {
	record := r.record()
	c := record.Cutover
	routing := reads.Routing{WritesTo: r.store(c.Writer), Switch: c.Turned, Switching: c.Switching(), Finished: c.Finished,
		Led: r.node.clusterProblem() == nil, Setting: record.Reads.Setting, Level: record.Reads.Level, Withheld: record.Reads.Withheld}
	text, _ := json.Marshal(routing) // The log holds its fields as JSON.
	routing.Tag = strconv.FormatUint(xxhash.Sum64(text), 16)
	return routing
}

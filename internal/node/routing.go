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

// Writer is the store that takes a pipeline's writes, as applications are told it.
type Writer struct {
	Notice
	Switching bool `json:"switching"` // both sides may be closed just now
}

// Writer returns as soon as the switch is above after, and otherwise when ctx ends.
// Any member can answer: one that is behind only sends a writer to a closed fence.
func (n *Node) Writer(ctx context.Context, name string, after int64) (Writer, error) {
	r, err := n.runner(name)
	if err != nil {
		return Writer{}, err
	}
	n.until(ctx, func() bool { return int64(r.record().Cutover.Turned) > after })
	c := r.record().Cutover
	return Writer{r.notice(c), c.Switching()}, nil
}

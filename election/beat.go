package election

import (
	"context"
	"time"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// Waking up is most of an idle leader's work, and Raft's own timers wake it at random
// for each follower. So those are slow, and the leader acts on a beat that the standing
// polls share. Two beats fall within the silence.
const beat = 125 * time.Millisecond

// paceHeartbeats follows each change of role. To a leader its timeouts mean that it sends
// a heartbeat when it has sent none for a tenth to a fifth of one. That is later than the
// next beat, and still within the silence when a slow disk holds up keepBeat.
func (c *Cluster) paceHeartbeats(r *raft.Raft, leading bool) {
	if leading {
		c.setTimeouts(r, 4*silence)
	} else {
		c.setTimeouts(r, silence)
	}
}

// keepBeat sends all followers their heartbeats at once. They learn that an entry is committed
// only from the next, so it also follows a change with an empty entry if a beat brings no other.
func (c *Cluster) keepBeat(term context.Context, r *raft.Raft) {
	previous := c.State()
	for told := previous; wake.After(term, wake.NextBeat(beat)); {
		r.VerifyLeader() // Neither outcome matters: the end of the term tells of a failure.
		state := c.State()
		if state == previous && state != told {
			r.Barrier(beat)
			told = state
		}
		previous = state
	}
}

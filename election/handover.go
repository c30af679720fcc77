package election

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// Successor returns wanted if it may take over now, or any other member that
// may if wanted is empty.
func (c *Cluster) Successor(ctx context.Context, wanted string) (string, error) {
	r, err := c.asLeader()
	if err != nil {
		return "", err
	}
	members := servers(r)
	if _, ok := addressesOf(members)[wanted]; !ok && wanted != "" {
		return "", refusef("%s is not a member", wanted)
	}
	files, electors, inForce := c.votersFiles(ctx, r), len(voters(members)), c.State().File
	if wanted != "" {
		if _, answers := files[wanted]; !answers {
			return "", refusef("%s is unreachable or has no vote", wanted)
		} else if !mayLead(files[wanted], inForce, files, electors) {
			return "", otherFile(wanted)
		}
		return wanted, nil
	}
	// The majority's file goes before the one in force, which completes a rolling change.
	for _, inForce := range []string{"", inForce} {
		for _, id := range slices.Sorted(maps.Keys(files)) {
			if id != c.config.ID && mayLead(files[id], inForce, files, electors) {
				return id, nil
			}
		}
	}
	return "", Refusal("no other voter is reachable and has the cluster's pipeline file")
}

// Handover passes the lead to a member that Successor has named, and returns
// when it has been elected.
func (c *Cluster) Handover(ctx context.Context, to string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*rpcTimeout)
	defer cancel()
	r := c.raft.Load()
	for {
		changed := c.Changed()
		switch leader := c.Leader().ID; leader {
		case to:
			return nil
		case "": // The election is under way.
		case c.config.ID:
			address := raft.ServerAddress(addressesOf(servers(r))[to])
			if err := await(ctx, r.LeadershipTransferToServer(raft.ServerID(to), address)); err != nil {
				c.config.Log.Debug("hand over", "to", to, "error", err)
			}
		default:
			return fmt.Errorf("%s was elected instead of %s", leader, to)
		}
		if !wake.AfterOr(ctx, brisk, changed) {
			return fmt.Errorf("%s has not taken over: %w", to, ctx.Err())
		}
	}
}

func (c *Cluster) handToAny(ctx context.Context) error {
	to, err := c.Successor(ctx, "")
	if err != nil {
		return err
	}
	c.config.Log.Info("handing over", "to", to)
	return c.Handover(ctx, to)
}

// resign hands over before a shutdown. The member stays until its successor is
// elected, which may take its vote.
func (c *Cluster) resign(ctx context.Context, r *raft.Raft) {
	if r.State() == raft.Leader && len(voters(servers(r))) > 1 {
		if err := c.handToAny(ctx); err != nil {
			c.config.Log.Warn("stopping without a planned successor", "error", err)
		}
	}
}

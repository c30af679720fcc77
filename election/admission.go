package election

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// admission is how a member came in.
type admission struct {
	founders  []string // the peers that a founder waits for before it starts work
	catchUpTo uint64   // for a joining member, the index from which it may campaign
}

// awaitAdmission holds Raft back until judge finds it safe to start.
func (c *Cluster) awaitAdmission(ctx context.Context) (admission, error) {
	self := candidate{id: c.config.ID, address: c.address(), peers: c.config.Peers, identity: c.storage.whoAmI()}
	var err error
	if self.last, self.servers, err = c.storage.history(); err != nil {
		return admission{}, fmt.Errorf("data directory %s: %w", c.config.Dir, err)
	}
	if err := self.checkDirectory(); err != nil {
		return admission{}, fmt.Errorf("data directory %s: %w", c.config.Dir, err)
	}
	addresses := addressesOf(self.servers)
	if self.isLone() {
		clear(addresses) // It may be there under its former ID.
	}
	maps.Copy(addresses, c.config.Peers)

	for began := time.Now(); ; {
		heard, silent := c.callRoll(ctx, addresses)
		if ctx.Err() != nil {
			return admission{}, nil
		}
		v := self.judge(heard)
		switch v.step {
		case refuse:
			return admission{}, fmt.Errorf("data directory %s: %s", c.config.Dir, v.reason)
		case found:
			c.setObstacle("")
			return admission{founders: slices.Collect(maps.Keys(heard))}, c.storage.found(self.id, self.address)
		case resume:
			c.setObstacle("")
			return admission{}, c.settle(self)
		case join:
			entry, err := c.join(ctx, v.leader)
			if err == nil {
				c.setObstacle("")
				return entry, nil
			}
			v.reason = fmt.Sprintf("asking %s to join: %v", v.leader.Node, err)
		case wait:
			for _, id := range slices.Sorted(maps.Keys(silent)) {
				v.reason += fmt.Sprintf("; no answer from %s at %s (%s)", id, addresses[id], lastClause(silent[id]))
			}
		}
		pause := brisk
		if time.Since(began) > time.Second {
			c.setObstacle(v.reason)
			pause = 4 * brisk
		}
		if !wake.After(ctx, pause) {
			return admission{}, nil
		}
	}
}

// lastClause drops the port numbers with which a network error differs each time.
func lastClause(err error) string {
	clauses := strings.Split(err.Error(), ": ")
	return clauses[len(clauses)-1]
}

// settle lets a lone member take another ID or address, which is how a single
// node becomes the first of three.
func (c *Cluster) settle(self candidate) error {
	if !self.isLone() {
		return nil
	}
	if !self.isListed() {
		if err := c.storage.isolate(self.id, self.address); err != nil {
			return err
		}
	}
	return c.storage.amend(func(i *identity) { i.Node = self.id })
}

type joinRequest struct {
	ID      string `json:"id"`
	Address string `json:"address"`
}

type joinReply struct {
	Cluster string `json:"cluster"`
	Index   uint64 `json:"index"` // a committed entry as of which the member has no vote
}

func (c *Cluster) join(ctx context.Context, leader greeting) (admission, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*rpcTimeout)
	defer cancel()
	reply, err := ask[joinReply](ctx, c.network.client, leader.Address, joinPath, joinRequest{c.config.ID, c.address()})
	if err != nil {
		return admission{}, err
	}
	c.config.Log.Info("joining without a vote until caught up", "leader", leader.Node)
	err = c.storage.amend(func(i *identity) { *i = identity{Node: c.config.ID, Cluster: reply.Cluster, Joining: true} })
	return admission{catchUpTo: reply.Index}, err
}

// letIn is the leader's side of join. The caller may have forgotten votes and
// entries that it promised to keep, so it loses its vote, by a majority of the
// others, before it accepts any message.
func (c *Cluster) letIn(ctx context.Context, request joinRequest) (joinReply, error) {
	c.membership.Lock()
	defer c.membership.Unlock()
	r, err := c.asLeader()
	if err != nil {
		return joinReply{}, err
	}
	if err := await(ctx, r.Barrier(rpcTimeout)); err != nil {
		return joinReply{}, err
	}
	_, member := addressesOf(servers(r))[request.ID]
	_, expected := c.config.Peers[request.ID]
	if request.ID == c.config.ID || !member && (!expected || slices.Contains(c.State().Removed, request.ID)) {
		return joinReply{}, refusef("%s is not a member; run: syncer cluster add %s=%s", request.ID, request.ID, request.Address)
	}
	id := raft.ServerID(request.ID)
	if slices.Contains(voters(servers(r)), request.ID) {
		if err := await(ctx, r.DemoteVoter(id, 0, rpcTimeout)); err != nil {
			return joinReply{}, err
		}
	}
	defer c.added.Raise()
	added := r.AddNonvoter(id, raft.ServerAddress(request.Address), 0, rpcTimeout)
	if err := await(ctx, added); err != nil {
		return joinReply{}, err
	}
	return joinReply{Cluster: c.storage.whoAmI().Cluster, Index: added.Index()}, nil
}

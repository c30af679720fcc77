package election

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// foundingPatience bounds how long a founder waits for the others' votes.
const foundingPatience = 5 * time.Second

// followLeadership calls lead for each term, one call at a time.
func (c *Cluster) followLeadership(ctx context.Context, r *raft.Raft, founders []string, lead func(context.Context)) {
	endTerm := func() {}
	for {
		select {
		case <-ctx.Done():
			endTerm()
			return
		case leading := <-r.LeaderCh(): // Two true in a row mean lost and regained.
			c.paceHeartbeats(r, leading)
			endTerm()
			if !leading {
				continue
			}
			term, cancel := context.WithCancel(ctx)
			var work sync.WaitGroup
			endTerm = func() { cancel(); work.Wait() }
			if c.network != nil {
				work.Go(func() { c.keepBeat(term, r) })
			}
			awaited := founders
			work.Go(func() {
				defer c.setObstacle("")
				awaitVotes(term, r, awaited)
				if c.qualify(term, r) {
					lead(term)
				}
			})
			founders = nil
		}
	}
}

// awaitVotes keeps a new cluster from starting work that its founder's death would halt.
func awaitVotes(ctx context.Context, r *raft.Raft, founders []string) {
	ctx, cancel := context.WithTimeout(ctx, foundingPatience)
	defer cancel()
	for len(voters(servers(r))) <= len(founders) && wake.After(ctx, brisk/5) {
	}
}

// qualify brings the state up to date and applies mayLead. A leader that fails
// it passes the lead on, or stands by until it can do either.
func (c *Cluster) qualify(ctx context.Context, r *raft.Raft) bool {
	for {
		err := await(ctx, r.Barrier(rpcTimeout))
		if err == nil {
			err = c.putFileInForce(ctx, r)
		}
		if err == nil {
			c.setObstacle("")
			return true
		}
		if errors.As(err, new(Refusal)) {
			c.setObstacle(err.Error())
			if err := c.handToAny(ctx); err != nil {
				c.config.Log.Debug("hand over to a member with the right file", "error", err)
			}
		}
		if !wake.After(ctx, 4*brisk) {
			return false
		}
	}
}

func (c *Cluster) putFileInForce(ctx context.Context, r *raft.Raft) error {
	inForce := c.State().File
	if c.config.File == inForce {
		return nil
	}
	if !mayLead(c.config.File, inForce, c.votersFiles(ctx, r), len(voters(servers(r)))) {
		return otherFile(c.config.ID)
	}
	if _, err := c.Apply(ctx, &adoptFile{File: c.config.File}); err != nil {
		return err
	}
	c.config.Log.Info("pipeline file in force", "fingerprint", c.config.File)
	return nil
}

func otherFile(id string) error {
	return refusef("the file of %s describes other pipelines or routing than the cluster's; "+
		"restore it, or restart a majority of the members with it", id)
}

// votersFiles returns the fingerprints of the voters that take part right now.
func (c *Cluster) votersFiles(ctx context.Context, r *raft.Raft) map[string]string {
	members := servers(r)
	heard, _ := c.callRoll(ctx, addressesOf(members))
	heard[c.config.ID] = c.greeting()
	files := map[string]string{}
	for _, id := range voters(members) {
		if g := heard[id]; g.takesPart(c.storage.whoAmI().Cluster) {
			files[id] = g.File
		}
	}
	return files
}

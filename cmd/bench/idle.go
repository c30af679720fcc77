package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	idleWorkload = "idle"
	// settling lets a node finish starting: its last saves, and its first collection of garbage.
	settling = 2 * time.Second
)

// measureIdle watches a pipeline that has nothing to do: on a single node, and then in a cluster of three.
func measureIdle(ctx context.Context, r *rig) error {
	run, err := r.beginShape(ctx, plainShape, restingRows, r.target)
	if err != nil {
		return err
	}
	defer run.node.Close()
	run.node.Env = r.profileEnv(idleWorkload)
	if err := run.node.start(ctx, orders.Pipeline); err != nil {
		return err
	}
	single := r.coreShares(ctx, run.node)
	run.node.stop()

	members := make([]*node, 3)
	addrs, peers := make([]string, len(members)), make([]string, len(members))
	for i := range members {
		if members[i], err = r.newNode(ctx, run.file(r.target)); err != nil {
			return err
		}
		defer members[i].Close()
		if addrs[i], err = testbed.FreeAddr(ctx); err != nil {
			return err
		}
		peers[i] = fmt.Sprintf("n%d=%s", i, addrs[i])
	}
	for i, n := range members {
		n.Env = r.profileEnv(fmt.Sprintf("%s-n%d", idleWorkload, i))
		if err := n.Launch(n.file, "--node", fmt.Sprint("n", i), "--raft", addrs[i], "--peers", strings.Join(peers, ",")); err != nil {
			return err
		}
	}
	if err := members[0].catchUp(ctx, orders.Pipeline); err != nil {
		return err
	}
	shares := r.coreShares(ctx, members...)
	var cluster struct{ Leader string }
	if err := members[0].get(ctx, "/v1/cluster", &cluster); err != nil {
		return err
	}
	var leader int
	if _, err := fmt.Sscanf(cluster.Leader, "n%d", &leader); err != nil {
		return members[0].explain(fmt.Errorf("the cluster has no leader: %w", err))
	}
	for _, n := range members {
		n.stop()
	}
	if err := run.check(ctx, run.to); err != nil {
		return err
	}
	r.report.idle(single[0], shares[leader], shares[(leader+1)%len(shares)])
	return nil
}

// coreShares returns the part of a core that each node uses.
func (r *rig) coreShares(ctx context.Context, nodes ...*node) (shares []float64) {
	rest := func(d time.Duration) {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	rest(min(settling, r.idleFor))
	var meters []func() testbed.Usage
	for _, n := range nodes {
		meters = append(meters, meter(n.PID()))
	}
	rest(r.idleFor)
	for _, since := range meters {
		shares = append(shares, since().CPU.Seconds()/r.idleFor.Seconds())
	}
	return shares
}

package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"syncer/election"
)

// ClusterStatus is the cluster as one member sees it.
type ClusterStatus struct {
	Leader string   `json:"leader"` // empty if there is none
	File   string   `json:"file"`   // fingerprint of the pipeline file in force
	Nodes  []Member `json:"nodes"`
	Error  string   `json:"error"`
}

// Member is one node of the cluster.
type Member struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	Voter     bool   `json:"voter"`
	Reachable bool   `json:"reachable"`
	File      string `json:"file"`
}

// Members describes the cluster.
func (n *Node) Members() ClusterStatus {
	status := ClusterStatus{Leader: n.Cluster.Leader().ID, File: n.Cluster.State().File, Nodes: []Member{}}
	for _, m := range n.Cluster.Members() {
		status.Nodes = append(status.Nodes, Member(m))
	}
	if err := n.clusterProblem(); err != nil {
		status.Error = err.Error()
	}
	return status
}

// AddMember returns once the node at address has a vote.
func (n *Node) AddMember(ctx context.Context, who, id, address string) (ClusterStatus, error) {
	action := newAction(who, "cluster add", id, address)
	return n.afterChange(action, n.Cluster.Add(ctx, action, id, address))
}

// RemoveMember takes a member out of the cluster. The leader does not remove
// itself, which would leave the rest to wait for a timeout: it hands over.
func (n *Node) RemoveMember(ctx context.Context, who, id string) (ClusterStatus, error) {
	if id == n.Cluster.ID() {
		_, err := n.Handover(ctx, who, "")
		return ClusterStatus{}, cmp.Or(err, ErrHandedOver)
	}
	action := newAction(who, "cluster remove", id, "")
	return n.afterChange(action, n.Cluster.Remove(ctx, action, id))
}

// Handover returns once the given member leads, or any other if to is empty.
func (n *Node) Handover(ctx context.Context, who, to string) (ClusterStatus, error) {
	to, err := n.Cluster.Successor(ctx, to)
	if err != nil {
		return ClusterStatus{}, err
	}
	// The record comes first, while this node can still write it.
	action := newAction(who, "cluster handover", to, "from "+n.Cluster.ID())
	if _, err := n.Cluster.Order(ctx, action, &election.Note{}); err != nil {
		return ClusterStatus{}, err
	}
	return n.afterChange(action, n.Cluster.Handover(ctx, to))
}

func (n *Node) afterChange(action election.Action, err error) (ClusterStatus, error) {
	if err != nil {
		return ClusterStatus{}, err
	}
	n.logAction(action)
	return n.Members(), nil
}

func (n *Node) clusterProblem() error {
	if obstacle := n.Cluster.Obstacle(); obstacle != "" {
		return errors.New(obstacle)
	}
	if slices.Contains(n.Cluster.State().Removed, n.Cluster.ID()) {
		return fmt.Errorf("member %s was removed from the cluster; stop it, or add it again through a member", n.Cluster.ID())
	}
	if n.Cluster.Leader().ID == "" {
		return fmt.Errorf("member %s knows no leader: a majority of the members must be running and able to reach each other", n.Cluster.ID())
	}
	return nil
}

package api

import (
	"context"
	"errors"

	"syncer/election"
	"syncer/internal/node"
)

func (s *Server) clusterRoutes() []route {
	n := s.node
	return []route{
		get("/v1/cluster", func(string) (node.ClusterStatus, error) { return n.Members(), nil }),
		get("/v1/audit", func(string) (Audit, error) { return Audit{n.Audit()}, nil }),
		post("/v1/cluster/add", repeatable, s.addMember),
		post("/v1/cluster/remove", single, func(ctx context.Context, c call, r removeRequest) (node.ClusterStatus, error) {
			return n.RemoveMember(ctx, c.who, r.ID)
		}),
		post("/v1/cluster/handover", single, func(ctx context.Context, c call, r handoverRequest) (node.ClusterStatus, error) {
			return n.Handover(ctx, c.who, r.To)
		}),
	}
}

func (s *Server) addMember(ctx context.Context, c call, r addRequest) (node.ClusterStatus, error) {
	if err := errors.Join(election.CheckID(r.ID), election.CheckAddress(r.Address)); err != nil {
		return node.ClusterStatus{}, badRequest("%v", err)
	}
	if s.credentials == nil && !IsLoopback(r.Address) {
		return node.ClusterStatus{}, badRequest("a member at %s needs mutual TLS; restart the cluster with --credentials", r.Address)
	}
	return s.node.AddMember(ctx, c.who, r.ID, r.Address)
}

// Cluster describes the members.
func (c *Client) Cluster(ctx context.Context) (node.ClusterStatus, error) {
	return c.fetch[node.ClusterStatus](ctx, "/v1/cluster")
}

// Audit lists the latest actions.
func (c *Client) Audit(ctx context.Context) (Audit, error) { return c.fetch[Audit](ctx, "/v1/audit") }

// AddMember returns once the node at address has a vote.
func (c *Client) AddMember(ctx context.Context, id, address string) (node.ClusterStatus, error) {
	return c.submit[node.ClusterStatus](ctx, "/v1/cluster/add", addRequest{id, address}, requestTime)
}

// RemoveMember takes a member out of the cluster.
func (c *Client) RemoveMember(ctx context.Context, id string) (node.ClusterStatus, error) {
	return c.submit[node.ClusterStatus](ctx, "/v1/cluster/remove", removeRequest{id}, requestTime)
}

// Handover moves the lead to a member, or to any other if to is empty.
func (c *Client) Handover(ctx context.Context, to string) (node.ClusterStatus, error) {
	return c.submit[node.ClusterStatus](ctx, "/v1/cluster/handover", handoverRequest{to}, requestTime)
}

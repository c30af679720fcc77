package api

import (
	"context"

	"syncer/internal/node"
	"syncer/reads"
)

func (s *Server) readsRoutes() []route {
	n := s.node
	return []route{
		get("/v1/pipelines/{name}/reads", n.Reads),
		post("/v1/pipelines/{name}/reads", single, func(ctx context.Context, c call, order reads.Order) (node.Reads, error) {
			return n.MoveReads(ctx, c.who, c.name, order)
		}),
		post("/v1/pipelines/{name}/reads/report", single, func(_ context.Context, c call, report reads.Report) (struct{}, error) {
			return struct{}{}, n.ReportReads(c.name, report)
		}),
	}
}

// Reads describes where a pipeline's reads go.
func (c *Client) Reads(ctx context.Context, name string) (node.Reads, error) {
	return c.fetch[node.Reads](ctx, pipelinePath(name)+"/reads")
}

// MoveReads gives an order, which a gate may refuse.
func (c *Client) MoveReads(ctx context.Context, name string, order reads.Order) (node.Reads, error) {
	return c.submit[node.Reads](ctx, pipelinePath(name)+"/reads", order, requestTime)
}

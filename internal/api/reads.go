package api

import (
	"context"
	"errors"
	"net/http"

	"syncer/internal/node"
	"syncer/reads"
)

func (s *Server) readsRoutes() []route {
	n := s.node
	return []route{
		get("/v1/pipelines/{name}/reads", n.Reads),
		post("/v1/pipelines/{name}/reads", single, func(ctx context.Context, c call, order reads.Order) (node.Reads, error) {
			described, err := n.MoveReads(ctx, c.who, c.name, order)
			return described, blameCaller(err)
		}),
		post("/v1/pipelines/{name}/reads/report", single, func(_ context.Context, c call, report reads.Report) (struct{}, error) {
			return struct{}{}, blameCaller(n.ReportReads(c.name, report))
		}),
	}
}

// blameCaller gives a node.BadRequest its status.
func blameCaller(err error) error {
	if errors.As(err, new(node.BadRequest)) {
		return badRequest("%v", err)
	}
	return err
}

func (s *Server) pollRouting(w http.ResponseWriter, r *http.Request) {
	s.poll(w, r, func(ctx context.Context, _ int64) reply {
		return replyOf(s.node.Routing(ctx, r.PathValue("name"), r.URL.Query().Get("unless")))
	})
}

// Reads describes where a pipeline's reads go.
func (c *Client) Reads(ctx context.Context, name string) (node.Reads, error) {
	return fetch[node.Reads](ctx, c, pipelinePath(name)+"/reads")
}

// MoveReads gives an order, which a gate may refuse.
func (c *Client) MoveReads(ctx context.Context, name string, order reads.Order) (node.Reads, error) {
	return submit[node.Reads](ctx, c, pipelinePath(name)+"/reads", order, requestTime)
}

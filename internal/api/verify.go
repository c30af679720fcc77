package api

import (
	"context"

	"syncer/internal/node"
	"syncer/verify"
)

type verifyRequest struct {
	verify.Request
	Restart bool `json:"restart,omitempty"`
}

func (s *Server) verifyRoutes() []route {
	n := s.node
	return []route{
		get("/v1/pipelines/{name}/verification", n.Findings),
		post("/v1/pipelines/{name}/verify", repeatable, func(ctx context.Context, c call, r verifyRequest) (verify.Report, error) {
			return n.Verify(ctx, c.who, c.name, r.Request, r.Restart)
		}),
		post("/v1/pipelines/{name}/verify/cancel", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.CancelVerify(ctx, c.who, c.name)
		}),
		post("/v1/pipelines/{name}/acknowledge", single, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.Acknowledge(ctx, c.who, c.name)
		}),
	}
}

// Findings describes a pipeline's passes and the differences that remain.
func (c *Client) Findings(ctx context.Context, name string) (node.Findings, error) {
	return c.fetch[node.Findings](ctx, pipelinePath(name)+"/verification")
}

// Verify orders a pass, or joins the same one if it is under way and restart is false.
func (c *Client) Verify(ctx context.Context, name string, request verify.Request, restart bool) (verify.Report, error) {
	return c.submit[verify.Report](ctx, pipelinePath(name)+"/verify", verifyRequest{request, restart}, requestTime)
}

// CancelVerify gives up the ordered pass.
func (c *Client) CancelVerify(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/verify/cancel", struct{}{}, requestTime)
}

// Acknowledge lifts a suspension of repairs and thaws the frozen rows.
func (c *Client) Acknowledge(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/acknowledge", struct{}{}, requestTime)
}

package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"syncer/internal/node"
	"syncer/internal/overview"
)

func (s *Server) pipelineRoutes() []route {
	n := s.node
	wait := post("/v1/pipelines/{name}/wait", waiting, func(ctx context.Context, c call, _ waitRequest) (node.Status, error) {
		return n.Wait(ctx, c.name)
	})
	wait.limit = waitLimit
	return []route{
		get("/v1/pipelines", func(string) (Pipelines, error) { return Pipelines{n.Pipelines()}, nil }),
		get("/v1/pipelines/{name}", n.Pipeline),
		get("/v1/pipelines/{name}/lag", func(name string) (Lag, error) {
			status, err := n.Pipeline(name)
			return lagOf(status), err
		}),
		get("/v1/pipelines/{name}/position", func(name string) (Position, error) {
			status, err := n.Pipeline(name)
			return positionOf(status), err
		}),
		get("/v1/overview", func(string) (overview.Overview, error) { return overview.Of(n), nil }),

		wait,
		post("/v1/pipelines/{name}/pause", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.Pause(ctx, c.who, c.name)
		}),
		post("/v1/pipelines/{name}/resume", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.Resume(ctx, c.who, c.name)
		}),
		post("/v1/pipelines/{name}/recopy", single, func(ctx context.Context, c call, r recopyRequest) (node.Status, error) {
			return n.Recopy(ctx, c.who, c.name, r.Table)
		}),
		post("/v1/pipelines/{name}/ddl", single, s.decide),
		post("/v1/pipelines/{name}/rate", repeatable, s.setRate),
	}
}

func waitLimit(c call) (time.Duration, error) {
	request, err := c.decode[waitRequest]()
	if err != nil || request.TimeoutSeconds == nil {
		return MaxWait, err
	}
	return timeoutOf(*request.TimeoutSeconds)
}

// statusNotYet is the reply to a wait whose time has run out.
const statusNotYet = http.StatusPreconditionFailed

func timedOut(c call) reply {
	return failure(statusNotYet, "pipeline "+c.name+" has not caught up in time; see syncer status "+c.name)
}

func (s *Server) decide(ctx context.Context, c call, r ddlRequest) (node.Status, error) {
	if r.Decision != "apply" && r.Decision != "skip" {
		return node.Status{}, badRequest("the decision is %q; use apply or skip", r.Decision)
	}
	return s.node.Decide(ctx, c.who, c.name, r.Statement, r.Decision == "apply")
}

func (s *Server) setRate(ctx context.Context, c call, r rateRequest) (node.Status, error) {
	if r.RowsPerSecond != nil && *r.RowsPerSecond < 0 {
		return node.Status{}, badRequest("rows_per_second cannot be negative")
	}
	return s.node.SetCopyRate(ctx, c.who, c.name, r.RowsPerSecond)
}

// Pipelines describes every pipeline.
func (c *Client) Pipelines(ctx context.Context) (Pipelines, error) {
	return c.fetch[Pipelines](ctx, "/v1/pipelines")
}

// Pipeline describes one pipeline.
func (c *Client) Pipeline(ctx context.Context, name string) (node.Status, error) {
	return c.fetch[node.Status](ctx, pipelinePath(name))
}

// Wait returns when the pipeline has caught up. A timeout of 0 is none.
func (c *Client) Wait(ctx context.Context, name string, timeout time.Duration) (node.Status, error) {
	for left := timeout; ; left -= MaxWait {
		limit := MaxWait
		if timeout > 0 {
			limit = min(left, MaxWait)
		}
		status, err := c.submit[node.Status](ctx, pipelinePath(name)+"/wait", waitRequest{new(limit.Seconds())}, limit)
		if e, ok := errors.AsType[*Error](err); !ok || e.Status != statusNotYet || timeout > 0 && left <= MaxWait {
			return status, err
		}
	}
}

// Pause returns once the pipeline has ceased to send. A commit that is already sent may still land.
func (c *Client) Pause(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/pause", struct{}{}, requestTime)
}

// Resume lets a paused or stopped pipeline run.
func (c *Client) Resume(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/resume", struct{}{}, requestTime)
}

// Recopy has a table copied again, or all if table is empty.
func (c *Client) Recopy(ctx context.Context, name, table string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/recopy", recopyRequest{table}, requestTime)
}

// Decide answers the held statement with "apply" or "skip". statement, its ID, may be empty.
func (c *Client) Decide(ctx context.Context, name, decision, statement string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/ddl", ddlRequest{decision, statement}, requestTime)
}

// SetCopyRate limits the copy; 0 lifts the limit and nil returns to the file's.
func (c *Client) SetCopyRate(ctx context.Context, name string, rowsPerSecond *int) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/rate", rateRequest{rowsPerSecond}, requestTime)
}

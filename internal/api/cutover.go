package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"syncer/internal/node"
)

type finishRequest struct {
	Confirm bool `json:"confirm,omitempty"`
}

func (s *Server) cutoverRoutes() []route {
	n := s.node
	routes := []route{
		post("/v1/pipelines/{name}/arm", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.Arm(ctx, c.who, c.name)
		}),
		post("/v1/pipelines/{name}/disarm", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return n.Disarm(ctx, c.who, c.name)
		}),
		{pattern: "POST /v1/pipelines/{name}/switch", kind: single, handle: s.switchWrites},
		post("/v1/pipelines/{name}/finish", repeatable, func(ctx context.Context, c call, r finishRequest) (node.Farewell, error) {
			return n.Finish(ctx, c.who, c.name, r.Confirm)
		}),
	}
	for i := range routes {
		// Each may have to make or drop thousands of triggers.
		routes[i].limit = func(call) (time.Duration, error) { return MaxWait, nil }
	}
	return routes
}

// switchWrites answers a switch that did not happen with 409, and with the whole report.
func (s *Server) switchWrites(ctx context.Context, c call) reply {
	request, err := c.decode[node.SwitchRequest]()
	if err != nil {
		return replyOf(request, err)
	}
	report, err := s.node.Switch(ctx, c.who, c.name, request)
	answer := replyOf(report, err)
	if err == nil && report.Failed() {
		answer.status = http.StatusConflict
	}
	return answer
}

// Arm fences both sides' tables.
func (c *Client) Arm(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/arm", struct{}{}, MaxWait)
}

// Disarm removes the fence's triggers.
func (c *Client) Disarm(ctx context.Context, name string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/disarm", struct{}{}, MaxWait)
}

// Switch moves writes to a store. The report says whether they have moved.
func (c *Client) Switch(ctx context.Context, name string, request node.SwitchRequest) (node.SwitchReport, error) {
	report, err := c.submit[node.SwitchReport](ctx, pipelinePath(name)+"/switch", request, MaxWait)
	if refusal, ok := errors.AsType[*Error](err); ok && json.Unmarshal(refusal.body, &report) == nil && report.Failed() {
		return report, nil
	}
	return report, err
}

// Finish ends a pipeline, or without confirm says what that would mean.
func (c *Client) Finish(ctx context.Context, name string, confirm bool) (node.Farewell, error) {
	return c.submit[node.Farewell](ctx, pipelinePath(name)+"/finish", finishRequest{confirm}, MaxWait)
}

package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"syncer/internal/node"
)

// Limits on the long poll for a pipeline's writer. Every instance of an application may hold one.
const (
	maxPolls    = 16384
	defaultPoll = 30 * time.Second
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
	request, err := decode[node.SwitchRequest](c)
	if err != nil {
		return replyOf(request, err)
	}
	report, err := s.node.Switch(ctx, c.who, c.name, request)
	answer := replyOf(report, blameCaller(err))
	if err == nil && report.Failed() {
		answer.status = http.StatusConflict
	}
	return answer
}

func (s *Server) pollWriter(w http.ResponseWriter, r *http.Request) {
	s.poll(w, r, func(ctx context.Context, after int64) reply {
		return replyOf(s.node.Writer(ctx, r.PathValue("name"), after))
	})
}

// poll answers from this member's own state, so that applications need no leader.
func (s *Server) poll(w http.ResponseWriter, r *http.Request, await func(ctx context.Context, after int64) reply) {
	after, limit, err := readPoll(r)
	if err != nil {
		replyOf(struct{}{}, err).send(w)
		return
	}
	defer s.polls.Add(-1)
	if s.polls.Add(1) > maxPolls {
		failure(http.StatusTooManyRequests, "too many long polls are under way").send(w)
		return
	}
	if extend(w, limit) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	await(ctx, after).send(w)
}

func readPoll(r *http.Request) (after int64, limit time.Duration, err error) {
	after, limit = -1, defaultPoll
	query := r.URL.Query()
	if query.Has("after") {
		if after, err = strconv.ParseInt(query.Get("after"), 10, 64); err != nil || after < 0 {
			return 0, 0, badRequest("after must be the switch of an earlier reply")
		}
	}
	if query.Has("timeout_seconds") {
		seconds, err := strconv.ParseFloat(query.Get("timeout_seconds"), 64)
		if within := seconds > 0 && seconds <= MaxWait.Seconds(); err != nil || !within {
			return 0, 0, badRequest("timeout_seconds must be above 0 and at most %v", MaxWait.Seconds())
		}
		limit = time.Duration(seconds * float64(time.Second))
	}
	return after, limit, nil
}

// Arm fences both sides' tables.
func (c *Client) Arm(ctx context.Context, name string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/arm", struct{}{}, MaxWait)
}

// Disarm removes the fence's triggers.
func (c *Client) Disarm(ctx context.Context, name string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/disarm", struct{}{}, MaxWait)
}

// Switch moves writes to a store. The report says whether they have moved.
func (c *Client) Switch(ctx context.Context, name string, request node.SwitchRequest) (node.SwitchReport, error) {
	report, err := submit[node.SwitchReport](ctx, c, pipelinePath(name)+"/switch", request, MaxWait)
	if refusal, ok := errors.AsType[*Error](err); ok && json.Unmarshal(refusal.body, &report) == nil && report.Failed() {
		return report, nil
	}
	return report, err
}

// Finish ends a pipeline, or without confirm says what that would mean.
func (c *Client) Finish(ctx context.Context, name string, confirm bool) (node.Farewell, error) {
	return submit[node.Farewell](ctx, c, pipelinePath(name)+"/finish", finishRequest{confirm}, MaxWait)
}

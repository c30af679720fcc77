package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"syncer/election"
	"syncer/internal/node"
)

// kind says what may be done about a request that the leader does not answer.
type kind int

const (
	read       kind = iota // answer it here, with what this member knows
	repeatable             // send it to the next leader
	waiting                // the same, for as long as its time allows
	single                 // report that the outcome is unknown
)

// route is a request that the leader answers. Each is also in openapi.yaml.
type route struct {
	pattern string
	kind    kind
	handle  func(context.Context, call) reply
	limit   func(call) (time.Duration, error) // nil for requestTime
}

func get[Result any](path string, look func(name string) (Result, error)) route {
	return route{pattern: "GET " + path, kind: read, handle: func(_ context.Context, c call) reply { return replyOf(look(c.name)) }}
}

func post[Request, Result any](path string, kind kind, act func(context.Context, call, Request) (Result, error)) route {
	return route{pattern: "POST " + path, kind: kind, handle: func(ctx context.Context, c call) reply {
		request, err := decode[Request](c)
		if err != nil {
			return replyOf(request, err)
		}
		return replyOf(act(ctx, c, request))
	}}
}

func (s *Server) routes() []route {
	n := s.node
	wait := post("/v1/pipelines/{name}/wait", waiting, func(ctx context.Context, c call, _ waitRequest) (node.Status, error) {
		return n.Wait(ctx, c.name)
	})
	wait.limit = waitLimit
	return slices.Concat(s.verifyRoutes(), s.letterRoutes(), s.cutoverRoutes(), s.readsRoutes(), []route{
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
		get("/v1/overview", func(string) (node.Overview, error) { return n.Overview(), nil }),
		get("/v1/cluster", func(string) (node.ClusterStatus, error) { return n.Members(), nil }),
		get("/v1/audit", func(string) (Audit, error) { return Audit{n.Audit()}, nil }),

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
		post("/v1/cluster/add", repeatable, s.addMember),
		post("/v1/cluster/remove", single, func(ctx context.Context, c call, r removeRequest) (node.ClusterStatus, error) {
			return n.RemoveMember(ctx, c.who, r.ID)
		}),
		post("/v1/cluster/handover", single, func(ctx context.Context, c call, r handoverRequest) (node.ClusterStatus, error) {
			return n.Handover(ctx, c.who, r.To)
		}),
	})
}

func waitLimit(c call) (time.Duration, error) {
	request, err := decode[waitRequest](c)
	if err != nil || request.TimeoutSeconds == nil {
		return MaxWait, err
	}
	if *request.TimeoutSeconds <= 0 || *request.TimeoutSeconds > MaxWait.Seconds() {
		return 0, badRequest("timeout_seconds must be above 0 and at most %v", MaxWait.Seconds())
	}
	return time.Duration(*request.TimeoutSeconds * float64(time.Second)), nil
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

func (s *Server) addMember(ctx context.Context, c call, r addRequest) (node.ClusterStatus, error) {
	if err := errors.Join(election.CheckID(r.ID), election.CheckAddress(r.Address)); err != nil {
		return node.ClusterStatus{}, badRequest("%v", err)
	}
	if s.credentials == nil && !IsLoopback(r.Address) {
		return node.ClusterStatus{}, badRequest("a member at %s needs mutual TLS; restart the cluster with --credentials", r.Address)
	}
	return s.node.AddMember(ctx, c.who, r.ID, r.Address)
}

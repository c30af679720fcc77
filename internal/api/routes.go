package api

import (
	"context"
	"slices"
	"time"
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
		request, err := c.decode[Request]()
		if err != nil {
			return replyOf(request, err)
		}
		return replyOf(act(ctx, c, request))
	}}
}

func (s *Server) routes() []route {
	return slices.Concat(s.pipelineRoutes(), s.verifyRoutes(), s.letterRoutes(), s.cutoverRoutes(), s.readsRoutes(), s.clusterRoutes())
}

// timeoutOf reads the timeout_seconds of a request.
func timeoutOf(seconds float64) (time.Duration, error) {
	if seconds > 0 && seconds <= MaxWait.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, badRequest("timeout_seconds must be above 0 and at most %v", MaxWait.Seconds())
}

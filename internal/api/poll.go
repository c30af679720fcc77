package api

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// Limits on long polls. Every instance of an application may hold one.
const (
	maxPolls    = 16384
	defaultPoll = 30 * time.Second
)

func (s *Server) pollWriter(w http.ResponseWriter, r *http.Request) {
	s.poll(w, r, func(ctx context.Context, after int64) reply {
		return replyOf(s.node.Writer(ctx, r.PathValue("name"), after))
	})
}

func (s *Server) pollRouting(w http.ResponseWriter, r *http.Request) {
	s.poll(w, r, func(ctx context.Context, _ int64) reply {
		return replyOf(s.node.Routing(ctx, r.PathValue("name"), r.URL.Query().Get("unless")))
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
		seconds, _ := strconv.ParseFloat(query.Get("timeout_seconds"), 64) // What is no number gives zero.
		limit, err = timeoutOf(seconds)
	}
	return after, limit, err
}

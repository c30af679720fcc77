package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"syncer/election"
	"syncer/internal/wake"
)

const (
	// A read waits only briefly for a leader, since a member has an answer of its
	// own. An order sits out an election.
	readPatience  = 500 * time.Millisecond
	orderPatience = 5 * time.Second
	readTimeout   = 3 * time.Second
	retryPause    = 25 * time.Millisecond
	maxReply      = 64 << 20
)

// notHere is the reply of a member that has not acted, because it does not lead.
var notHere = failure(http.StatusMisdirectedRequest, "this member does not lead")

func (s *Server) ifLeading(ctx context.Context, route route, c call) reply {
	if route.kind == read && s.node.Cluster.Leader().ID == s.node.Cluster.ID() || s.node.Leading() {
		return route.handle(ctx, c)
	}
	return notHere
}

// throughLeader has the leader answer, wherever it is and whoever it becomes.
func (s *Server) throughLeader(ctx context.Context, route route, c call) reply {
	cluster := s.node.Cluster
	patience := orderPatience
	switch route.kind {
	case read:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readTimeout)
		defer cancel()
		patience = readPatience
	case waiting:
		patience = MaxWait
	default:
	}

	for began := time.Now(); ; {
		changed := cluster.Changed()
		answer := notHere
		switch leader := cluster.Leader(); leader.ID {
		case "":
		case cluster.ID():
			answer = s.ifLeading(ctx, route, c)
		default:
			answer = s.forward(ctx, leader, route, c)
		}
		if answer.status == statusStoreFault {
			return reply{http.StatusServiceUnavailable, answer.body}
		}
		acted := answer.status != notHere.status
		if acted && (answer.status != http.StatusServiceUnavailable || route.kind == single) {
			return answer
		}
		if time.Since(began) < patience && wake.AfterOr(ctx, retryPause, changed) {
			continue
		}
		switch {
		case route.kind == read:
			return route.handle(ctx, c)
		case acted && route.kind == waiting && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return timedOut(c)
		case acted:
			return answer
		}
		message := "no leader can be reached"
		if err := s.node.Ready(); err != nil {
			message += ": " + err.Error()
		}
		return failure(http.StatusServiceUnavailable, message)
	}
}

func (s *Server) forward(ctx context.Context, leader election.Member, route route, c call) reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A frozen leader never answers. A single order is left to finish, since a
	// change of leader may be just what it asks for.
	if route.kind != single {
		go func() {
			defer cancel()
			for changed := s.node.Cluster.Changed(); s.node.Cluster.Leader() == leader && wake.AfterOr(ctx, time.Second, changed); {
				changed = s.node.Cluster.Changed()
			}
		}()
	}
	answer, err := exchange(ctx, s.node.Cluster.PeerClient(), "http://"+leader.Address, c)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return notHere
	} else if err != nil {
		return failure(http.StatusServiceUnavailable, fmt.Sprintf("the leader, %s, gave no answer, so the outcome is unknown: %v", leader.ID, err))
	}
	return answer
}

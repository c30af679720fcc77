package mysqlconn

import (
	"context"
	"errors"
	"time"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

const (
	watchInterval = time.Second
	overdueAfter  = 3 // intervals without a byte before the server is asked why
	maxCredit     = 6 // about a minute of questions that get no answer
)

var errDeadLink = fault.Transient(errors.New("the connection has gone silent, and the server is not working on it or cannot be reached"))

// watch closes the link once it is stuck. A timeout cannot decide that, since
// an index may take hours to build, so the server is asked.
func (e Endpoint) watch(l *link) {
	var ended uint64
	var trust credit
	silent := 0
	for wake.After(l.life, wake.NextBeat(watchInterval)) {
		now := l.ended.Load()
		if now != ended || now == l.begun.Load() {
			ended, silent, trust = now, 0, 0
		} else if silent++; silent == overdueAfter {
			e.examine(l, ended, &trust)
			silent = 0
		}
	}
}

// examine closes a link that has completed nothing since ended, unless its
// session is working. It then ends the session, which may be holding locks.
func (e Endpoint) examine(l *link, ended uint64, trust *credit) {
	var s sessionState
	probe, err := e.open(l.life)
	if err == nil {
		defer probe.Close()
		s, err = e.findSession(l.life, probe, l.session)
	}
	if trust.spares(s, err) {
		return
	}
	// The reply may have left the server just before it was asked.
	if !wake.After(l.life, watchInterval) || l.ended.Load() != ended {
		return
	}
	l.fail(errDeadLink)
	if s.id != "" {
		ctx, cancel := context.WithTimeout(context.Background(), e.timeout)
		defer cancel()
		_, _ = probe.Exec(ctx, []byte("KILL "+s.id)) // failing that, the server's timeouts end it
	}
}

// credit is how many unanswered questions a silent statement survives. It earns
// one each time it is found working, so that hours of work outlast a hiccup.
type credit int

// spares decides, from the server's answer or the failure to get one, whether to wait on.
func (c *credit) spares(s sessionState, err error) bool {
	switch {
	case s.working():
		*c = min(*c+1, maxCredit)
		return true
	case err == nil:
		return false
	case Code(err) != 0: // turned down, say for want of free connections, so the server is alive
		return true
	default:
		*c--
		return *c >= 0
	}
}

// sessionState is a row of the process list; the zero value is a session that is gone.
type sessionState struct{ id, command, state string }

// working reports whether the session has a reason to be silent. One that is
// blocked on the network has none, nor has a binlog dump, which sends heartbeats.
func (s sessionState) working() bool {
	running := s.command == "Query" || s.command == "Prepare" || s.command == "Execute"
	return running && s.state != "Sending to client" && s.state != "Receiving from client"
}

// findSession needs no privilege: an account always sees its own sessions.
func (e Endpoint) findSession(ctx context.Context, probe *Conn, name string) (s sessionState, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	query := "SELECT id, command, state FROM information_schema.processlist WHERE id = IS_USED_LOCK(" + QuoteText(name) + ")"
	err = probe.Query(ctx, []byte(query), func(row change.Row) error {
		s = sessionState{string(row.Value(0)), string(row.Value(1)), string(row.Value(2))}
		return nil
	})
	return s, err
}

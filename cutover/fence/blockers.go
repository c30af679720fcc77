package fence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/internal/mysqlconn"
	"syncer/internal/wake"
)

// OpenTransactions describes the transactions that have been open for at least
// that long, or only those that hold locks. Where the Performance Schema can tell,
// those that have not used the site's database are left out.
func (s *Session) OpenTransactions(ctx context.Context, age time.Duration, locking bool) ([]string, error) {
	// InnoDB gives the start in whole seconds, and in the zone of the server's host.
	rows, err := s.query(ctx, `SELECT trx_mysql_thread_id, user, host, seconds, @@performance_schema FROM (
		SELECT trx_mysql_thread_id, trx_lock_structs,
			TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')) AS seconds
		FROM information_schema.innodb_trx) open_ones LEFT JOIN information_schema.processlist ON id=trx_mysql_thread_id
		WHERE seconds>%f AND trx_lock_structs>=%t ORDER BY seconds DESC`, age.Seconds(), locking)
	if err != nil || len(rows) == 0 {
		return nil, s.wrap(err)
	}
	users, err := s.query(ctx, "SELECT processlist_id FROM performance_schema.metadata_locks JOIN performance_schema.threads"+
		" ON thread_id=owner_thread_id WHERE object_schema=%s", mysqlconn.QuoteText(s.Endpoint.Database()))
	narrow := err == nil && rows[0][4] == "1"
	var open []string
	for _, row := range rows {
		switch {
		case row[0] == "0":
			open = append(open, fmt.Sprintf("a prepared XA transaction (open for %s s; see XA RECOVER)", row[3]))
		case !narrow || slices.ContainsFunc(users, func(user []string) bool { return user[0] == row[0] }):
			open = append(open, fmt.Sprintf("connection %s (%s from %s, open for %s s)", row[0], row[1], row[2], row[3]))
		}
	}
	return open, nil
}

// Blockers names the oldest of OpenTransactions in a phrase, as well as it can.
func (s *Session) Blockers(ctx context.Context, age time.Duration, locking bool) string {
	const most = 3
	open, _ := s.OpenTransactions(ctx, age, locking) // It serves to explain another error.
	if len(open) == 0 {
		return "a session that has since let go, or that holds LOCK TABLES"
	}
	return strings.Join(open[:min(len(open), most)], ", ")
}

// awaitPrepared waits for the XA transactions that are prepared now, not for later ones.
func (s *Session) awaitPrepared(ctx context.Context) error {
	const recoverXA, poll = "XA RECOVER CONVERT XID", 2 * time.Millisecond
	left, err := s.query(ctx, recoverXA)
	for err == nil && len(left) > 0 {
		var now [][]string
		if wake.After(ctx, poll) {
			now, err = s.query(ctx, recoverXA)
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%s: XA transaction %s is prepared and has not ended", s.Where, left[0][3])
		}
		left = slices.DeleteFunc(left, func(xid []string) bool {
			return !slices.ContainsFunc(now, func(other []string) bool { return slices.Equal(xid, other) })
		})
	}
	return s.wrap(err)
}

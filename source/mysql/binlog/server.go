package binlog

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/position"
)

// sourceServer answers the questions that the binlog itself does not.
type sourceServer struct{ endpoint mysqlconn.Endpoint }

func (s sourceServer) String() string { return "source " + s.endpoint.String() }

func selectValue(ctx context.Context, conn *mysqlconn.Conn, expression string) (value string, err error) {
	err = conn.Query(ctx, []byte("SELECT "+expression), func(row change.Row) error {
		value = string(row.Value(0))
		return nil
	})
	return value, err
}

var ownerThread = regexp.MustCompile(`#\d+`)

// checkHistory makes sure that the server has all of from, and a binlog of all
// the rest. The server's own check overlooks what other servers committed, which
// is just what a promoted replica may lack.
func (s sourceServer) checkHistory(ctx context.Context, conn *mysqlconn.Conn, from position.Set) error {
	// A transaction is sent before it counts as executed, but while it is owned.
	// It only moves from the first of these sets to the second, hence the order.
	var sets [3]position.Set
	for i, variable := range []string{"gtid_owned", "gtid_executed", "gtid_purged"} {
		value, err := selectValue(ctx, conn, "@@GLOBAL."+variable)
		if err != nil {
			return err
		}
		if sets[i], err = position.Parse(ownerThread.ReplaceAllString(value, "")); err != nil {
			return fmt.Errorf("%s: %s: %w", s, variable, err)
		}
	}
	owned, executed, purged := sets[0], sets[1], sets[2]

	if lacking := from.Minus(executed).Minus(owned); !lacking.IsEmpty() {
		return fault.Problem{
			Where: s.String(),
			What: fmt.Sprintf("the server lacks transactions that were already applied to the target (%s): "+
				"it was promoted before it had caught up, restored from a backup, or reset", lacking),
			Fix: "point the pipeline at a server that has them; or accept their loss: " + startAfresh,
		}
	}
	if gone := purged.Minus(from); !gone.IsEmpty() {
		return fault.Problem{
			Where: s.String(),
			What:  fmt.Sprintf("the binlog of transactions that the target still needs has been purged (%s)", gone),
			Fix:   "raise binlog_expire_logs_seconds; then " + startAfresh,
		}
	}
	return nil
}

// explainRefusal reads a refusal to dump. The server gives them all one code, and
// words them differently in each release.
func (s sourceServer) explainRefusal(ctx context.Context, message string, from position.Set) error {
	says := func(words string) bool { return strings.Contains(message, words) }
	problem := fault.Problem{Where: s.String(), What: "the server will not send its binlog: " + message}
	switch {
	case says("same server_uuid"), says("could not find next log"):
		// The second is a purge or a reset under a running dump. Whether anything
		// was lost depends on the position that the next attempt starts from.
		return fault.Transient(fmt.Errorf("%s: %s", problem.Where, problem.What))
	case says("anonymous transaction"), says("GTID_MODE"):
		problem.Fix = fixGTIDMode
		return problem
	}

	conn, err := s.endpoint.Dial(ctx) // Fails transiently if the server is restarting.
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := s.checkHistory(ctx, conn, from); err != nil {
		return err
	}
	problem.Fix = "see the server's error log and mend its binlog, then `syncer resume PIPELINE`; if it cannot be mended, " + startAfresh
	return problem
}

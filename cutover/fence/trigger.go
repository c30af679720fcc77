package fence

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/wake"
	"syncer/loopguard"
)

// Trigger DDL holds up all who use the table while it waits, so it gives way after
// a second, and lets them through for a while before each of its tries.
const (
	fitTries = 4
	fitPause = 500 * time.Millisecond
)

// slot is the place of one trigger.
type slot struct{ table, event string }

// prefix begins the name of each of the site's triggers. A name ends at random,
// since a table that was renamed away takes its triggers' names with it.
func (s Site) prefix() string { return fmt.Sprintf("_syncer_%016x_", s.id()) }

// model begins the names of those that act as the present body does. Those of an earlier
// release may be spelled otherwise, and stay: replacing a trigger holds up its table.
func (s Site) model() string {
	if s.DualWrite {
		return s.prefix() + "d"
	}
	return s.prefix() + "f"
}

// body holds the gate shared, so that it cannot close under an open transaction.
// A dual write leaves a trace in the binlog, where a session variable leaves none.
func (s Site) body() string {
	trace := ""
	if s.DualWrite {
		trace = fmt.Sprintf(" ELSEIF %s THEN INSERT INTO %s VALUES (CONNECTION_ID()); DELETE FROM %[2]s WHERE id=CONNECTION_ID();",
			cutover.DualWriteVariable, loopguard.DualWrites.Place)
	}
	// A local variable would cost every row a temporary table.
	return fmt.Sprintf("IF %s IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=%d FOR SHARE) <=> IF(%s,%d,%d))"+
		" THEN SIGNAL SQLSTATE '%s' SET MYSQL_ERRNO=%d, MESSAGE_TEXT='%s';%s END IF; END IF",
		loopguard.LaneVariable, s.id(), cutover.DualWriteVariable, dualWriters, writers,
		cutover.ErrorState, cutover.ErrorNumber, cutover.ErrorText, trace)
}

// trigger is one of the site's that exists.
type trigger struct{ name, table string }

// survey compares the site's triggers with those that the tables need.
func (s *Session) survey(ctx context.Context, tables map[string]string) (missing []slot, surplus []trigger, err error) {
	rows, err := s.query(ctx, "SELECT trigger_name, event_object_table, event_manipulation, @@lower_case_table_names"+
		" FROM information_schema.triggers WHERE event_object_schema=%s AND LEFT(trigger_name, %d)='%s' ORDER BY trigger_name",
		mysqlconn.QuoteText(s.Endpoint.Database()), len(s.prefix()), s.prefix())
	fold := func(name string) string { return name }
	if len(rows) > 0 && rows[0][3] != "0" {
		fold = strings.ToLower
	}
	var all []slot
	unfilled := map[slot]bool{}
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		for _, event := range []string{"INSERT", "UPDATE", "DELETE"} {
			all, unfilled[slot{fold(table), event}] = append(all, slot{table, event}), true
		}
	}
	for _, row := range rows {
		if at := (slot{fold(row[1]), row[2]}); unfilled[at] && strings.HasPrefix(row[0], s.model()) {
			delete(unfilled, at)
		} else {
			surplus = append(surplus, trigger{row[0], row[1]})
		}
	}
	for _, at := range all {
		if unfilled[slot{fold(at.table), at.event}] {
			missing = append(missing, at)
		}
	}
	return missing, surplus, err
}

// Fit gives the site all its triggers, or none, and returns how many it had to
// make. An outdated one goes only once its successor is there.
func (s *Session) Fit(ctx context.Context, armed bool) (made int, err error) {
	var tables map[string]string
	if armed {
		tables = s.Tables
	}
	missing, surplus, err := s.survey(ctx, tables)
	if err != nil {
		return 0, s.wrap(err)
	}
	database := s.Endpoint.Database()
	for _, at := range missing {
		if err := s.define(ctx, at.table, fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW %s",
			mysqlconn.QuoteName(database, s.model()+strings.ToLower(rand.Text()[:12])), at.event, mysqlconn.QuoteName(database, at.table), s.body())); err != nil {
			return made, err
		}
		made++
	}
	for _, t := range surplus {
		if err := s.define(ctx, t.table, "DROP TRIGGER "+mysqlconn.QuoteName(database, t.name)); err != nil && mysqlconn.Code(err) != errNoTrigger {
			return made, err
		}
	}
	return made, nil
}

func (s *Session) define(ctx context.Context, table, statement string) error {
	for try := 1; ; try++ {
		_, err := s.exec(ctx, "SET SESSION lock_wait_timeout=1;%s", statement)
		switch code := mysqlconn.Code(err); {
		case err == nil:
			return nil
		case code != errLockTimeout && code != errDeadlock:
			return fmt.Errorf("%s, table %s: %w", s.Where, table, err)
		case try == fitTries:
			return fault.Problem{Where: s.Where + ", table " + table,
				What: "its triggers cannot be changed while it is in use by " + s.Blockers(ctx, time.Second, false),
				Fix:  "end that transaction or let it end, and try again"}
		}
		if !wake.After(ctx, fitPause) {
			return ctx.Err()
		}
	}
}

// Confirm returns once nothing can commit to the tables of a closed site: each has
// its triggers, and the XA transactions that were prepared have ended. One that has
// outlived a restart of the server no longer holds the gate.
func (s *Session) Confirm(ctx context.Context) error {
	missing, _, err := s.survey(ctx, s.Tables)
	if err != nil {
		return s.wrap(err)
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s: table %s has lost its %s trigger", s.Where, missing[0].table, missing[0].event)
	}
	return s.awaitPrepared(ctx)
}

func (s *Session) refused(ctx context.Context) (int64, error) {
	rows, err := s.query(ctx, "SELECT IFNULL(SUM(sum_errors), 0), @@performance_schema FROM performance_schema.events_statements_summary_by_program"+
		" WHERE object_type='TRIGGER' AND LEFT(object_name, %d)='%s'", len(s.prefix()), s.prefix())
	if err != nil {
		return 0, err
	}
	if rows[0][1] != "1" {
		return 0, errors.New("the Performance Schema is off")
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

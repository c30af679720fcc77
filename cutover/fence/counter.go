package fence

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
)

// carryCounters keeps the side that is to open from giving out an AUTO_INCREMENT id that the
// writer has given out already, to a row that is gone or was never committed. It does so for
// tables that are in one piece there; the gate unique-keys answers for the others.
func carryCounters(ctx context.Context, sessions []*Session, writer cutover.Side) error {
	pieces := map[string]int{}
	for _, s := range sessions {
		for _, of := range s.Tables {
			if s.Side != writer {
				pieces[of]++
			}
		}
	}
	have, err := readCounters(ctx, sessions, writer.Other(), func(of string) bool { return pieces[of] == 1 })
	if err != nil {
		return err
	}
	want, err := readCounters(ctx, sessions, writer, func(of string) bool { return have[of].next > 0 })
	if err != nil {
		return err
	}
	for of, c := range have {
		if next := want[of].next; next > c.next {
			if err := c.raise(ctx, next); err != nil {
				return err
			}
		}
	}
	return nil
}

// counter is the next AUTO_INCREMENT value of one shard table.
type counter struct {
	session *Session
	table   string
	next    uint64
}

// readCounters returns the highest counter that a side has of each chosen table of the pipeline.
func readCounters(ctx context.Context, sessions []*Session, side cutover.Side, chosen func(of string) bool) (map[string]counter, error) {
	found := make([][]counter, len(sessions))
	var group errgroup.Group
	for i, s := range sessions {
		if s.Side == side {
			group.Go(func() (err error) {
				found[i], err = s.counters(ctx, slices.DeleteFunc(slices.Collect(maps.Keys(s.Tables)), func(t string) bool { return !chosen(s.Tables[t]) }))
				return s.wrap(err)
			})
		}
	}
	err := group.Wait()
	highest := map[string]counter{}
	for _, c := range slices.Concat(found...) {
		if of := c.session.Tables[c.table]; c.next > highest[of].next {
			highest[of] = c
		}
	}
	return highest, err
}

func (s *Session) counters(ctx context.Context, tables []string) (found []counter, err error) {
	if len(tables) == 0 {
		return nil, nil
	}
	quoted := make([]string, len(tables))
	for i, table := range tables {
		quoted[i] = mysqlconn.QuoteText(table)
	}
	if _, err := s.exec(ctx, "SET SESSION information_schema_stats_expiry=0"); err != nil {
		return nil, err
	}
	// FIELD tells which of our names the server has matched, whatever case it keeps them in.
	rows, err := s.query(ctx, "SELECT FIELD(table_name, %s), auto_increment FROM information_schema.tables WHERE table_schema=%s AND table_name IN (%[1]s)",
		strings.Join(quoted, ","), mysqlconn.QuoteText(s.Endpoint.Database()))
	for _, row := range rows {
		place, _ := strconv.Atoi(row[0])
		if next, _ := strconv.ParseUint(row[1], 10, 64); place > 0 && next > 0 { // It is NULL without such a column.
			found = append(found, counter{s, tables[place-1], next})
		}
	}
	return found, err
}

func (c counter) raise(ctx context.Context, next uint64) error {
	s := c.session
	_, err := s.exec(ctx, "SET SESSION lock_wait_timeout=1;%sALTER TABLE %s AUTO_INCREMENT=%d, ALGORITHM=INPLACE",
		loopguard.StatementMark, mysqlconn.QuoteName(s.Endpoint.Database(), c.table), next)
	if mysqlconn.Code(err) == errLockTimeout {
		err = fmt.Errorf("it is in use by %s", s.Blockers(ctx, -time.Second, false))
	}
	if err != nil {
		return fmt.Errorf("%s, table %s: raise AUTO_INCREMENT to %d: %w", s.Where, c.table, next, err)
	}
	return nil
}

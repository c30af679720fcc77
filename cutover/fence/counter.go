package fence

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
)

// carryCounters keeps the side that is to open from giving out an AUTO_INCREMENT id that the
// writer has given out already, to a row that is gone, was never committed or is on another shard.
func carryCounters(ctx context.Context, sessions []*Session, writer cutover.Side) error {
	var opening, leaving []*Session
	pieces := map[string]int{}
	for _, s := range sessions {
		if s.Side == writer {
			leaving = append(leaving, s)
			continue
		}
		opening = append(opening, s)
		for _, of := range s.Tables {
			pieces[of]++
		}
	}
	have, err := readCounters(opening, func(s *Session) ([]counter, error) { return s.issuingCounters(ctx, pieces) })
	if err != nil {
		return err
	}
	needed := highest(have)
	given, err := readCounters(leaving, func(s *Session) ([]counter, error) {
		return s.counters(ctx, func(of string) bool { return needed[of] > 0 })
	})
	if err != nil {
		return err
	}
	want := highest(given)
	return atOnce(opening, func(i int, s *Session) error {
		for _, c := range have[i] {
			if want[c.of] > c.next {
				if err := s.raise(ctx, c.table, want[c.of]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// counter is the next AUTO_INCREMENT value of one shard table.
type counter struct {
	table, of string // as in Site.Tables
	next      uint64
}

func readCounters(sessions []*Session, read func(*Session) ([]counter, error)) ([][]counter, error) {
	found := make([][]counter, len(sessions))
	return found, atOnce(sessions, func(i int, s *Session) (err error) {
		found[i], err = read(s)
		return s.wrap(err)
	})
}

// highest returns the highest counter of each table of the pipeline.
func highest(counters [][]counter) map[string]uint64 {
	next := map[string]uint64{}
	for _, c := range slices.Concat(counters...) {
		next[c.of] = max(next[c.of], c.next)
	}
	return next
}

// issuingCounters returns the counters that ids can safely come from: those of a broadcast
// table, and of one in so few pieces that auto_increment_offset can keep them apart. Any
// other table has its ids from the application, or the gate unique-keys has refused it.
func (s *Session) issuingCounters(ctx context.Context, pieces map[string]int) ([]counter, error) {
	rows, err := s.query(ctx, "SELECT @@global.auto_increment_increment")
	if err != nil {
		return nil, err
	}
	offsets, err := strconv.Atoi(rows[0][0])
	if err != nil {
		return nil, err
	}
	return s.counters(ctx, func(of string) bool { return s.Broadcast[of] || pieces[of] <= offsets })
}

// counters reads those of the site's shards of the chosen tables.
func (s *Session) counters(ctx context.Context, chosen func(of string) bool) (found []counter, err error) {
	var tables, quoted []string
	for table, of := range s.Tables {
		if chosen(of) {
			tables, quoted = append(tables, table), append(quoted, mysqlconn.QuoteText(table))
		}
	}
	if len(tables) == 0 {
		return nil, nil
	}
	// FIELD tells which of our names the server has matched, whatever case it keeps them in.
	rows, err := s.query(ctx, "SELECT FIELD(table_name, %s), auto_increment FROM information_schema.tables WHERE table_schema=%s AND table_name IN (%[1]s)",
		strings.Join(quoted, ","), mysqlconn.QuoteText(s.Endpoint.Database()))
	for _, row := range rows {
		place, _ := strconv.Atoi(row[0])
		if next, _ := strconv.ParseUint(row[1], 10, 64); place > 0 && next > 0 { // It is NULL without such a column.
			found = append(found, counter{tables[place-1], s.Tables[tables[place-1]], next})
		}
	}
	return found, err
}

func (s *Session) raise(ctx context.Context, table string, next uint64) error {
	_, err := s.exec(ctx, "SET SESSION lock_wait_timeout=1;%sALTER TABLE %s AUTO_INCREMENT=%d, ALGORITHM=INPLACE",
		loopguard.StatementMark, mysqlconn.QuoteName(s.Endpoint.Database(), table), next)
	if mysqlconn.Code(err) == errLockTimeout {
		err = fmt.Errorf("it is in use by %s", s.Blockers(ctx, -time.Second, false))
	}
	if err != nil {
		return fmt.Errorf("%s, table %s: raise AUTO_INCREMENT to %d: %w", s.Where, table, next, err)
	}
	return nil
}

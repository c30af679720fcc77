package fence

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"syncer/cutover"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	mysqlsink "syncer/sink/mysql"
)

// admission is whom a gate lets through.
type admission int

const (
	noGate admission = iota - 1 // which admits nobody
	nobody
	writers
	dualWriters
)

func (s Site) admits(state cutover.State) admission {
	switch {
	case state == cutover.Open:
		return writers
	case state == cutover.Passive && s.DualWrite:
		return dualWriters
	default:
		return nobody
	}
}

const createTables = `CREATE DATABASE IF NOT EXISTS _syncer;
CREATE TABLE IF NOT EXISTS _syncer.gates (id BIGINT UNSIGNED NOT NULL PRIMARY KEY, admits TINYINT NOT NULL) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS _syncer.dual_writes (id BIGINT UNSIGNED NOT NULL PRIMARY KEY) ENGINE=InnoDB;
CREATE TABLE IF NOT EXISTS _syncer.fences (id BIGINT UNSIGNED NOT NULL PRIMARY KEY, pipeline VARCHAR(64) NOT NULL,
 side ENUM('from','to') NOT NULL, db VARCHAR(64) NOT NULL, epoch BIGINT UNSIGNED NOT NULL, number BIGINT UNSIGNED NOT NULL,
 state VARCHAR(8) NOT NULL, armed BOOL NOT NULL, finished BOOL NOT NULL) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin`

// Read returns the post, and whether its gate admits those that it should.
func (s *Session) Read(ctx context.Context) (post cutover.Post, intact bool, err error) {
	s.gate = noGate
	rows, err := s.query(ctx, "SELECT epoch, number, state, armed, finished, IFNULL(admits, %d)"+
		" FROM _syncer.fences LEFT JOIN _syncer.gates USING (id) WHERE id=%d", noGate, s.id())
	if mysqlconn.Absent(err) {
		return post, false, nil
	}
	if err != nil || len(rows) == 0 {
		return post, false, s.wrap(err)
	}
	row := rows[0]
	epoch, errEpoch := strconv.ParseUint(row[0], 10, 64)
	number, errNumber := strconv.ParseUint(row[1], 10, 64)
	gate, errGate := strconv.Atoi(row[5])
	s.gate = admission(gate)
	post = cutover.Post{Epoch: epoch, State: cutover.State(row[2]), Number: number, Armed: row[3] == "1", Finished: row[4] == "1"}
	return post, s.gate == s.admits(post.State), s.wrap(errors.Join(errEpoch, errNumber, errGate))
}

var errTaken = fault.Transient(errors.New("another leader has claimed its fence"))

// Claim puts an epoch on the post and returns it. It first ends the session of the
// epoch before, whose wait for the gate outlives its client and holds writers up.
// Should this session's client be lost too, its own waits last for about patience.
func (s *Session) Claim(ctx context.Context, epoch uint64, patience time.Duration) (cutover.Post, error) {
	post, _, err := s.Read(ctx)
	switch {
	case err != nil:
		return post, err
	case post.Epoch == 0:
		err = s.create(ctx)
	case post.Epoch < epoch:
		err = s.conn.Evict(ctx, s.lockName(post.Epoch))
	}
	if err != nil {
		return post, s.wrap(err)
	}
	results, err := s.exec(ctx, "SET SESSION transaction_isolation='READ-COMMITTED', innodb_lock_wait_timeout=%d;"+
		"DO GET_LOCK('%s', 0); UPDATE _syncer.fences SET epoch=%d WHERE id=%d AND epoch<%[3]d",
		int(patience.Seconds())+1, s.lockName(epoch), epoch, s.id())
	if err == nil && results[2].Affected != 1 {
		err = errTaken
	}
	if err != nil {
		return post, s.wrap(err)
	}
	if post, _, err = s.Read(ctx); err == nil && post.Epoch != epoch {
		err = s.wrap(errTaken)
	}
	return post, err
}

func (s Site) lockName(epoch uint64) string {
	return fmt.Sprintf("syncer.fence.%016x.%d", s.id(), epoch)
}

// creating keeps this process's sessions from creating the tables at once, which can deadlock.
var creating sync.Mutex

func (s *Session) create(ctx context.Context) error {
	insert := fmt.Sprintf("INSERT INTO _syncer.fences VALUES (%d,%s,%d,%s,0,0,'',0,0) ON DUPLICATE KEY UPDATE id=id",
		s.id(), mysqlconn.QuoteText(s.Pipeline), s.Side+1, mysqlconn.QuoteText(s.Endpoint.Database()))
	_, err := s.exec(ctx, "%s", insert)
	if mysqlconn.Absent(err) {
		creating.Lock()
		defer creating.Unlock()
		_, err = s.exec(ctx, "%s;%s", createTables, insert)
	}
	return err
}

// Write stores a post that the session has claimed. To close one is to wait for
// every transaction that has been through its gate. The whole transaction is sent
// at once, so a client that freezes holds no lock.
func (s *Session) Write(ctx context.Context, post cutover.Post) (err error) {
	script := fmt.Sprintf("BEGIN; UPDATE _syncer.fences SET number=%d, state='%s', armed=%t, finished=%t"+
		" WHERE id=%d AND epoch=%d AND number<=%[1]d; SET @won=ROW_COUNT();",
		post.Number, post.State, post.Armed, post.Finished, s.id(), post.Epoch)
	if post.State == cutover.Open || post.Finished {
		retire, err := mysqlsink.Retirement(ctx, s.conn, s.Lanes, s.Endpoint.Database(), post.Number)
		if err != nil {
			return s.wrap(err)
		}
		if retire != "" {
			script += retire + " AND @won=1;"
		}
	}
	gate := s.admits(post.State)
	if gate != s.gate || post.State == cutover.Waiting {
		script += fmt.Sprintf("INSERT INTO _syncer.gates SELECT %d, %d FROM DUAL WHERE @won=1 ON DUPLICATE KEY UPDATE admits=%[2]d;", s.id(), gate)
	}
	results, err := s.exec(ctx, "%sCOMMIT", script)
	for mysqlconn.Code(err) == errDeadlock {
		results, err = s.exec(ctx, "%sCOMMIT", script)
	}
	if err == nil && results[1].Affected != 1 {
		err = errTaken
	}
	if err != nil {
		s.Close() // The transaction may still be open.
		return s.wrap(err)
	}
	s.gate = gate
	return nil
}

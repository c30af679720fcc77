package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/route"
	"syncer/sink"
)

// Config says where a lane writes.
type Config struct {
	Pipeline string
	Name     string             // that its state is stored under, if not the pipeline's
	Endpoint mysqlconn.Endpoint // names the database
	Pool     *sql.DB            // on the same server
	Gate     *Gate              // shared with the pipeline's other lanes to that server, if any
	// Shards gives each table's shards in the whole store.
	Shards map[string][]route.Shard
}

// Lane is a pipeline's way into one database.
type Lane struct {
	pipeline, database string
	endpoint           mysqlconn.Endpoint
	pool               *sql.DB
	gate               *Gate
	shards             map[string][]route.Shard
	laneKey

	// The rest is set by Claim and used by Commit.
	*session
	loaders       []*loader       // each is nil until the copy needs it
	life          context.Context // of all the sessions
	hangUp        context.CancelFunc
	epoch, number uint64 // number is that of the last commit
	writers       map[sink.Destination]*writer
	// wary says that the last commit met rows that it did not expect, so that the
	// next should look before it writes.
	wary bool
}

// laneKey finds a lane's rows in `_syncer`: row is the SQL condition, and values their key.
type laneKey struct{ row, values string }

func newLaneKey(name, database string) laneKey {
	name, database = mysqlconn.QuoteText(name), mysqlconn.QuoteText(database)
	return laneKey{"pipeline=" + name + " AND db=" + database, name + "," + database}
}

// lockName names the user lock that the connection of an epoch holds, by which its
// successor finds it.
func (k laneKey) lockName(epoch uint64) string { return k.lockPrefix() + strconv.FormatUint(epoch, 10) }

func (k laneKey) lockPrefix() string {
	return fmt.Sprintf("syncer.lane.%016x.", xxhash.Sum64String(k.values))
}

// NewLane returns a lane that has yet to be claimed.
func NewLane(cfg Config) *Lane {
	return &Lane{
		pipeline: cfg.Pipeline, database: cfg.Endpoint.Database(), endpoint: cfg.Endpoint, pool: cfg.Pool, shards: cfg.Shards,
		gate: cmp.Or(cfg.Gate, NewGate()), laneKey: newLaneKey(cmp.Or(cfg.Name, cfg.Pipeline), cfg.Endpoint.Database()),
		writers: map[sink.Destination]*writer{}, hangUp: func() {}, loaders: make([]*loader, loadersPerLane(cfg.Shards)),
	}
}

// Close ends the lane's connections, and with it any open transaction.
func (l *Lane) Close() { l.hangUp() }

// Owner implements sink.Lane.
func (l *Lane) Owner(ctx context.Context) (sink.Owner, error) {
	var owner sink.Owner
	var stored int
	err := l.pool.QueryRowContext(ctx, "SELECT format, identity, epoch, turn, IFNULL(IS_USED_LOCK(CONCAT('"+l.lockPrefix()+"', epoch)), 0)"+
		" FROM _syncer.lanes WHERE "+l.row).
		Scan(&stored, &owner.Identity, &owner.Epoch, &owner.Turn, &owner.Connection)
	switch {
	case errors.Is(err, sql.ErrNoRows) || mysqlconn.Absent(err):
		return sink.Owner{}, nil
	case err != nil:
		return owner, l.wrap("read the checkpoint of", mysqlconn.Classify(err))
	case stored != format:
		return owner, fault.Problem{Where: "target " + l.endpoint.String(),
			What: fmt.Sprintf("its `_syncer` tables are in format %d, and this release reads format %d", stored, format),
			Fix:  "run the release that wrote them, or a later one"}
	}
	return owner, nil
}

// Claim implements sink.Lane. The connection it makes lasts until Close.
func (l *Lane) Claim(ctx context.Context, owner sink.Owner) (sink.State, error) {
	state, err := l.claim(ctx, owner)
	return state, l.wrap("claim", err)
}

func (l *Lane) claim(ctx context.Context, owner sink.Owner) (state sink.State, err error) {
	last, err := l.Owner(ctx)
	if err == nil {
		err = l.dial(ctx, owner.Epoch)
	}
	switch {
	case err != nil:
	case last.Epoch == 0:
		err = l.create(ctx)
	case last.Epoch < owner.Epoch && last.Turn <= owner.Turn:
		err = l.evict(ctx, l.conn, last.Epoch)
	}
	if err == nil {
		err = l.restoreKept(ctx)
	}
	if err != nil {
		return state, err
	}
	// The claim commits by itself, so a leader that freezes here holds no row lock.
	results, err := l.conn.Exec(ctx, fmt.Appendf(nil, "SET SESSION innodb_lock_wait_timeout=2;"+
		"UPDATE _syncer.lanes SET epoch=%d, turn=%d, identity=%s, commit_number=commit_number+1 WHERE %s AND epoch<%[1]d AND turn<=%[2]d;"+
		"SET SESSION innodb_lock_wait_timeout=DEFAULT",
		owner.Epoch, owner.Turn, mysqlconn.QuoteText(owner.Identity), l.row))
	if err != nil {
		return state, err
	}
	if results[1].Affected != 1 {
		return state, errFenced
	}
	l.epoch = owner.Epoch
	return l.readState(ctx)
}

var errFenced = fault.Transient(errors.New("another leader has claimed the lane"))

func (l *Lane) dial(ctx context.Context, epoch uint64) (err error) {
	l.life, l.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, l.hangUp)()
	l.session, err = openSession(ctx, l.life, l.endpoint, l.lockName(epoch))
	return err
}

// creating keeps this process's lanes from creating `_syncer` at once: two
// CREATE TABLE IF NOT EXISTS of one name can deadlock.
var creating sync.Mutex

func (l *Lane) create(ctx context.Context) error {
	creating.Lock()
	defer creating.Unlock()
	insert := fmt.Sprintf("INSERT INTO _syncer.lanes (pipeline, db, format, identity, epoch, commit_number, checkpoint)"+
		" VALUES (%s, %d, '', 0, 0, '{}') ON DUPLICATE KEY UPDATE db=db", l.values, format)
	_, err := l.pool.ExecContext(ctx, insert)
	if !mysqlconn.Absent(err) {
		return mysqlconn.Classify(err)
	}
	for _, statement := range append(stateSchema[:len(stateSchema):len(stateSchema)], insert) {
		if _, err := l.pool.ExecContext(ctx, statement); err != nil {
			return mysqlconn.Classify(err)
		}
	}
	return nil
}

func (l *Lane) readState(ctx context.Context) (sink.State, error) {
	state := sink.State{Notes: sink.Notes{}}
	err := l.conn.Query(ctx, fmt.Appendf(nil,
		"SELECT commit_number, checkpoint, (SELECT IFNULL(MAX(commit_number), 0) FROM _syncer.doubts WHERE %s) FROM _syncer.lanes WHERE %[1]s", l.row),
		func(row change.Row) error {
			var errNumber, errDoubt error
			l.number, errNumber = strconv.ParseUint(string(row.Value(0)), 10, 64)
			state.LastDoubt, errDoubt = strconv.ParseUint(string(row.Value(2)), 10, 64)
			return errors.Join(errNumber, errDoubt, json.Unmarshal(row.Value(1), &state.Checkpoint))
		})
	if err != nil {
		return state, err
	}
	return state, l.conn.Query(ctx, []byte("SELECT name, record FROM _syncer.notes WHERE "+l.row), func(row change.Row) error {
		state.Notes[string(row.Value(0))] = []byte(string(row.Value(1)))
		return nil
	})
}

func (l *Lane) wrap(doing string, err error) error {
	if err == nil || errors.As(err, new(fault.Problem)) {
		return err
	}
	return fmt.Errorf("%s target %s: %w", doing, l.endpoint, err)
}

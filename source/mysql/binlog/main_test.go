package binlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/position"
	"syncer/source"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// TestReleases runs every check that depends on how a release writes its log.
// They take turns on one server, so each sees only its own transactions.
func TestReleases(t *testing.T) {
	t.Parallel()
	checks := []struct {
		name string
		run  func(*testing.T, *testbed.MySQL)
	}{
		{"values", checkValues},
		{"table features", checkTableFeatures},
		{"shapes", checkShapes},
		{"statements", checkStatements},
		{"savepoints", checkSavepoints},
		{"xa", checkXA},
		{"tags", checkTags},
		{"rotation", checkRotation},
		{"partial rows", checkPartialRows},
		{"history", checkHistory},
	}
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Own(t, testbed.Options{Version: version, Flags: []string{"--secure-file-priv=" + os.TempDir()}})
			for _, check := range checks {
				t.Run(check.name, func(t *testing.T) { check.run(t, server) })
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func endpoint(dsn string) mysqlconn.Endpoint {
	return must(mysqlconn.ParseEndpoint(dsn, mysqlconn.Options{}))
}

func executed(t testing.TB, db *mysqltest.DB) position.Set {
	return must(position.Parse(db.Value(t, "SELECT @@gtid_executed")))
}

func shardAt(database, table, of string, index int) source.Shard {
	return source.Shard{Database: database, Table: table, Of: of, Index: index}
}

func tablesOf(db *mysqltest.DB, names ...string) []source.Shard {
	var tables []source.Shard
	for _, name := range names {
		tables = append(tables, shardAt(db.Name, name, name, 0))
	}
	return tables
}

// recording keeps copies of what is delivered.
type recording struct {
	mu           sync.Mutex
	transactions []change.Transaction
	rotations    int
}

func (r *recording) deliver(block change.Block) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, txn := range block.Transactions {
		txn.Changes = slices.Clone(txn.Changes)
		for i := range txn.Changes {
			c := &txn.Changes[i]
			c.Before, c.After = bytes.Clone(c.Before), bytes.Clone(c.After)
		}
		r.transactions = append(r.transactions, txn)
	}
	if block.Rotated {
		r.rotations++
	}
	return nil
}

var errCaughtUp = errors.New("caught up")

// read follows from a position to the server's present one, or to a fault. It
// fails the test if a GTID comes twice.
func read(t testing.TB, db *mysqltest.DB, tables []source.Shard, from position.Set) (*recording, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	var r recording
	end, seen := executed(t, db), from.Clone()
	err := Follow(ctx, endpoint(db.DSN), tables, from, func(block change.Block) error {
		for _, txn := range block.Transactions {
			if seen.Has(txn.GTID) {
				t.Errorf("%s was delivered again", txn.GTID)
			}
			if age := time.Since(txn.Committed); age < 0 || age > time.Hour {
				t.Errorf("%s was committed at %s", txn.GTID, txn.Committed)
			}
			if !txn.More {
				seen.Add(txn.GTID)
			}
		}
		if _ = r.deliver(block); seen.Contains(end) {
			return errCaughtUp
		}
		return nil
	})
	if errors.Is(err, errCaughtUp) {
		err = nil
	}
	return &r, err
}

// logged runs statements in one session, and returns what is delivered for them.
func logged(t testing.TB, db *mysqltest.DB, tables []source.Shard, statements ...string) []change.Transaction {
	t.Helper()
	from := executed(t, db)
	db.Exec(t, statements...)
	r, err := read(t, db, tables, from)
	if err != nil {
		t.Fatal(err)
	}
	return r.transactions
}

// outline spells a transaction as in "+1,a -2,b 3,c>3,d": its inserts, deletes
// and updates, after its flags and the first word of each statement.
func outline(txn change.Transaction) string {
	var words []string
	for word, set := range map[string]bool{"prepared": txn.Prepared, "resolves": !txn.Resolves.IsZero(), "unseen": txn.Unseen} {
		if set {
			words = append(words, word)
		}
	}
	for _, s := range txn.Statements {
		words = append(words, strings.Fields(s.SQL)[0])
	}
	spell := func(row change.Row) string {
		var values []string
		for _, v := range row.Values(nil) {
			values = append(values, string(v))
		}
		return strings.Join(values, ",")
	}
	for _, c := range txn.Changes {
		switch {
		case c.Before == nil:
			words = append(words, "+"+spell(c.After))
		case c.After == nil:
			words = append(words, "-"+spell(c.Before))
		default:
			words = append(words, spell(c.Before)+">"+spell(c.After))
		}
	}
	return strings.Join(words, " ")
}

func wantOutlines(t testing.TB, transactions []change.Transaction, want ...string) {
	t.Helper()
	var got []string
	for _, txn := range transactions {
		got = append(got, outline(txn))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("delivered\n%q\nwant\n%q", got, want)
	}
}

func wantProblem(t testing.TB, err error, mentions ...string) {
	t.Helper()
	if !errors.As(err, new(fault.Problem)) || fault.IsTransient(err) {
		t.Fatalf("got %v, want a problem that stops the pipeline", err)
	}
	for _, words := range append(mentions, "syncer recopy") {
		if !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("%q does not mention %q", err, words)
		}
	}
}

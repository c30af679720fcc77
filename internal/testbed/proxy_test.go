package testbed_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestProxy(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	proxy := mysqltest.Proxy(t, db.Server)
	connect := func(t *testing.T) *sql.Conn {
		pool, err := sql.Open("mysql", proxy.DSN(db.Name)+"?multiStatements=true")
		if err != nil {
			t.Fatal(err)
		}
		conn, err := pool.Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = conn.Close(), pool.Close() })
		return conn
	}

	t.Run("cut", func(t *testing.T) {
		conn := connect(t)
		proxy.Cut()
		if conn.PingContext(t.Context()) == nil {
			t.Fatal("the connection survived")
		}
	})
	t.Run("delay", func(t *testing.T) {
		const roundTrip = 20 * time.Millisecond
		proxy.Delay(roundTrip)
		conn := connect(t)
		proxy.Delay(0)
		sent := strings.Repeat("0123456789", 100_000)
		var echoed string
		began := time.Now()
		if err := conn.QueryRowContext(t.Context(), "SELECT '"+sent+"'").Scan(&echoed); err != nil || echoed != sent {
			t.Fatalf("got %d of %d bytes back: %v", len(echoed), len(sent), err)
		}
		if took := time.Since(began); took < roundTrip {
			t.Fatalf("answered after only %s", took)
		}
	})
	t.Run("stall", func(t *testing.T) {
		conn := connect(t)
		proxy.Stall()
		answered := make(chan error)
		go func() { answered <- conn.PingContext(t.Context()) }()
		select {
		case err := <-answered:
			t.Fatalf("answered during the stall: %v", err)
		case <-time.After(200 * time.Millisecond):
		}
		proxy.Restore()
		if err := <-answered; err != nil {
			t.Fatal(err)
		}
	})
	t.Run("blackhole", func(t *testing.T) {
		conn := connect(t)
		proxy.Blackhole()
		proxy.Restore()
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := conn.PingContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("want silence, got %v", err)
		}
	})
	t.Run("lost reply to a commit", func(t *testing.T) {
		conn := connect(t)
		lost := proxy.DropCommitReply()
		if _, err := conn.ExecContext(t.Context(), "BEGIN; INSERT INTO t VALUES (1); DO SLEEP(0.1); COMMIT"); err == nil {
			t.Fatal("the client heard the reply")
		}
		<-lost
		if got := db.Value(t, "SELECT COUNT(*) FROM t"); got != "1" {
			t.Fatal("the transaction did not commit")
		}
	})
}

func TestReplicaFollowsUntilPromoted(t *testing.T) {
	source := mysqltest.NewDB(t, mysqltest.Own(t, testbed.Options{}))
	replica := mysqltest.Replica(t, source.Server)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	mysqltest.CatchUp(t, replica, source.Server)
	copied := testbed.Table{Server: replica, Database: source.Name, Name: "t"}
	mysqltest.WantEqual(t, testbed.Comparison{Sources: source.Tables("t"), Shards: []testbed.Table{copied}})

	write := "INSERT INTO " + copied.String() + " VALUES (2)"
	if _, err := replica.Admin().ExecContext(t.Context(), write); err == nil {
		t.Fatal("the replica took a write")
	}
	if err := replica.Promote(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := replica.Admin().ExecContext(t.Context(), write); err != nil {
		t.Fatal(err)
	}
}

package e2e

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func promoteReplica(t *testing.T, replica *testbed.MySQL) {
	t.Helper()
	if err := replica.Promote(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// replicatedSource is a running move whose source has a replica among its failover addresses.
func replicatedSource(t *testing.T) (m *move, primary, replica *testbed.MySQL) {
	primary = mysqltest.Own(t, testbed.Options{})
	replica = mysqltest.Replica(t, primary)
	target := mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	m = newMove(t, testbed.Table{Server: primary, Database: "shop", Name: "orders"}, target.Server, target.Name)
	m.start(t, mysqlEntry(primary.DSN("shop"), replica), mysqlEntry(target.DSN))
	m.comparison.Sources[0].Server = replica
	return m, primary, replica
}

func TestSourceFailoverResumesByGTID(t *testing.T) {
	t.Parallel()
	m, primary, replica := replicatedSource(t)
	m.write(t)
	m.stopWriting(t)
	mysqltest.CatchUp(t, replica, primary)
	primary.Kill()
	m.awaitStuck(t, "retrying")
	promoteReplica(t, replica)
	asRoot(t, replica, "UPDATE shop.orders SET user_id = user_id + 1 WHERE id % 3 = 0")
	m.wantEqual(t)
}

// The old primary stays up and its connections stay open, yet it will never send another change.
func TestSourceSwitchoverIsNoticed(t *testing.T) {
	t.Parallel()
	m, primary, replica := replicatedSource(t)
	asRoot(t, primary, "SET GLOBAL super_read_only = ON")
	mysqltest.CatchUp(t, replica, primary)
	promoteReplica(t, replica)
	asRoot(t, replica, "UPDATE shop.orders SET user_id = user_id + 1 WHERE id % 3 = 0")
	m.wantEqual(t)
}

func TestNewPrimaryThatLacksAppliedTransactionsStopsUntilRecopy(t *testing.T) {
	t.Parallel()
	m, primary, replica := replicatedSource(t)
	mysqltest.CatchUp(t, replica, primary)
	asRoot(t, replica, "STOP REPLICA")
	m.write(t)
	m.stopWriting(t)
	m.node.Wait(t, "reshard")
	primary.Kill()
	promoteReplica(t, replica)
	wantMentions(t, m.awaitStuck(t, "stopped"), "lacks", "recopy")

	m.book.Table.Server = replica
	m.write(t)
	m.node.Run(t, "recopy", "reshard").Want(t, 0)
	m.settle(t)
}

func TestTargetFailoverToAReplicaThatLagged(t *testing.T) {
	t.Parallel()
	source, primary := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.Own(t, testbed.Options{})
	replica := mysqltest.Replica(t, primary)
	m := newMove(t, source.Table("orders"), replica, "shards")
	m.start(t, mysqlEntry(source.DSN), mysqlEntry(primary.DSN("shards"), replica))
	m.write(t)
	mysqltest.CatchUp(t, replica, primary)
	asRoot(t, replica, "STOP REPLICA")
	m.awaitWrites(t)
	m.node.Wait(t, "reshard")

	asRoot(t, primary, "SET GLOBAL super_read_only = ON")
	wantMentions(t, m.awaitStuck(t, "retrying"), "read-only")
	promoteReplica(t, replica)
	m.awaitWrites(t)
	m.settle(t)
}

func TestPurgedBinlogStopsUntilRecopy(t *testing.T) {
	t.Parallel()
	source := mysqltest.Own(t, testbed.Options{Flags: []string{"--binlog-expire-logs-seconds=7200"}})
	target := mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	m := newMove(t, testbed.Table{Server: source, Database: "shop", Name: "orders"}, target.Server, target.Name)
	m.start(t, mysqlEntry(source.DSN("shop")), mysqlEntry(target.DSN))
	wantRetention(t, m, 2*time.Hour)

	m.node.Stop(t)
	m.write(t)
	asRoot(t, source, "DELETE FROM shop.orders WHERE id % 7 = 0")
	needed, err := source.Executed(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	mysqltest.Eventually(t, "the purge, which spares a log in use", func() error {
		asRoot(t, source, "FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		var gone bool
		err := source.Admin().QueryRowContext(t.Context(), "SELECT GTID_SUBSET('"+needed+"', @@gtid_purged)").Scan(&gone)
		if err == nil && !gone {
			err = errors.New("some of the log remains")
		}
		return err
	})
	m.node.Start(t)
	wantMentions(t, m.awaitStuck(t, "stopped"), "purged", "`syncer recopy reshard`")
	m.node.Run(t, "recopy", "reshard").Want(t, 0)
	m.settle(t)
}

func wantRetention(t *testing.T, m *move, retention time.Duration) {
	t.Helper()
	var status struct {
		Sources []struct {
			Until time.Time `json:"retained_until"`
		}
	}
	text := m.node.Run(t, "status", "reshard", "--json").Want(t, 0).Stdout
	if err := json.Unmarshal([]byte(text), &status); err != nil || len(status.Sources) != 1 {
		t.Fatalf("status = %s, %v", text, err)
	}
	if left := time.Until(status.Sources[0].Until); left > retention+time.Minute || left < retention/2 {
		t.Errorf("%s of a retention of %s is left", left, retention)
	}
}

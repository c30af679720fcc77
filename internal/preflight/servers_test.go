package preflight

import (
	"fmt"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestSettingsAndPrivilegesOnEveryRelease(t *testing.T) {
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Own(t, testbed.Options{Version: version, Flags: []string{"--binlog-ignore-db=hidden", "--binlog-transaction-compression"}})
			source := mysqltest.NewDB(t, server)
			source.Exec(t, "CREATE TABLE t (id INT NOT NULL UNIQUE)", "CREATE USER reader, writer", "CREATE DATABASE hidden", "CREATE TABLE hidden.t LIKE t",
				`SET GLOBAL binlog_format = 'MIXED', binlog_row_image = 'MINIMAL', binlog_row_metadata = 'MINIMAL',
				binlog_row_value_options = 'PARTIAL_JSON', sql_generate_invisible_primary_key = ON`)
			as := func(user, database string) string { return fmt.Sprintf("%s@tcp(%s)/%s", user, server.Addr(), database) }
			file := plain(t, as("reader", source.Name), as("writer", "shard"))
			applyFixes(t, server, wantProblems(t, file, "binlog_format is MIXED", "binlog_row_image", "binlog_row_metadata",
				"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'reader'@'%'", "GRANT SELECT ON", "ON `shard`.*", "DROP ON `_syncer`.*"))
			applyFixes(t, server, wantProblems(t, file, "sql_generate_invisible_primary_key"))
			wantProblems(t, file)
			wantProblems(t, plain(t, server.DSN("hidden"), server.DSN("shard")), "binlog-ignore-db")
			if got := source.Value(t, "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name IN ('shard', '_syncer')"); got != "0" {
				t.Errorf("the check created %s databases", got)
			}
		})
	}
}

func TestSourceWithoutABinlog(t *testing.T) {
	t.Parallel()
	source := mysqltest.NewDB(t, mysqltest.Own(t, testbed.Options{Flags: []string{"--skip-log-bin", "--gtid-mode=OFF"}}))
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	wantProblems(t, plain(t, source.DSN, source.Server.DSN("copy")), "log_bin is OFF", "gtid_mode is OFF")
}

func TestRolesPatternsAndRevokes(t *testing.T) {
	t.Parallel()
	server := mysqltest.Own(t, testbed.Options{})
	source := mysqltest.NewDB(t, server)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT)", "CREATE ROLE inner_role, outer_role", "CREATE USER app",
		"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO inner_role", "GRANT ALL ON `sh\\_%`.* TO inner_role", "GRANT ALL ON `%syncer`.* TO inner_role",
		"GRANT inner_role TO outer_role", "GRANT outer_role TO app", "GRANT SELECT (id) ON t TO app")
	to := func(database string) string { return fmt.Sprintf("app@tcp(%s)/%s", server.Addr(), database) }
	file := plain(t, to(source.Name), to("sh_0"))
	wantProblems(t, file, "REPLICATION SLAVE", "lacks SELECT", "sh_0", "_syncer") // the role is not active
	source.Exec(t, "SET DEFAULT ROLE outer_role TO app")
	wantProblems(t, file, "lacks SELECT")
	source.Exec(t, "GRANT SELECT ON t TO app")
	wantProblems(t, file)
	wantProblems(t, plain(t, to(source.Name), to("shx0")), "shx0")
	source.Exec(t, "SET GLOBAL partial_revokes = ON")
	wantProblems(t, file, "sh_0", "_syncer") // patterns are now plain names
	source.Exec(t, "GRANT ALL ON *.* TO app", "REVOKE INDEX ON sh_0.* FROM app")
	wantProblems(t, file, "lacks INDEX on `sh_0`.*")
}

func TestReplicaAsSourceAndAsTarget(t *testing.T) {
	t.Parallel()
	primary := mysqltest.Own(t, testbed.Options{})
	replica := mysqltest.Own(t, testbed.Options{Flags: []string{"--log-replica-updates=OFF", "--max-allowed-packet=4M", "--binlog-do-db=other"}})
	db := mysqltest.NewDB(t, primary)
	db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	if err := replica.Replicate(t.Context(), primary); err != nil {
		t.Fatal(err)
	}
	mysqltest.CatchUp(t, replica, primary)
	wantProblems(t, plain(t, replica.DSN(db.Name), primary.DSN("copy")), "log_replica_updates", "binlog-do-db")
	wantProblems(t, plain(t, db.DSN, replica.DSN("copy")), "read-only", "max_allowed_packet is 4194304")

	db.Exec(t, "CREATE USER idle")
	mysqltest.CatchUp(t, replica, primary)
	wantProblems(t, parse(t, "stores: {old: {mysql: [{dsn: %q, replicas: ['idle@tcp(%s)/%s']}]}, new: {mysql: [%q]}}\n"+
		"pipelines: {p: {from: old, to: new, tables: [t], copy: {from_replica: true}}}", db.DSN, replica.Addr(), db.Name, primary.DSN("copy")),
		"lacks SELECT", "lacks REPLICATION CLIENT")
}

func TestUnreachableIsToldFromRefused(t *testing.T) {
	source, target := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT)")
	down := mysqltest.Proxy(t, target.Server)
	down.Refuse()
	report := Check(t.Context(), plain(t, source.DSN, down.DSN(target.Name)))
	wantFindings(t, report.Unreachable, "store new, server "+down.Addr())
	wantFindings(t, report.Problems)
	wantFindings(t, report.Warnings, "no usable key") // its copy may have begun

	wantProblems(t, plain(t, source.DSN, fmt.Sprintf("root:wrong@tcp(%s)/x", target.Server.Addr())), "Access denied", "no usable key")
}

func TestSupportedVersions(t *testing.T) {
	for version, want := range map[string]bool{
		"8.0.22": true, "8.0.33-25-log": true, "8.4.2": true, "9.6.0-commercial": true, "10.1.0": true,
		"8.0.9": false, "5.7.44-log": false, "10.11.6-MariaDB": false, "8.0.30-TiDB-v8.5.0": false, "": false,
	} {
		if s := (server{variables: map[string]string{"version": version}}); s.supported() != want {
			t.Errorf("%q is supported: %t", version, !want)
		}
	}
}

func TestQuestionMarkMemberNeedsTemporaryTables(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	source := mysqltest.NewDB(t, server)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, answer ENUM('yes', 'why?') CHARACTER SET utf8mb4)", "CREATE USER prober",
		"GRANT REPLICATION SLAVE, REPLICATION CLIENT, SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON *.* TO prober")
	as := func(database string) string { return fmt.Sprintf("prober@tcp(%s)/%s", server.Addr(), database) }
	file := plain(t, as(source.Name), as("probed"))
	applyFixes(t, server, wantProblems(t, file, "TEMPORARY TABLES on `"+source.Name, "TEMPORARY TABLES on `probed`", "TEMPORARY TABLES on `_syncer`"))
	wantProblems(t, file)
}

package e2e

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// publishFile describes the pipeline "publish", with more of its settings after the tables.
func publishFile(t *testing.T, from, to, tablesAndMore string) string {
	return syncertest.File(t, "stores:\n  shop: %s\n  events: %s\npipelines:\n  publish: {from: shop, to: events, tables: %s}\n", from, to, tablesAndMore)
}

// wantPublished compares what a consumer of Debezium's format makes of the records with MySQL's own rendering of the orders.
func wantPublished(t *testing.T, from shardSet, records []kafkatest.Record) {
	t.Helper()
	got, orders := kafkatest.Rows(t, records), 0
	for _, table := range from.tables() {
		var want map[string]string
		var text []byte
		err := table.Server.Admin().QueryRowContext(t.Context(),
			`SELECT JSON_OBJECTAGG(CONCAT('{"id":', id, '}'), CONCAT_WS(' ', user_id, seller_id, status, JSON_QUOTE(CONCAT(amount)), JSON_QUOTE(address))) FROM `+table.String()).Scan(&text)
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatal(err)
		}
		for key, values := range want {
			row := got[key]
			if have := fmt.Sprintf("%s %s %s %s %s", row["user_id"], row["seller_id"], row["status"], row["amount"], row["address"]); have != values {
				t.Fatalf("order %s is %s in the topic and %s in MySQL", key, have, values)
			}
		}
		orders += len(want)
	}
	if len(got) != orders {
		t.Fatalf("the topic has %d orders and MySQL %d", len(got), orders)
	}
}

func TestPublishingSurvivesKillsOutagesAndRowsThatMove(t *testing.T) {
	t.Parallel()
	seed := crashSeed(t)
	random, from, kafka := rand.New(rand.NewPCG(seed, 0)), spread(t, 2, 0, 1), kafkatest.Own(t)
	app := startApplication(t, from.load(t, 6000, seed), 200)
	node := syncertest.NewNode(t, publishFile(t, from.store(), kafka.Store("compression: lz4"), "[orders], copy: {rows_per_second: 3000}"))
	tables := from.tables()
	for round := range 6 {
		node.Start(t)
		node.Await(t, "publish", "rows to flow", func(s testbed.PipelineStatus) bool { return s.State == "copying" || s.State == "streaming" })
		if round == 3 {
			kafka.Down()
			if status := node.AwaitState(t, "publish", "retrying"); status.Lag != nil {
				t.Errorf("the lag is %v while the brokers are down", *status.Lag)
			}
			kafka.Up()
			node.AwaitState(t, "publish", "streaming")
		}
		// Each arrives in its new shard before it leaves the old, so its last record is a delete.
		here, there := round%2, (round+1)%2
		from.databases[there].Exec(t, fmt.Sprintf("INSERT INTO %s VALUES (5000000000, %d, 1, 0, 0, 'move %d', NOW(), NOW())", tables[there], there, round))
		from.databases[here].Exec(t, fmt.Sprintf("DELETE FROM %s WHERE id = 5000000000", tables[here]))
		kafka.ShufflePartitionLeaders()
		time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
		node.Kill()
	}
	node.Start(t)
	node.Wait(t, "publish")
	node.Run(t, "verify", "publish").Want(t, 0)
	app.stop(t)
	node.Wait(t, "publish")
	wantPublished(t, from, kafka.Read(t, "orders"))
}

func TestAThawedPublisherCannotPutOldRowsLast(t *testing.T) {
	t.Parallel()
	from, kafka := spread(t, 1, 0), kafkatest.Any(t)
	app := startApplication(t, from.load(t, 500, 1), 300)
	file := publishFile(t, from.store(), kafka.Store(), "[orders]")
	c := new(trio)
	var peers []string
	for _, id := range []string{"a", "b", "c"} {
		m := &member{Node: syncertest.NewNode(t, file), id: id, raft: freeAddr(t)}
		c.members, peers = append(c.members, m), append(peers, id+"="+m.raft)
	}
	for _, m := range c.members {
		m.flags = []string{"--node", m.id, "--raft", m.raft, "--peers", strings.Join(peers, ",")}
	}
	c.startAll(t)
	leader := c.whole(t)
	leader.Wait(t, "publish")
	leader.Signal(syscall.SIGSTOP)
	successor := agree(t, c.others(leader)...)
	app.awaitKeyChanges(t)
	app.stop(t)
	successor.Wait(t, "publish")
	leader.Signal(syscall.SIGCONT)
	c.whole(t).Wait(t, "publish")
	records := kafkatest.Standing(t, kafka.Read(t, "orders"))
	wantPublished(t, from, records)
	epochs, copiedIn := map[uint64]bool{}, map[uint64]bool{}
	for _, r := range records {
		if epochs[r.Order(t)[0]] = true; r.Value != nil && r.Envelope(t).Op == "r" {
			copiedIn[r.Order(t)[0]] = true
		}
	}
	if len(epochs) < 2 || len(copiedIn) != 1 {
		t.Errorf("records of epochs %v, and a copy in %v", epochs, copiedIn)
	}
}

// publishing is a table t whose pipeline has caught up.
type publishing struct {
	*syncertest.Node
	db    *mysqltest.DB
	kafka *kafkatest.Cluster
	seen  []kafkatest.Record
}

func startPublishing(t *testing.T, kafka *kafkatest.Cluster, storeSettings, pipelineSettings string, statements ...string) *publishing {
	p := &publishing{db: mysqltest.NewDB(t, mysqltest.Shared(t, 0)), kafka: kafka}
	p.db.Exec(t, statements...)
	p.Node = syncertest.Start(t, p.file(t, storeSettings, pipelineSettings))
	p.Wait(t, "publish")
	return p
}

func (p *publishing) file(t *testing.T, storeSettings, pipelineSettings string) string {
	return publishFile(t, fmt.Sprintf("{mysql: [%q]}", p.db.DSN), p.kafka.Store("partitions: 1", storeSettings), "[t], "+pipelineSettings)
}

// wantNews checks the records since its last call, each as its op and its row, or "tombstone".
func (p *publishing) wantNews(t *testing.T, want ...string) {
	t.Helper()
	p.Wait(t, "publish")
	all := p.kafka.Read(t, "t")
	var got []string
	for _, r := range all[len(p.seen):] {
		if r.Value == nil {
			got = append(got, "tombstone")
			continue
		}
		e := r.Envelope(t)
		if e.After == nil {
			e.After = e.Before
		}
		row, _ := json.Marshal(e.After)
		got = append(got, e.Op+strings.ReplaceAll(string(row), `"`, ""))
	}
	if p.seen = all; !slices.Equal(got, want) {
		t.Fatalf("published %.200q\nwant      %.200q\n%s", got, want, p.Log())
	}
}

const smallTable = "CREATE TABLE t (id INT PRIMARY KEY, v MEDIUMTEXT); INSERT t VALUES (1, 'a'), (2, 'b')"

func TestEveryChangeIsPublishedOnceAndSchemaChangesFlow(t *testing.T) {
	t.Parallel()
	p := startPublishing(t, kafkatest.Any(t), "", "", smallTable+"; ALTER TABLE t PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (99))")
	p.wantNews(t, "r{id:1,v:a}", "r{id:2,v:b}")
	p.db.Exec(t, "BEGIN", "INSERT t VALUES (3, 'c')", "UPDATE t SET v = 'd' WHERE id = 3", "UPDATE t SET id = 4 WHERE id = 3", "COMMIT")
	p.wantNews(t, "c{id:3,v:c}", "u{id:3,v:d}", "d{id:3,v:d}", "tombstone", "c{id:4,v:d}")

	p.db.Exec(t, "ALTER TABLE t ADD at DATETIME(6) DEFAULT '1970-01-01 00:00:01'", "UPDATE t SET v = 'e' WHERE id = 1",
		"ALTER TABLE t ADD PARTITION (PARTITION q VALUES LESS THAN (999))", "ALTER TABLE t RENAME COLUMN v TO w", "UPDATE t SET w = 'f' WHERE id = 1",
		"ALTER TABLE t DROP at", "UPDATE t SET w = 'g' WHERE id = 1")
	p.wantNews(t, "u{at:1000000,id:1,v:e}", "u{at:1000000,id:1,w:f}", "u{id:1,w:g}")
	p.Run(t, "verify", "publish").Want(t, 0)

	p.Stop(t)
	p.db.Exec(t, "DELETE FROM t WHERE id > 1")
	p.Once(t).Want(t, 0)
	p.Start(t)
	p.wantNews(t, "d{id:2,w:b}", "tombstone", "d{id:4,w:d}", "tombstone")

	p.db.Exec(t, "TRUNCATE t")
	p.AwaitState(t, "publish", "stopped")
	p.Run(t, "ddl", "publish", "apply").Want(t, 0)
	p.wantNews(t, "d{id:1,w:null}", "tombstone")
}

func TestVerifyRepairAndRecopyMendATopic(t *testing.T) {
	t.Parallel()
	p := startPublishing(t, kafkatest.Own(t), "", "", smallTable)
	p.wantNews(t, "r{id:1,v:a}", "r{id:2,v:b}")
	p.db.Exec(t, "SET sql_log_bin = 0", "UPDATE t SET v = 'x' WHERE id = 1", "DELETE FROM t WHERE id = 2", "INSERT t VALUES (3, 'c')")
	wantMentions(t, p.Run(t, "verify", "publish").Want(t, 1).Stdout, "id=1", "id=2", "id=3")
	p.Run(t, "verify", "publish", "--repair").Want(t, 0)
	p.Run(t, "verify", "publish").Want(t, 0)
	p.seen = p.kafka.Read(t, "t")
	if rows := kafkatest.Rows(t, p.seen); len(p.seen) != 6 || len(rows) != 2 || string(rows[`{"id":1}`]["v"]) != `"x"` {
		t.Fatalf("after the repair, %d records leave %s", len(p.seen), rows)
	}

	p.db.Exec(t, "SET sql_log_bin = 0", "DELETE FROM t WHERE id = 1", "INSERT t VALUES (4, 'd')")
	p.Run(t, "recopy", "publish").Want(t, 0)
	p.wantNews(t, "d{id:1,v:null}", "tombstone", "r{id:3,v:c}", "r{id:4,v:d}")

	// A node that has lost its data directory does the same, under a higher epoch.
	p.Kill()
	if err := os.RemoveAll(p.DataDir()); err != nil {
		t.Fatal(err)
	}
	p.db.Exec(t, "DELETE FROM t WHERE id = 3")
	p.Start(t)
	p.wantNews(t, "d{id:3,v:null}", "tombstone", "r{id:4,v:d}")
	if standing := kafkatest.Standing(t, p.seen); len(standing) != len(p.seen) {
		t.Errorf("only %d of %d records stand", len(standing), len(p.seen))
	}

	// So does one whose topic is made anew behind its back.
	p.Stop(t)
	if err := cmp.Or(p.kafka.DeleteTopic(p.kafka.Topic("t")), p.kafka.CreateTopic(p.kafka.Topic("t"), 1, nil)); err != nil {
		t.Fatal(err)
	}
	p.seen = nil
	p.Start(t)
	p.wantNews(t, "r{id:4,v:d}")
}

func TestAnOversizedRowStopsOrBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	const limit = "topic_config: {max.message.bytes: 10000}"
	p := startPublishing(t, kafkatest.Any(t), limit, "", smallTable)
	p.wantNews(t, "r{id:1,v:a}", "r{id:2,v:b}")
	p.db.Exec(t, "INSERT t VALUES (7, REPEAT('secret', 2000)), (8, REPEAT('secret', 2000))", "INSERT t VALUES (9, 'c')")
	wantMentions(t, p.AwaitState(t, "publish", "stopped").Error, "row id=7", "too large", "max.message.bytes", "dead_letters")

	p.Stop(t)
	p.File = p.file(t, limit, "dead_letters: true")
	p.Start(t)
	p.wantNews(t, "c{id:9,v:c}")
	p.Kill()
	p.Start(t)
	p.wantNews(t)
	wantMentions(t, p.Run(t, "dead-letters", "publish").Want(t, 1).Stdout, "id=7", "id=8", "too large")
	wantMentions(t, p.Run(t, "status").Stdout, "2 rows are set aside")

	p.db.Exec(t, "SET sql_log_bin = 0", "UPDATE t SET v = 'short' WHERE id = 7")
	p.Run(t, "dead-letters", "publish", "replay").Want(t, 0)
	p.wantNews(t, "r{id:7,v:short}")
	if left := p.Run(t, "dead-letters", "publish", "--json").Want(t, 1).Stdout; strings.Contains(left, "id=7") || !strings.Contains(left, "id=8") {
		t.Errorf("after the replay: %s", left)
	}
	p.Run(t, "dead-letters", "publish", "drop").Want(t, 2)
	p.Run(t, "dead-letters", "publish", "discard").Want(t, 0)
	p.Run(t, "dead-letters", "publish").Want(t, 0)
	if strings.Contains(p.Log(), "secret") {
		t.Error("a value is in the log")
	}
}

func TestCheckNamesWhatIsWrongWithAKafkaStore(t *testing.T) {
	t.Parallel()
	p := &publishing{db: mysqltest.NewDB(t, mysqltest.Shared(t, 0)), kafka: kafkatest.Own(t)}
	p.db.Exec(t, smallTable)
	if sound := syncertest.Run(t, "check", p.file(t, "replicas: 3", "")).Want(t, 0); strings.Contains(sound.Stdout, "warning") {
		t.Error(sound)
	}
	if err := p.kafka.CreateTopic(p.kafka.Topic("_syncer"), 1, nil); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, syncertest.Run(t, "check", p.file(t, "replicas: 4, layout: {t: {key: w}}", "")).Want(t, 1).Stdout,
		"no column w", "4 replicas, and there are 3 brokers", "cleanup.policy=compact")
	if p.kafka.TopicInfo(p.kafka.Topic("t")) != nil {
		t.Error("the check has created a topic")
	}
	p.kafka.Down()
	syncertest.Run(t, "check", p.file(t, "", "")).Want(t, 3)
}

func TestPublishingOverTLSWithEachSASLMechanism(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil) // Only its certificate for 127.0.0.1 is of use.
	certified.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	p := &publishing{db: mysqltest.NewDB(t, mysqltest.Shared(t, 0))}
	p.db.Exec(t, smallTable)
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		p.kafka = kafkatest.Own(t, kfake.TLS(&tls.Config{Certificates: certified.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser(mechanism, "app", "hunter2"))
		file := func(tls, password string) string {
			return p.file(t, fmt.Sprintf("tls: %s, sasl: {mechanism: %s, user: app, password: %s}", tls, mechanism, password), "")
		}
		syncertest.NewNode(t, file("{ca: "+ca+"}", "hunter2")).Once(t).Want(t, 0)
		if got := p.kafka.PartitionInfo(p.kafka.Topic("t"), 0).HighWatermark; got != 2 {
			t.Errorf("%s: %d records", mechanism, got)
		}
		if wrong := syncertest.Run(t, "check", file("{ca: "+ca+"}", "hunter3")); wrong.Code == 0 || strings.Contains(wrong.String(), "hunter") {
			t.Errorf("%s with a wrong password: %s", mechanism, wrong)
		}
		wantMentions(t, syncertest.Run(t, "check", file("true", "hunter2")).Want(t, 1).Stdout, "certificate")
	}
}

func TestAwkwardValuesArePublishedAsJSONAndVerify(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format: canal", "schemas: true, decimals: precise"} {
		p := startPublishing(t, kafkatest.Any(t), format, "", `CREATE TABLE t (id VARBINARY(8), n BIGINT UNSIGNED, d DECIMAL(65,30), f FLOAT, b BIT(64),
			e ENUM('é','"'), s SET('a','b'), day DATE, span TIME(6), at DATETIME(6), ts TIMESTAMP(2) NULL, y YEAR, l CHAR(3) CHARSET latin1,
			w TEXT CHARSET utf16, j JSON, g POINT, PRIMARY KEY (id, n))`, "SET sql_mode = ''",
			`INSERT t VALUES (x'00ff', ~0, -1e-30, 0.1, ~0, 2, 3, '0000-00-00', '-838:59:59', '9999-12-31 23:59:59.999999', '2038-01-19', 0, 'é', '😀',
			JSON_ARRAY(1.50, NOW(), x'00'), POINT(1, -2))`)
		p.db.Exec(t, "SET sql_mode = ''", "INSERT t (id, n) VALUES ('', 0)", "UPDATE t SET f = -3e38, e = 'neither', ts = 0, w = '\\0'")
		p.Wait(t, "publish")
		p.Run(t, "verify", "publish").Want(t, 0)
		records := p.kafka.Read(t, "t")
		if len(records) != 4 || slices.ContainsFunc(records, func(r kafkatest.Record) bool { return !json.Valid(r.Key) || !json.Valid(r.Value) }) ||
			!strings.Contains(string(records[0].Value), `"l":"é","w":"😀"`) {
			t.Errorf("%s: %d records, the first %s", format, len(records), records[0].Value)
		}
	}
}

func TestMoreDeletesInDoubtThanFitArePublishedByANewCopy(t *testing.T) {
	t.Parallel()
	kafka, db := kafkatest.Any(t), mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE t_0 (id VARBINARY(3000) PRIMARY KEY, n INT NOT NULL)", "CREATE TABLE t_1 LIKE t_0", "SET cte_max_recursion_depth = 4000",
		"INSERT t_0 WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < 3500) SELECT RPAD(n, 3000, '.'), 0 FROM s")
	from := fmt.Sprintf("{mysql: [%q], layout: {t: {key: n, route: mod, shards: 2}}}", db.DSN)
	node := syncertest.Start(t, publishFile(t, from, kafka.Store("compression: lz4"), "[t]"))
	node.Wait(t, "publish")
	db.Exec(t, "BEGIN", "INSERT t_1 SELECT id, 1 FROM t_0 ORDER BY id DESC LIMIT 1", "DELETE FROM t_0 ORDER BY id", "COMMIT")
	node.Wait(t, "publish")
	wantMentions(t, node.Log(), "more rows were in doubt")
	records := kafka.Read(t, "t")
	if rows := kafkatest.Rows(t, records); len(rows) != 1 {
		t.Errorf("%d records leave %d rows, want the one that moved", len(records), len(rows))
	}
}

func TestAnAccountThatOnlyReadsCanPublishSchemaChanges(t *testing.T) {
	p := &publishing{db: mysqltest.NewDB(t, mysqltest.Shared(t, 0)), kafka: kafkatest.Any(t)}
	p.db.Exec(t, smallTable)
	user := p.kafka.Prefix
	asRoot(t, p.db.Server, fmt.Sprintf("CREATE USER %s; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %[1]s; GRANT SELECT ON `%s`.* TO %[1]s", user, p.db.Name))
	p.db.DSN = strings.Replace(p.db.DSN, "root", user, 1)
	wantMentions(t, syncertest.Run(t, "check", p.file(t, "", "")).Want(t, 0).Stdout, "GRANT CREATE TEMPORARY TABLES")
	asRoot(t, p.db.Server, fmt.Sprintf("GRANT CREATE TEMPORARY TABLES ON `%s`.* TO %s", p.db.Name, user))
	p.Node = syncertest.Start(t, p.file(t, "", ""))
	p.wantNews(t, "r{id:1,v:a}", "r{id:2,v:b}")
	p.db.Exec(t, "ALTER TABLE t ADD flag BIT(1) DEFAULT 1, ADD CHECK (id > 0)", "DELETE FROM t WHERE id = 1")
	p.wantNews(t, "d{flag:true,id:1,v:a}", "tombstone")
}

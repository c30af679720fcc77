package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestSchemaChangesTravelDownTheChain(t *testing.T) {
	t.Parallel()
	f := newFanout(t, spread(t, 2, 0, 1), kafkatest.Any(t))
	f.table = "drop: [address]"
	f.origin.load(t, 400, 1)
	f.start(t)
	copied := metric(t, f.node, `syncer_copied_rows_total{pipeline="by-seller"`)

	// One order is written in both shapes in turn, and the last shard's change alters nothing.
	f.onShard(t, 0, "ALTER TABLE %s ADD note VARCHAR(20) AFTER id")
	f.onShard(t, 0, "UPDATE %s SET note = id, seller_id = seller_id + 1")
	f.onShard(t, 1, "UPDATE %s SET status = 3")
	f.node.Wait(t, "by-seller")
	f.node.Run(t, "pause", "by-seller").Want(t, 0)
	const columns = " (id, user_id, seller_id, status, amount, address, created_at, updated_at) "
	for turn := range 5 {
		f.onShard(t, (turn+1)%2, "DELETE FROM %s WHERE id = 7000")
		f.onShard(t, turn%2, "INSERT INTO %s"+columns+"VALUES (7000, 0, 4, %d, 0, '', NOW(), NOW())", turn)
		f.node.Wait(t, "publish")
	}
	f.node.Run(t, "resume", "by-seller").Want(t, 0)
	f.wantEqual(t)
	f.onShard(t, 1, "ALTER TABLE %s ADD note VARCHAR(20) AFTER id")
	f.onShard(t, 1, "UPDATE %s SET note = 'late'")
	f.wantEqual(t, "note")
	f.sellers[0].Exec(t, "DELETE FROM by_seller_0")
	f.node.Run(t, "verify", "by-seller", "--repair").Want(t, 0)
	f.wantEqual(t, "note")

	// Changes and the rows between them wait in the topic.
	f.node.Run(t, "pause", "by-seller").Want(t, 0)
	f.onEveryShard(t, "ALTER TABLE %s ADD points INT NOT NULL DEFAULT 7")
	f.onEveryShard(t, "UPDATE %s SET points = id %% 1000 WHERE id %% 2 = 0")
	f.onEveryShard(t, "ALTER TABLE %s MODIFY points BIGINT NOT NULL DEFAULT 7")
	f.onEveryShard(t, "UPDATE %s SET points = 1 << 40 WHERE id %% 3 = 0")
	f.node.Wait(t, "publish")
	f.node.Run(t, "resume", "by-seller").Want(t, 0)
	f.wantEqual(t, "note", "points")
	if now := metric(t, f.node, `syncer_copied_rows_total{pipeline="by-seller"`); now != copied || copied == 0 {
		t.Errorf("%v rows were copied at first, and %v in the end", copied, now)
	}

	f.onEveryShard(t, "ALTER TABLE %s DROP note")
	f.onEveryShard(t, "UPDATE %s SET status = 9")
	wantMentions(t, f.node.AwaitState(t, "by-seller", "stopped").Error, "drops column note", "syncer ddl by-seller apply")
	f.node.Run(t, "ddl", "by-seller", "apply").Want(t, 0)
	f.wantEqual(t, "points")
	wantValue(t, f.sellers[1], "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'note'", "0")
}

func TestIndexTableHasIndexesOfItsOwn(t *testing.T) {
	t.Parallel()
	f := newFanout(t, spread(t, 1, 0), kafkatest.Any(t))
	f.origin.load(t, 50, 1)
	f.onEveryShard(t, "ALTER TABLE %s DROP INDEX by_seller")
	f.table = "drop: [address]"
	wantIndexes := func(want string) {
		t.Helper()
		wantValue(t, f.sellers[1], `SELECT GROUP_CONCAT(index_name, ':', column_name, IF(collation = 'D', '-', '') ORDER BY index_name, seq_in_index)
			FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'by_seller_3' AND non_unique`, want)
	}
	f.start(t)
	wantIndexes("by_buyer:user_id,syncer_by_seller_id:seller_id")

	f.table = "drop: [address], indexes: {lost: [address]}"
	wantMentions(t, syncertest.Run(t, "check", f.file(t)).Stdout, "index lost", "no column address")
	f.table = "drop: [address], indexes: {latest: [seller_id, created_at DESC]}"
	f.start(t)
	wantIndexes("latest:seller_id,latest:created_at-")

	f.onEveryShard(t, "ALTER TABLE %s RENAME COLUMN updated_at TO changed_at, ADD KEY by_status (status)")
	f.wantEqual(t, "changed_at")
	wantIndexes("latest:seller_id,latest:created_at-")
}

func TestRespelledKeysAndSwappedUniqueValuesCrossPartitions(t *testing.T) {
	t.Parallel()
	from, to, kafka := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 2)), kafkatest.Any(t)
	from.Exec(t, "CREATE TABLE words (word VARCHAR(20) PRIMARY KEY, n INT)", "CREATE TABLE seats (id INT PRIMARY KEY, seat INT UNIQUE)",
		"INSERT INTO seats WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 500) SELECT n, n FROM c",
		"INSERT INTO words SELECT CONCAT('word', id), id FROM seats")
	node := syncertest.Start(t, syncertest.File(t, `
stores: {from: {mysql: [%q]}, events: %s, to: {mysql: [%q]}}
pipelines:
  publish: {from: from, to: events, tables: [words, seats]}
  move: {from: events, to: to, tables: [words, seats]}
`, from.DSN, kafka.Store(), to.DSN))
	node.Wait(t, "move")
	for _, spell := range []string{"UPPER", "LOWER"} {
		node.Run(t, "pause", "move").Want(t, 0) // A backlog is read one partition after another.
		from.Exec(t, "UPDATE words SET word = "+spell+"(word)", "UPDATE seats SET seat = seat + 1 ORDER BY seat DESC")
		node.Wait(t, "publish")
		node.Run(t, "resume", "move").Want(t, 0)
		node.Wait(t, "move")
		for _, table := range []string{"words", "seats"} {
			mysqltest.WantEqual(t, testbed.Comparison{Sources: from.Tables(table), Shards: to.Tables(table)})
		}
	}
}

// TestCasesThroughKafka takes every scenario that ends with equal rows through a
// topic. SYNCER_CASES names another folder of them.
func TestCasesThroughKafka(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("SYNCER_CASES"), "testdata/cases"), "*.sql"))
	if len(paths) == 0 {
		t.Fatal("there are no scenarios")
	}
	origin := mysqltest.Own(t, testbed.Options{Version: testbed.MySQL9, Flags: []string{"--default-time-zone=+09:30"}})
	target := mysqltest.Own(t, testbed.Options{Version: testbed.MySQL9, Flags: []string{"--default-time-zone=-04:00", "--character-set-server=latin1"}})
	for _, path := range paths {
		s := readScenario(t, path)
		if s.headers["expect"] != "same" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			source, kafka := mysqltest.NewDB(t, origin), kafkatest.Any(t)
			source.Exec(t, s.sections["setup"])
			move := s.newMove(t, source, target)
			var topics []string
			for i, table := range move.tables {
				topics = append(topics, fmt.Sprintf("%s: {topic: %s}", table, kafka.Topic(fmt.Sprint(i))))
			}
			move.file = syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  events: %s
  new: %s
pipelines:
  publish: {from: old, to: events, tables: [%s]}
  move: {from: events, to: new, tables: [%[4]s]}
`, source.DSN, kafka.Store("compression: lz4", "topic_config: {max.message.bytes: 67108864}", "layout: {"+strings.Join(topics, ", ")+"}"),
				move.store, strings.Join(move.tables, ", "))
			node := move.start(t)
			source.Exec(t, s.sections["live"])
			node.Wait(t, "move")
			move.wantRows(t, move.expect(t), "after the stream")
			move.wantColumns(t)
		})
	}
}

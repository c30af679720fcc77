package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"syncer/internal/engine/notes"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkaspec"
	"syncer/internal/kafkastate"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
	"syncer/position"
	"syncer/sink"
)

// released has a README that tells how its state came about.
const released = "testdata/released/"

func TestADeploymentOfTheFirstReleaseGoesOn(t *testing.T) {
	server, kafka := mysqltest.Own(t, testbed.Options{}), kafkatest.Own(t)
	db := mysqltest.NewDB(t, server)
	restoreMySQL(t, db, restoreTopics(t, kafka).Replace(readReleased(t, "mysql.sql")))
	t.Setenv("MYSQL", server.Addr())
	t.Setenv("KAFKA", kafka.Brokers[0])
	node := syncertest.NewNode(t, released+"pipelines.yaml")
	if err := os.CopyFS(node.DataDir(), os.DirFS(released+"data")); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, syncertest.Run(t, "kept", node.File, "move", "--within", "876000h").Want(t, 0).Stdout, "stray, repaired")
	const copies = "SELECT GROUP_CONCAT(pipeline, record->'$.begun' ORDER BY pipeline) FROM _syncer.notes WHERE name='table/orders'"
	const triggers = "SELECT GROUP_CONCAT(trigger_name ORDER BY trigger_name) FROM information_schema.triggers WHERE trigger_schema <> 'sys'"
	copied, armed := db.Value(t, copies), db.Value(t, triggers)

	node.Start(t)
	node.AwaitState(t, "by-seller", "paused")
	wantMentions(t, node.Run(t, "audit").Want(t, 0).Stdout, "switch", "verify", "pause")
	node.Run(t, "resume", "by-seller").Want(t, 0)
	db.Exec(t, "UPDATE shards.orders_1 SET rating=5 WHERE id=3")
	node.Wait(t, "move")
	node.Wait(t, "by-seller")

	table := func(database, name string) testbed.Table {
		return testbed.Table{Server: server, Database: database, Name: name}
	}
	shards := []testbed.Table{table("shards", "orders_0"), table("shards", "orders_1")}
	mysqltest.WantEqual(t, testbed.Comparison{Sources: []testbed.Table{table("shop", "orders")}, Shards: shards, Place: testbed.Mod("user_id", 2)})
	mysqltest.WantEqual(t, testbed.Comparison{Sources: shards, Shards: []testbed.Table{table("sellers", "orders_0"), table("sellers", "orders_1")},
		Place: testbed.Mod("seller_id", 2), Columns: []string{"id", "user_id", "seller_id", "note", "placed", "rating"}})
	node.Run(t, "verify", "publish").Want(t, 0)
	if now := db.Value(t, copies); now != copied {
		t.Errorf("the copies %s have become %s", copied, now)
	}
	mysqltest.Eventually(t, "the way back", func() error {
		if result := node.Run(t, "switch", "move", "--to", "old"); result.Code != 0 {
			return fmt.Errorf("switch ended with %s", result)
		}
		return nil
	})
	db.Exec(t, "DELETE FROM shop.orders")
	if now := db.Value(t, triggers); now != armed {
		t.Errorf("the triggers %s have become %s", armed, now)
	}
}

func TestEveryFieldThatTheFirstReleaseStoredIsRead(t *testing.T) {
	var records struct {
		Table      notes.Table         `json:"table note"`
		Cursor     notes.Cursor        `json:"cursor"`
		Doubts     []sink.Doubt        `json:"doubts"`
		Checkpoint position.Checkpoint `json:"checkpoint"`
		Entry      kafkastate.Entry    `json:"state topic entry"`
	}
	decoder := json.NewDecoder(strings.NewReader(readReleased(t, "records.json")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&records); err != nil {
		t.Fatal(err)
	}
}

func readReleased(t *testing.T, name string) string {
	text, err := os.ReadFile(released + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// restoreMySQL loads a dump outside the binlog, and fills that with empty transactions under the dumped server's GTIDs.
func restoreMySQL(t *testing.T, db *mysqltest.DB, dump string) {
	executed := regexp.MustCompile(`gtid_executed: (\S+):1-(\d+)`).FindStringSubmatch(dump)
	last, _ := strconv.Atoi(executed[2])
	statements := []string{"SET sql_log_bin=0", dump, "SET sql_log_bin=1"}
	for number := range last {
		statements = append(statements, fmt.Sprintf("SET gtid_next='%s:%d'; BEGIN; COMMIT", executed[1], number+1))
	}
	db.Exec(t, statements...)
}

// restoreTopics produces the records again. Brokers draw a topic's ID, so it returns what puts the new one for the old.
func restoreTopics(t *testing.T, kafka *kafkatest.Cluster) *strings.Replacer {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	must(kafka.CreateTopic("_syncer", 1, map[string]string{"cleanup.policy": "compact"}))
	must(kafka.CreateTopic("shop.orders", 2, nil))
	client, err := kafkaconn.Dial(t.Context(), kafkaspec.Cluster{Brokers: kafka.Brokers})
	must(err)
	defer client.HangUp()
	topics, err := client.Topics("shop.orders")
	must(err)
	records := readReleased(t, "kafka.txt")
	newID := strings.NewReplacer(regexp.MustCompile(`topic_id\W+?"([\w-]+)`).FindStringSubmatch(records)[1], topics["shop.orders"].ID)

	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes, cfg.Producer.Partitioner = true, sarama.NewManualPartitioner
	producer, err := sarama.NewSyncProducer(kafka.Brokers, cfg)
	must(err)
	defer producer.Close()
	for line := range strings.Lines(newID.Replace(records)) {
		var m sarama.ProducerMessage
		var key, value []byte
		fields := bytes.NewBufferString(line)
		_, err := fmt.Fscanf(fields, "%s %d %q %q", &m.Topic, &m.Partition, &key, &value)
		for err == nil && fields.Len() > len("\n") {
			var header sarama.RecordHeader
			_, err = fmt.Fscanf(fields, " %s %q", &header.Key, &header.Value)
			m.Headers = append(m.Headers, header)
		}
		if must(err); len(value) > 0 {
			m.Value = sarama.ByteEncoder(value)
		}
		m.Key = sarama.ByteEncoder(key)
		_, _, err = producer.SendMessage(&m)
		must(err)
	}
	return newID
}

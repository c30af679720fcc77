package config

import (
	"strings"
	"testing"
)

func publishing(settings string) string {
	return "stores:\n  shop: {mysql: ['u@tcp(127.0.0.1:1)/shop']}\n  events: {kafka: ['127.0.0.1:2'], " + settings +
		"}\npipelines:\n  publish: {from: shop, to: events, tables: [orders, items]}\n"
}

func TestAKafkaStoreNamesATopicForEachTable(t *testing.T) {
	f := mustParse(t, publishing(`topic: "shop.{table}", layout: {items: {topic: lines, key: order_id}}, tls: true, sasl: {mechanism: scram-sha-512, user: u, password: p}`))
	s := f.Stores["events"]
	if s.Layout("orders").Shards()[0].Table != "shop.orders" || s.Layout("items").Shards()[0].Table != "lines" || s.Kafka.Keys["items"] != "order_id" ||
		s.Kafka.Cluster.TLS == nil || s.Kafka.Cluster.SASL.Mechanism != "SCRAM-SHA-512" || f.Pipelines[0].Verify.FullEvery != 0 {
		t.Errorf("%+v", s.Kafka)
	}
	if mustParse(t, publishing("layout: {items: {key: a}}")).Fingerprint() == mustParse(t, publishing("")).Fingerprint() {
		t.Error("members could differ in the key of a topic")
	}
}

func TestEachMistakeInAKafkaStoreGivesOneProblem(t *testing.T) {
	for text, want := range map[string]string{
		publishing("topic: all"):                                                         "would share all",
		publishing(`topic: "shop/{table}"`):                                              "cannot be a topic's name",
		publishing("state_topic: orders"):                                                "cannot be the topic of a table",
		publishing("format: avro"):                                                       "one of debezium, canal",
		publishing("format: canal, schemas: true"):                                       "only format debezium",
		publishing("partitions: 0"):                                                      "at least 1",
		publishing("tls: {ca: absent.pem}"):                                              "name a readable file",
		publishing("sasl: {mechanism: gssapi, user: u, password: " + password + "}"):     "one of PLAIN",
		publishing("sasl: {mechanism: plain, user: u}"):                                  "password is missing",
		publishing("layout: {items: {key: a}}, topic_config: {cleanup.policy: compact}"): "compaction would keep one row",
		strings.Replace(publishing(""), "127.0.0.1:2", "127.0.0.1", 1):                   "host:port",
		edit(t, "[orders, regions]", "[orders, regions]\n    dead_letters: true"):        "never passes over a row",
	} {
		if got := problems(t, text); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

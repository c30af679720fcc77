package config

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"syncer/internal/kafkarecord"
	"syncer/internal/kafkaspec"
	"syncer/route"
)

// Kafka is a store of topics, one for each table. Its Layout names the topic.
type Kafka struct {
	Cluster     kafkaspec.Cluster
	StateTopic  string
	Format      kafkarecord.Format
	Compression string          // as Kafka names it
	NewTopics   kafkaspec.Topic // for those that are missing
	// Keys holds the column that a table's records are keyed by, unless that is its primary key.
	Keys map[string]string

	topic string // the template of the topics' names
}

// Topic names that of a table in a Kafka store.
func (s *Store) Topic(table string) string { return s.Layout(table).Shards()[0].Table }

const defaultPartitions = 6

// topicForm is Kafka's rule, but for a shorter limit.
var topicForm = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

const topicFix = "use up to 64 of A-Z, a-z, 0-9, _, . and -"

func (s *storeEntry) readKafka(n node) {
	f := n.fields("kafka", "topic", "layout", "format", "schemas", "decimals", "compression",
		"partitions", "replicas", "topic_config", "state_topic", "tls", "sasl")
	s.Kafka = &Kafka{
		Cluster:     kafkaspec.Cluster{Brokers: readBrokers(f.get("kafka").filled()), TLS: readClientTLS(f.get("tls")), SASL: readSASL(f.get("sasl"))},
		StateTopic:  cmp.Or(f.get("state_topic").text(), StateDatabase),
		Format:      readFormat(f),
		Compression: f.get("compression").choice("none", "gzip", "snappy", "lz4", "zstd"),
		NewTopics: kafkaspec.Topic{Partitions: int32(f.get("partitions").integer(defaultPartitions, 1)),
			Replicas: f.get("replicas").integer(0, 1), Settings: map[string]string{}},
		Keys:  map[string]string{},
		topic: cmp.Or(f.get("topic").text(), "{table}"),
	}
	if !topicForm.MatchString(s.Kafka.StateTopic) {
		f.get("state_topic").problem("this cannot be a topic's name", topicFix)
	}
	if !topicForm.MatchString(strings.ReplaceAll(s.Kafka.topic, "{table}", "t")) {
		f.get("topic").problem("this cannot be a topic's name", topicFix+", and {table} for the table's name")
		s.Kafka.topic = "{table}"
	}
	for _, e := range f.get("topic_config").entries() {
		s.Kafka.NewTopics.Settings[e.key] = e.text()
	}
	for _, e := range f.get("layout").entries() {
		s.written = append(s.written, e.key)
		entry := e.fields("key", "topic")
		if key := entry.get("key").text(); key != "" {
			s.Kafka.Keys[e.key] = key
			if strings.Contains(s.Kafka.NewTopics.Settings["cleanup.policy"], "compact") {
				entry.get("key").problem("compaction would keep one row for each value of "+key, "remove this key, or the cleanup.policy of topic_config")
			}
		}
		s.addTopic(e.key, entry.get("topic").text(), e.node)
	}
}

// addTopic gives a table its topic, by the store's template unless it has its own.
func (s *storeEntry) addTopic(table, template string, at node) {
	name := strings.ReplaceAll(cmp.Or(template, s.Kafka.topic), "{table}", table)
	if !topicForm.MatchString(name) || name == s.Kafka.StateTopic || name == "." || name == ".." {
		at.problem(fmt.Sprintf("%.80q cannot be the topic of a table", name), fmt.Sprintf("%s; name one in stores.%s.layout, as in orders: {topic: shop.orders}", topicFix, s.Name))
		return
	}
	s.addLayout(route.Spec{Table: table, Databases: 1, Name: name}, at, func(string) node { return at })
}

func readBrokers(list node) []string {
	var brokers []string
	for _, item := range list.list() {
		brokers = append(brokers, item.parse("", "a broker's host:port, such as 127.0.0.1:9092", func(text string) (string, bool) {
			host, port, err := net.SplitHostPort(text)
			number, _ := strconv.Atoi(port)
			return text, err == nil && host != "" && number > 0 && number < 1<<16
		}))
	}
	return brokers
}

func readFormat(f fields) kafkarecord.Format {
	format := kafkarecord.Format{
		Canal:           f.get("format").choice("debezium", "canal") == "canal",
		Schemas:         f.get("schemas").boolean(),
		PreciseDecimals: f.get("decimals").choice("string", "precise") == "precise",
	}
	for _, key := range []string{"schemas", "decimals"} {
		if format.Canal && f.get(key).given() {
			f.get(key).problem("only format debezium has this setting", "remove it")
		}
	}
	return format
}

func readSASL(n node) kafkaspec.SASL {
	if !n.given() {
		return kafkaspec.SASL{}
	}
	f := n.fields("mechanism", "user", "password", "password_file")
	mechanisms := kafkaspec.Mechanisms()
	return kafkaspec.SASL{
		Mechanism: f.need("mechanism", "add one of "+strings.Join(mechanisms, ", ")).choice(mechanisms...),
		User:      f.need("user", "add the account's name").text(),
		Password:  readSecret(f, "password"),
	}
}

// Package kafkatest gives tests a Kafka cluster, and a client that shares no code with the product.
package kafkatest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"syncer/internal/testbed"
)

// Cluster is some brokers, and a name that no other test uses on them.
type Cluster struct {
	Brokers []string
	Prefix  string // for the names of topics
	// Kafka is nil if the brokers are not the test's own.
	*testbed.Kafka
}

// Any returns the brokers that SYNCER_TEST_KAFKA lists, or else the test's own.
func Any(t testing.TB) *Cluster {
	t.Helper()
	if list := os.Getenv("SYNCER_TEST_KAFKA"); list != "" {
		return &Cluster{Brokers: strings.Split(list, ","), Prefix: newPrefix()}
	}
	return Own(t)
}

// Own starts brokers that the test may break.
func Own(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	kafka, err := testbed.StartKafka(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Close)
	return &Cluster{Brokers: kafka.ListenAddrs(), Prefix: newPrefix(), Kafka: kafka}
}

func newPrefix() string { return "t" + strings.ToLower(rand.Text()[:8]) }

// Topic names the topic of a table in the Store.
func (c *Cluster) Topic(table string) string { return c.Prefix + "." + table }

// Store is the cluster as a store of a pipeline file, with more settings such as "format: canal".
func (c *Cluster) Store(settings ...string) string {
	own := []string{`kafka: ["` + strings.Join(c.Brokers, `", "`) + `"]`, `topic: "` + c.Topic("{table}") + `"`, "state_topic: " + c.Topic("_syncer")}
	return "{" + strings.Join(append(own, settings...), ", ") + "}"
}

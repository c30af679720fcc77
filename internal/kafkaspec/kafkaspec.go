// Package kafkaspec holds what the pipeline file says of a Kafka cluster. It is apart
// from kafkaconn so that reading the file links no Kafka client into an application.
package kafkaspec

import (
	"crypto/tls"
	"strings"
)

// Cluster is the way to one Kafka cluster.
type Cluster struct {
	Brokers []string
	TLS     *tls.Config // nil for plain connections
	SASL    SASL
}

// String names the cluster without its secrets.
func (c Cluster) String() string { return strings.Join(c.Brokers, ",") }

// SASL is an account. The zero SASL does not log in.
type SASL struct {
	Mechanism      string // one of Mechanisms
	User, Password string
}

// Mechanisms lists the SASL mechanisms by Kafka's names.
func Mechanisms() []string { return []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} }

// Topic says how to make a topic.
type Topic struct {
	Partitions int32
	Replicas   int               // zero means three, or every broker if there are fewer
	Settings   map[string]string // override the safe ones
}

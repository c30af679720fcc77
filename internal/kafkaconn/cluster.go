// Package kafkaconn connects to Kafka with settings that neither lose nor skip a
// record, and sorts its errors into those that can pass and those that cannot.
package kafkaconn

import (
	"context"
	"net"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
	"github.com/xdg-go/scram"

	"syncer/internal/kafkaspec"
	"syncer/internal/wake"
)

const (
	dialWithin = 5 * time.Second
	// AnswerWithin is how long a broker may be silent after a request.
	AnswerWithin = 15 * time.Second
)

// Nothing reads sarama's metrics. They would cost each connection its histograms, and the
// meters of one that fails early would stay in a global list for good.
func init() { metrics.UseNilMetrics = true }

// Client is a connection to a cluster. The errors of the methods that it adds to
// sarama's are classified.
type Client struct {
	sarama.Client
	hangUp context.CancelFunc
}

// Dial connects. When ctx ends, so does every request under way.
func Dial(ctx context.Context, c kafkaspec.Cluster) (*Client, error) {
	life, hangUp := context.WithCancel(ctx)
	client, err := sarama.NewClient(c.Brokers, configure(life, c))
	if err != nil {
		hangUp()
		return nil, explain(c, err)
	}
	return &Client{client, hangUp}, nil
}

// HangUp ends the client and every request under way.
func (c *Client) HangUp() {
	c.hangUp()
	_ = c.Close() // Its connections are closed already.
}

func configure(life context.Context, c kafkaspec.Cluster) *sarama.Config {
	cfg := sarama.NewConfig()
	cfg.ClientID = "syncer"
	cfg.Net.DialTimeout, cfg.Net.ReadTimeout, cfg.Net.WriteTimeout = dialWithin, AnswerWithin, AnswerWithin
	cfg.Net.Proxy.Enable, cfg.Net.Proxy.Dialer = true, dialer{life}
	cfg.Net.TLS.Enable, cfg.Net.TLS.Config = c.TLS != nil, c.TLS
	cfg.Metadata.AllowAutoTopicCreation, cfg.Metadata.Full = false, false
	cfg.Metadata.Retry.Max, cfg.Metadata.Retry.Backoff = 2, 100*time.Millisecond
	if s := &cfg.Net.SASL; c.SASL.Mechanism != "" {
		s.Enable, s.Mechanism, s.User, s.Password = true, sarama.SASLMechanism(c.SASL.Mechanism), c.SASL.User, c.SASL.Password
		s.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient {
			if c.SASL.Mechanism == sarama.SASLTypeSCRAMSHA512 {
				return &scramClient{hash: scram.SHA512}
			}
			return &scramClient{hash: scram.SHA256}
		}
	}
	return cfg
}

// dialer ties connections to a context, since sarama's requests take none.
type dialer struct{ life context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialWithin}).DialContext(d.life, network, address)
	if err != nil {
		return nil, err
	}
	return wake.Tie(d.life, conn), nil
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin leaves the password as it is: Kafka does not apply SASLprep.
func (s *scramClient) Begin(user, password, authzID string) error {
	client, err := s.hash.NewClientUnprepped(user, password, authzID)
	if err == nil {
		s.ClientConversation = client.NewConversation()
	}
	return err
}

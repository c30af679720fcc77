package kafkaconn

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaspec"
)

// Topic describes a topic that exists.
type Topic struct {
	ID         string // changes if the topic is deleted and made again; all zeros before Kafka 2.8
	Partitions int32
	Replicas   int
}

// Topics describes those of the topics that exist.
func (c *Client) Topics(names ...string) (map[string]Topic, error) {
	reply, err := c.Metadata(names...)
	if err != nil {
		return nil, err
	}
	topics := map[string]Topic{}
	for _, t := range reply.Topics {
		switch {
		case t.Err == sarama.ErrUnknownTopicOrPartition:
		case t.Err != sarama.ErrNoError || len(t.Partitions) == 0:
			return nil, fmt.Errorf("describe topic %s: %w", t.Name, Classify(t.Err))
		default:
			topics[t.Name] = Topic{t.Uuid.String(), int32(len(t.Partitions)), len(t.Partitions[0].Replicas)}
		}
	}
	return topics, nil
}

// Metadata asks any broker that answers about the cluster and at least one topic.
func (c *Client) Metadata(topics ...string) (reply *sarama.MetadataResponse, err error) {
	err = c.AskAny(func(broker *sarama.Broker) (err error) {
		reply, err = broker.GetMetadata(sarama.NewMetadataRequest(c.Config().Version, topics))
		return err
	})
	return reply, err
}

// AskAny tries the brokers until one answers.
func (c *Client) AskAny(ask func(*sarama.Broker) error) error {
	brokers := c.Brokers()
	if first := c.LeastLoadedBroker(); first != nil {
		brokers = append([]*sarama.Broker{first}, brokers...)
	}
	err := sarama.ErrOutOfBrokers
	for _, broker := range brokers {
		_ = broker.Open(c.Config()) // The request tells if this has failed.
		if err = ask(broker); err == nil {
			return nil
		}
		_ = broker.Close() // So that its next use connects again.
	}
	return fmt.Errorf("no Kafka broker answers: %w", Classify(err))
}

// Settings returns the values of a topic's configuration.
func (c *Client) Settings(topic string) (map[string]string, error) {
	settings := map[string]string{}
	var refusal error
	err := c.AskAny(func(broker *sarama.Broker) error {
		reply, err := broker.DescribeConfigs(&sarama.DescribeConfigsRequest{Version: 2,
			Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic}}})
		if err != nil {
			return err
		}
		for _, resource := range reply.Resources {
			refusal = Code(sarama.KError(resource.ErrorCode))
			for _, entry := range resource.Configs {
				settings[entry.Name] = entry.Value
			}
		}
		return nil
	})
	if err = errors.Join(err, refusal); err != nil {
		return nil, fmt.Errorf("read the configuration of topic %s: %w", topic, err)
	}
	return settings, nil
}

// Create makes a topic, unless it exists. With three replicas or more, an
// acknowledged record survives the loss of any one broker.
func (c *Client) Create(name string, spec kafkaspec.Topic) error {
	cluster, err := c.Metadata(name)
	if err != nil {
		return err
	}
	replicas := spec.Replicas
	if replicas == 0 {
		replicas = min(3, len(cluster.Brokers))
	}
	settings := map[string]*string{
		"min.insync.replicas":            new(strconv.Itoa(min(2, max(1, replicas-1)))),
		"unclean.leader.election.enable": new("false"),
	}
	for key, value := range spec.Settings {
		settings[key] = &value
	}
	if err := c.RefreshMetadata(name); err != nil && !errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return fmt.Errorf("create topic %s: %w", name, Classify(err))
	}
	admin, err := sarama.NewClusterAdminFromClient(c.Client) // Closing it would close the client.
	if err == nil {
		err = admin.CreateTopic(name, &sarama.TopicDetail{NumPartitions: spec.Partitions, ReplicationFactor: int16(replicas), ConfigEntries: settings}, false)
	}
	if err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return fmt.Errorf("create topic %s: %w", name, Classify(err))
	}
	return nil
}

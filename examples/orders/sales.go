package orders

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/IBM/sarama"

	"syncer/route"
	"syncer/shardkit"
	"syncer/shardkit/outbox"
)

type payment struct {
	Seller int64  `json:"seller_id"`
	Amount string `json:"amount"`
}

var counted = outbox.Box[int64]{Table: "counted", KeyColumn: "seller_id"}

// Sales is what a seller has been paid.
type Sales struct {
	Orders int64  `json:"orders"`
	Amount string `json:"amount"`
}

// SalesOf returns a seller's total.
func (s *Service) SalesOf(ctx context.Context, seller int64) (Sales, error) {
	return shardkit.Read(ctx, s.sales.Key(route.Int(seller)), func(ctx context.Context, r *shardkit.Reader) (total Sales, err error) {
		err = r.QueryRow(ctx, "SELECT orders, amount FROM {sales} WHERE seller_id = ?", seller).Scan(&total.Orders, &total.Amount)
		return total, err
	})
}

// Count adds the payments in a Kafka record to their sellers' totals, once however often it is called.
func (s *Service) Count(ctx context.Context, record []byte) error {
	messages, err := outbox.Decode(record)
	if err != nil {
		return err
	}
	for _, m := range messages {
		var p payment
		if err := json.Unmarshal([]byte(m.Payload), &p); err != nil {
			return fmt.Errorf("payment %d: %w", m.ID, err)
		}
		err := shardkit.Write(ctx, s.sales.Key(route.Int(p.Seller)), func(ctx context.Context, tx *shardkit.Tx) error {
			return counted.Once(ctx, tx, p.Seller, m, func() error {
				_, err := tx.Exec(ctx, "INSERT INTO {sales} (seller_id, orders, amount) VALUES (?, 1, ?)"+
					" ON DUPLICATE KEY UPDATE orders = orders + 1, amount = amount + CAST(? AS DECIMAL(12, 2))", p.Seller, p.Amount, p.Amount)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Consume counts the payments in the outbox's topic until ctx ends. After a fault it
// goes on from the last offset that its group has committed.
func (s *Service) Consume(ctx context.Context, brokers []string, topic string, log *slog.Logger) {
	cfg := sarama.NewConfig()
	cfg.Consumer.Offsets.Initial, cfg.Metadata.AllowAutoTopicCreation = sarama.OffsetOldest, false
	for ctx.Err() == nil {
		group, err := sarama.NewConsumerGroup(brokers, "sales", cfg)
		if err == nil {
			err = group.Consume(ctx, []string{topic}, counter{s, log})
			_ = group.Close() // An offset that is not committed only has a payment seen again.
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("payments cannot be read", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

type counter struct {
	service *Service
	log     *slog.Logger
}

func (counter) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (counter) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c counter) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for record := range claim.Messages() {
		if err := c.service.Count(session.Context(), record.Value); err != nil {
			c.log.Warn("a payment is not counted yet", "partition", record.Partition, "offset", record.Offset, "error", err)
			return err
		}
		session.MarkMessage(record, "")
	}
	return nil
}

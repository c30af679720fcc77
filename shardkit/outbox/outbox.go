// Package outbox does work that spans shards: a message is written with the change
// that causes it, a Kafka pipeline carries it at least once, and its handler records
// it with its own change, so that it takes effect once.
package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"syncer/internal/mysqlconn"
	"syncer/shardkit"
)

// Message is one piece of work.
type Message struct {
	ID      int64 // unique among all messages to the same handler's table
	Kind    string
	Payload string
}

// Box is a table of the pipeline that lies beside those of a transaction, because
// it has the same shard key, of type K.
type Box[K any] struct {
	Table     string
	KeyColumn string
}

// Put writes a message into a table with the columns id, the key, kind and payload.
// The last two must be text columns, and the key must be the transaction's.
func (b Box[K]) Put(ctx context.Context, tx *shardkit.Tx, key K, m Message) error {
	_, err := tx.Exec(ctx, fmt.Sprintf("INSERT INTO {%s} (id, %s, kind, payload) VALUES (?, ?, ?, ?)", b.Table, mysqlconn.QuoteName(b.KeyColumn)),
		m.ID, key, m.Kind, m.Payload)
	return err
}

// Once calls handle unless the message has been handled, which a table with the
// columns id and the key, and no unique key without id, records in the same transaction.
// The key must be the transaction's.
func (b Box[K]) Once(ctx context.Context, tx *shardkit.Tx, key K, m Message, handle func() error) error {
	_, err := tx.Exec(ctx, fmt.Sprintf("INSERT INTO {%s} (id, %s) VALUES (?, ?)", b.Table, mysqlconn.QuoteName(b.KeyColumn)), m.ID, key)
	switch {
	case shardkit.IsDuplicate(err):
		return nil
	case err != nil:
		return err
	}
	return handle()
}

type row struct {
	ID            json.Number
	Kind, Payload string
}

// record has the fields of every format that a Kafka store can have.
type record struct {
	Payload *record // Debezium's, with schemas
	After   *row    // Debezium's
	Type    string  // Canal's
	Data    []row
}

// Decode returns the messages in the value of a Kafka record of an outbox table. A
// record that removes one has none.
func Decode(value []byte) (messages []Message, err error) {
	if len(value) == 0 {
		return nil, nil
	}
	r := &record{}
	if err := json.Unmarshal(value, r); err != nil {
		return nil, fmt.Errorf("this is not a record of an outbox table: %w", err)
	}
	if r.Payload != nil {
		r = r.Payload
	}
	if r.After != nil {
		r.Data = []row{*r.After}
	}
	if r.Type == "DELETE" {
		return nil, nil
	}
	for _, found := range r.Data {
		id, err := strconv.ParseInt(found.ID.String(), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("a row of an outbox table needs a BIGINT id: %w", err)
		}
		messages = append(messages, Message{id, found.Kind, found.Payload})
	}
	return messages, nil
}

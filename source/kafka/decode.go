package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"syncer/change"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
	"syncer/position"
	"syncer/sink"
)

// definitions finds the definition that a record names.
type definitions func(context.Context, kafkarecord.DefinitionID) (*kafkarecord.Definition, error)

// decoder makes transactions of records. Their rows alias the records.
type decoder struct {
	transactions []change.Transaction
	changes      []change.Change

	lookUp definitions
	known  map[kafkarecord.DefinitionID]*kafkarecord.Definition
	// committed is the time of the last streamed change, which stands for that of a record without one.
	committed time.Time
}

func newDecoder(lookUp definitions) decoder {
	return decoder{lookUp: lookUp, known: map[kafkarecord.DefinitionID]*kafkarecord.Definition{}}
}

func (d *decoder) reset() {
	clear(d.changes)
	clear(d.transactions)
	d.transactions, d.changes = d.transactions[:0], d.changes[:0]
}

// revise passes the topic's next revision.
func (d *decoder) revise(t *topic) {
	text := "ALTER TABLE " + t.Table
	if c := t.history.At(t.revised + 1).Change; c != nil {
		text += " " + strings.Join(c.Steps(c.Before), ", ")
	}
	t.revised++
	maps.DeleteFunc(d.known, func(_ kafkarecord.DefinitionID, def *kafkarecord.Definition) bool { return def.Shape.Name == t.Table })
	d.transactions = append(d.transactions, change.Transaction{Committed: d.committed,
		GTID: position.GTID{Origin: position.Revisions(t.Name), Number: t.revised}, Statements: []change.Statement{{SQL: text}}})
}

var errBarrier = errors.New("the records from here on come after the next revision")

// decode takes a partition's records up to its barrier. After an error p.next is the record at fault.
func (d *decoder) decode(ctx context.Context, p *partition, block *sarama.FetchResponseBlock) error {
	barrier := p.topic.barrier(p)
	end, err := kafkaconn.Walk(block, p.next, func(offset int64, record *sarama.Record) error {
		switch {
		case p.next >= barrier:
			return errBarrier
		case offset > p.next:
			return errCompacted
		case record == nil:
			d.pass(p, nil, d.committed)
			return nil
		}
		return d.record(ctx, p, record)
	})
	switch {
	case p.next >= barrier:
		return nil
	case err == nil && p.next < end:
		return errCompacted
	}
	return err
}

func (d *decoder) record(ctx context.Context, p *partition, record *sarama.Record) error {
	stamp, changeHeader, err := kafkaconn.Headers(record)
	if err != nil {
		return err
	}
	number, fits := position.Stamp(stamp.Epoch, stamp.Sequence)
	if !fits {
		return kafkarecord.ErrMalformed
	}
	var changes []change.Change
	committed := d.committed
	if changeHeader != nil && !p.void(stamp, number) {
		if changes, committed, err = d.change(ctx, p.topic, changeHeader); err != nil {
			return err
		}
	}
	p.highest = max(p.highest, number)
	d.pass(p, changes, committed)
	return nil
}

// change leaves out what the publisher has copied: its readers copy from the origin themselves.
func (d *decoder) change(ctx context.Context, t *topic, header []byte) (changes []change.Change, committed time.Time, err error) {
	c, err := kafkarecord.ParseChange(header)
	if err != nil || c.Kind == sink.Copied {
		return nil, d.committed, err
	}
	def := d.known[c.Definition]
	if def == nil {
		if def, err = d.lookUp(ctx, c.Definition); err != nil {
			return nil, committed, err
		}
		d.known[c.Definition] = def
	}
	switch {
	case def.Shape.Name != t.Table:
		return nil, committed, fmt.Errorf("%w for table %s, but for %s", kafkaconn.ErrForeign, t.Table, def.Shape.Name)
	case !def.Fits(&c):
		return nil, committed, kafkarecord.ErrMalformed
	}
	decoded := change.Change{Table: def.Shape, Shard: sink.NoOrigin, Before: c.Before, After: c.Row}
	if c.Kind == sink.Streamed {
		committed, d.committed = c.Committed, c.Committed
	} else {
		committed, decoded.Replaces = time.Now(), c.Key
	}
	d.changes = append(d.changes, decoded)
	return d.changes[len(d.changes)-1:], committed, nil
}

// pass moves past the partition's next record. A run of records without changes is one transaction.
func (d *decoder) pass(p *partition, changes []change.Change, committed time.Time) {
	p.next++
	last := len(d.transactions) - 1
	if changes != nil || last < 0 || d.transactions[last].GTID.Origin != p.records || d.transactions[last].Changes != nil {
		d.transactions, last = append(d.transactions, change.Transaction{Committed: committed, Changes: changes}), last+1
	}
	txn := &d.transactions[last]
	txn.GTID, txn.Stamp = position.GTID{Origin: p.records, Number: p.next}, position.GTID{Origin: p.stamps, Number: p.highest}
}

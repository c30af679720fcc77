package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"syncer/internal/fault"
	"syncer/internal/kafkarecord"
	"syncer/internal/kafkastate"
	"syncer/route"
	"syncer/sink"
	"syncer/sink/ledger"
)

// plan publishes the records of one definition.
type plan struct {
	*topic
	id      kafkarecord.DefinitionID
	encoder *kafkarecord.Encoder
	// tombstones follow deletes where consumers expect them, and where compaction would then remove only that row.
	tombstones bool
}

// write is one call of Write.
type write struct {
	*Sink
	reject func(ledger.Rejection) error
	now    time.Time
	// rounds[0] is being filled; flight gives the outcome of rounds[1], unless it is nil.
	flight chan error
}

// Write implements ledger.Writer. It stamps each record, not the batch.
func (s *Sink) Write(ctx context.Context, _ ledger.Stamp, b *sink.Batch, reject func(ledger.Rejection) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.Reshaped {
		clear(s.plans)
	}
	w := &write{Sink: s, reject: reject, now: time.Now()}
	err := w.all(ctx, b.Records)
	if err == nil {
		err = w.launch(ctx)
	}
	return cmp.Or(w.land(), err)
}

func (w *write) all(ctx context.Context, records []sink.Record) (err error) {
	var p *plan
	var planned kafkarecord.Definition
	for i := range records {
		r := &records[i]
		if key := (kafkarecord.Definition{Table: r.Definition, Shape: r.Table}); key != planned {
			if p, err = w.planFor(ctx, key); err != nil {
				return err
			}
			planned = key
		}
		if p.KeyColumn != "" && p.encoder.Moves(r) {
			gone := *r
			gone.Row, r = nil, new(*r)
			if err := w.publish(ctx, p, &gone); err != nil {
				return err
			}
			r.Before = nil
		}
		if err := w.publish(ctx, p, r); err != nil {
			return err
		}
	}
	return nil
}

// planFor makes sure that a definition is in the state topic before any record names it.
func (w *write) planFor(ctx context.Context, def kafkarecord.Definition) (*plan, error) {
	if p := w.plans[def]; p != nil {
		return p, nil
	}
	t, err := w.topicOf(def.Shape.Name)
	if err != nil {
		return nil, err
	}
	p := &plan{topic: t, tombstones: !w.cfg.Format.Canal && t.KeyColumn == ""}
	p.encoder, err = kafkarecord.NewEncoder(def, w.cfg.Format, kafkarecord.Naming{Pipeline: w.cfg.Pipeline, Topic: t.Name, KeyColumn: t.KeyColumn})
	if err != nil {
		return nil, fault.Problem{Where: "table " + def.Shape.Name, What: err.Error(),
			Fix: "correct the table's key or columns in the pipeline file, then `syncer recopy " + w.cfg.Pipeline + "`"}
	}
	if p.id = def.ID(); !w.state.Defines(p.id) {
		if err = w.land(); err == nil {
			err = w.record(ctx, kafkastate.Entry{Definition: &def})
		}
	}
	w.plans[def] = p
	return p, err
}

// publish puts a record, and any tombstone, into the round.
func (w *write) publish(ctx context.Context, p *plan, r *sink.Record) error {
	into := w.rounds[0]
	start := len(into.bytes)
	bytes, keyEnd, err := p.encoder.Append(into.bytes, r, w.now)
	if err != nil {
		return w.reject(ledger.Rejection{Table: r.Table, Key: r.Key, Reason: err.Error(), Fix: "leave that column out of the pipeline's table"})
	}
	valueEnd := len(bytes)
	exact := kafkarecord.Change{Definition: p.id, Kind: r.Kind, Committed: r.Committed, Key: r.Key, Before: r.Before, Row: r.Row}
	bytes = exact.Append(bytes)
	m := message{key: bytes[start:keyEnd], value: bytes[keyEnd:valueEnd], change: bytes[valueEnd:]}
	if size := m.size() + stampRoom; size > p.limit {
		return w.reject(ledger.Rejection{Table: r.Table, Key: r.Key,
			Reason: fmt.Sprintf("its record of %d bytes is too large for topic %s", size+batchOverhead, p.Name),
			Fix:    "raise the topic's max.message.bytes"})
	}
	into.bytes = bytes

	if len(m.key) == 0 { // It is not known which partition has the row.
		m.key = nil
		for i := range p.partitions {
			if err := w.add(ctx, p.topic, &p.partitions[i], &m); err != nil {
				return err
			}
		}
		return nil
	}
	to := &p.partitions[route.KafkaPartition(m.key, len(p.partitions))]
	if err := w.add(ctx, p.topic, to, &m); err != nil || r.Row != nil || !p.tombstones {
		return err
	}
	m.value, m.change = nil, nil
	return w.add(ctx, p.topic, to, &m)
}

// stampRoom is the size of the longest stamp.
const stampRoom = 41

// add stamps a message whose bytes the round owns. If it has to begin the next round, it moves them there.
func (w *write) add(ctx context.Context, t *topic, to *partition, m *message) error {
	if m.stamp = nil; !w.rounds[0].fits(to, m.size()+stampRoom, t.limit) {
		if err := w.launch(ctx); err != nil {
			return err
		}
		for _, part := range []*[]byte{&m.key, &m.value, &m.change} {
			if into := w.rounds[0]; *part != nil {
				into.bytes = append(into.bytes, *part...)
				*part = into.bytes[len(into.bytes)-len(*part):]
			}
		}
	}
	into := w.rounds[0]
	start := len(into.bytes)
	w.stamp.Sequence++
	into.bytes = w.stamp.Append(into.bytes)
	m.stamp = into.bytes[start:]
	into.add(to, m)
	return nil
}

// launch sends the round that was being filled, once the one before it is acknowledged.
func (w *write) launch(ctx context.Context) error {
	if err := w.land(); err != nil || w.rounds[0].size == 0 {
		return err
	}
	full, flight := w.rounds[0], make(chan error, 1)
	w.rounds[0], w.rounds[1], w.flight, w.now = w.rounds[1], full, flight, time.Now()
	go func() { flight <- w.producer.send(ctx, full) }()
	return nil
}

func (w *write) land() error {
	if w.flight == nil {
		return nil
	}
	err := <-w.flight
	w.flight = nil
	w.rounds[1].reset()
	return err
}

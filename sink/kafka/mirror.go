package kafka

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"syncer/change"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
	"syncer/internal/kafkastate"
	"syncer/schema"
)

// keptFor is how long the file of a mirror outlasts its last use.
const keptFor = 10 * time.Minute

// Mirror implements sink.Mirror with the last record of each key, which it keeps in a
// temporary file. Each call first reads what has been published since the one before.
type Mirror struct {
	client *kafkaconn.Client
	state  *kafkastate.State
	topics map[string]Topic

	mu     sync.Mutex
	images *images // nil while there is no file
	idle   *time.Timer
}

func (m *Mirror) discard() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.images != nil {
		m.idle.Stop()
		m.images.close()
		m.images = nil
	}
}

// with calls read once the images of a table are up to date.
func (m *Mirror) with(ctx context.Context, table string, read func(topic string) error) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.images == nil {
		if m.images, err = newImages(); err != nil {
			return err
		}
		m.idle = time.AfterFunc(keptFor, m.discard)
	}
	m.idle.Stop()
	defer m.idle.Reset(keptFor)
	topic := m.topics[table].Name
	latest, _ := m.state.Latest(topic)
	for number := range latest.Partitions {
		if err := m.images.follow(ctx, m.client, topic, number); err != nil {
			return err
		}
	}
	return read(topic)
}

// Keys implements sink.Mirror. It leaves out rows from before a change of the key's columns.
func (m *Mirror) Keys(ctx context.Context, shape *change.Table, after change.Row, limit int) (keys []change.Row, more bool, err error) {
	err = m.with(ctx, shape.Name, func(topic string) error {
		return m.images.each(topic, after, func(c kafkarecord.Change) (bool, error) {
			def, err := m.definition(ctx, &c)
			if err != nil || !keyedAlike(def.Shape, shape) {
				return true, err
			}
			if more = len(keys) == limit; !more {
				keys = append(keys, bytes.Clone(c.Key))
			}
			return !more, nil
		})
	})
	return keys, more, err
}

func keyedAlike(a, b *change.Table) bool {
	return slices.EqualFunc(a.Key, b.Key, func(i, j int) bool {
		was, is := a.Columns[i].Kind, b.Columns[j].Kind
		return was == is || was <= change.Uint && is <= change.Uint
	})
}

// Held implements sink.Mirror. A record says nothing of a column that has been added
// since, or given another type.
func (m *Mirror) Held(ctx context.Context, shape *change.Table, keys, like []change.Row) (rows []change.Row, err error) {
	rows = make([]change.Row, len(keys))
	return rows, m.with(ctx, shape.Name, func(topic string) error {
		latest, _ := m.state.Latest(topic)
		sources := map[*kafkarecord.Definition][]int{}
		return m.images.get(topic, keys, func(i int, c kafkarecord.Change) error {
			def, err := m.definition(ctx, &c)
			if err != nil {
				return err
			}
			if sources[def] == nil {
				sources[def] = sourcesOf(def, shape, latest.Table)
			}
			rows[i] = conform(c.Row, like[i], sources[def])
			return nil
		})
	})
}

func (m *Mirror) definition(ctx context.Context, c *kafkarecord.Change) (def *kafkarecord.Definition, err error) {
	if def = m.images.definitions[c.Definition]; def == nil {
		if def, err = m.state.Definition(ctx, c.Definition); err != nil {
			return nil, err
		}
		m.images.definitions[c.Definition] = def
	}
	if !def.Fits(c) {
		return nil, kafkarecord.ErrMalformed
	}
	return def, nil
}

// sourcesOf finds each column of the present shape in an earlier definition; -1 if it is not there as it is now.
func sourcesOf(earlier *kafkarecord.Definition, shape *change.Table, present *schema.Table) []int {
	sources := make([]int, len(shape.Columns))
	for i, c := range shape.Columns {
		was, is := earlier.Table.Column(c.Name), present.Column(c.Name)
		if sources[i] = earlier.Shape.Index(c.Name); was == nil || is == nil || was.Type != is.Type || was.Charset != is.Charset {
			sources[i] = -1
		}
	}
	return sources
}

func conform(row, like change.Row, sources []int) change.Row {
	values, out := row.Values(make([]change.Value, 0, 32)), make(change.Row, 0, len(row))
	for _, source := range sources {
		var v change.Value
		if like != nil {
			v, like = like.Next()
		}
		if source >= 0 {
			v = values[source]
		}
		out = out.Append(v)
	}
	return out
}

package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/IBM/sarama"
	"go.etcd.io/bbolt"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
)

const (
	// imageBytes is how much is read of a topic before it goes to the file.
	imageBytes = 2 << 20
	stampBytes = 16
)

// images is a file with a bucket for each topic. Under each key stands the stamp of its
// last record, so that the bytes order as the stamps do, and then that record's change.
// Deletes stay, since another partition may yet bring an older record of their key.
type images struct {
	db    *bbolt.DB
	tails map[partition]tail
	// definitions are those that the changes have named so far.
	definitions map[kafkarecord.DefinitionID]*kafkarecord.Definition
}

// tail is how far a partition has been read.
type tail struct {
	offset  int64
	highest kafkarecord.Stamp
}

type image struct{ key, value []byte }

func newImages() (*images, error) {
	file, err := os.CreateTemp("", "syncer-topics-*")
	if err != nil {
		return nil, fault.Problem{Where: "directory " + os.TempDir(), What: "a topic is read back through a file there: " + err.Error(),
			Fix: "set TMPDIR to a directory that syncer may write"}
	}
	defer os.Remove(file.Name()) // The open file lives on without its name, and not past a crash.
	db, err := bbolt.Open(file.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil }})
	if err != nil {
		return nil, fmt.Errorf("make a file for the rows of a topic: %w", err)
	}
	return &images{db, map[partition]tail{}, map[kafkarecord.DefinitionID]*kafkarecord.Definition{}}, nil
}

func (m *images) close() { _ = m.db.Close() } // Nothing in the file is worth keeping.

// follow reads a partition to its end. It passes over other people's records, and void ones.
func (m *images) follow(ctx context.Context, client *kafkaconn.Client, topic string, number int32) (err error) {
	at := partition{topic: topic, number: number}
	t := m.tails[at]
	var read []image
	var size int
	t.offset, err = client.ReadToEnd(ctx, topic, number, t.offset, func(_ int64, record *sarama.Record) error {
		stamp, header, err := kafkaconn.Headers(record)
		if errors.Is(err, kafkaconn.ErrForeign) {
			return nil
		}
		if err != nil || stamp.Compare(t.highest) <= 0 {
			return err
		}
		if t.highest = stamp; header == nil {
			return nil
		}
		c, err := kafkarecord.ParseChange(header)
		if err != nil {
			return err
		}
		c.Before = nil
		value := make([]byte, 0, 64+len(c.Key)+len(c.Row))
		value = c.Append(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(value, stamp.Epoch), stamp.Sequence))
		if read, size = append(read, image{bytes.Clone(c.Key), value}), size+len(value); size > imageBytes {
			read, size, err = nil, 0, m.put(topic, read)
		}
		return err
	})
	if err == nil && len(read) > 0 {
		err = m.put(topic, read)
	}
	if err != nil {
		return fmt.Errorf("read back topic %s: %w", topic, err)
	}
	m.tails[at] = t
	return nil
}

func (m *images) put(topic string, read []image) error {
	slices.SortFunc(read, func(a, b image) int { return bytes.Compare(a.key, b.key) })
	return m.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(topic))
		for i := 0; err == nil && i < len(read); i++ {
			if bytes.Compare(bucket.Get(read[i].key), read[i].value[:stampBytes]) < 0 {
				err = bucket.Put(read[i].key, read[i].value)
			}
		}
		return err
	})
}

func (m *images) view(topic string, look func(*bbolt.Bucket) error) error {
	return m.db.View(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket([]byte(topic)); bucket != nil {
			return look(bucket)
		}
		return nil
	})
}

// each passes on the rows after a key for as long as visit asks for more. They are valid only during that call.
func (m *images) each(topic string, after change.Row, visit func(kafkarecord.Change) (more bool, err error)) error {
	return m.view(topic, func(bucket *bbolt.Bucket) error {
		cursor := bucket.Cursor()
		for key, value := cursor.Seek(after); key != nil; key, value = cursor.Next() {
			c, err := kafkarecord.ParseChange(value[stampBytes:])
			more := true
			if err == nil && c.Row != nil && !bytes.Equal(key, after) {
				more, err = visit(c)
			}
			if err != nil || !more {
				return err
			}
		}
		return nil
	})
}

// get passes on the rows of those keys that have one. They are valid only during that call.
func (m *images) get(topic string, keys []change.Row, found func(i int, c kafkarecord.Change) error) error {
	return m.view(topic, func(bucket *bbolt.Bucket) error {
		for i, key := range keys {
			value := bucket.Get(key)
			if value == nil {
				continue
			}
			c, err := kafkarecord.ParseChange(value[stampBytes:])
			if err == nil && c.Row != nil {
				err = found(i, c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

package kafkastate

import (
	"encoding/json"
	"fmt"

	"syncer/internal/fault"
	"syncer/internal/kafkarecord"
	"syncer/schema"
	"syncer/schema/statement"
)

// format stands in every entry. Raise it when an older release would misread one.
const format = 1

// Claim says that a pipeline has a new writer.
type Claim struct {
	Pipeline string   `json:"pipeline"`
	Identity string   `json:"identity"`
	Epoch    uint64   `json:"epoch"`
	Topics   []string `json:"topics"`
}

// Revision is a moment in the history of a topic: the start of a copy of its table,
// or a change of that table. After a crash the same one may be recorded again.
type Revision struct {
	Topic string `json:"topic"`
	// Stamp is above those of the records before the revision and below those after it.
	Stamp kafkarecord.Stamp `json:"stamp"`
	// Offsets are where the topic's partitions ended.
	Offsets []int64       `json:"offsets"`
	Table   *schema.Table `json:"table"` // from here on
	// Change is nil at the start of a copy.
	Change  *schema.Change    `json:"change,omitempty"`
	Session statement.Session `json:"session,omitzero"`

	// TopicID tells the topic from an earlier one of its name. Records are spread
	// over its first Partitions, by Key or else by the primary key.
	TopicID    string `json:"topic_id"`
	Partitions int32  `json:"partitions"`
	Key        string `json:"key,omitempty"`
}

// Entry is one record of the state topic. Exactly one of its pointers is set.
type Entry struct {
	Format     int                     `json:"format"`
	Claim      *Claim                  `json:"claim,omitempty"`
	Revision   *Revision               `json:"revision,omitempty"`
	Definition *kafkarecord.Definition `json:"definition,omitempty"`
}

// Key is the key of the entry's record.
func (e Entry) Key() []byte {
	switch {
	case e.Claim != nil:
		return fmt.Appendf(nil, "claim/%s/%d", e.Claim.Pipeline, e.Claim.Epoch)
	case e.Revision != nil:
		return e.Revision.Stamp.Append([]byte("revision/" + e.Revision.Topic + "/"))
	default:
		return []byte(definitionKey(e.Definition.ID()))
	}
}

func definitionKey(id kafkarecord.DefinitionID) string { return "definition/" + id.String() }

// Value is the value of the entry's record.
func (e Entry) Value() []byte {
	e.Format = format
	text, _ := json.Marshal(e) // It has no value that cannot be marshalled.
	return text
}

// parse returns an empty entry for a tombstone.
func (s *State) parse(value []byte) (e Entry, err error) {
	if value == nil {
		return e, nil
	}
	err = json.Unmarshal(value, &e)
	if err != nil || e.Format != format || e.Definition != nil && (e.Definition.Shape == nil || e.Definition.Table == nil) {
		return e, fault.Problem{Where: "topic " + s.topic, What: "it has a record that this release cannot read",
			Fix: "run the release that wrote it, or a later one; if other software uses the topic, name another with state_topic"}
	}
	return e, nil
}

// Package position says how far a stream has come: GTIDs, exact sets of them,
// and the checkpoints that sinks store. It does no I/O.
package position

import (
	"fmt"
	"strconv"
	"uuid"
)

// Origin is what numbers transactions: a server, and optionally a tag; or a part of a topic.
type Origin struct {
	UUID [16]byte
	Tag  string // lower case
}

func (o Origin) String() string {
	if o.inTopic() {
		return o.Tag
	}
	text := uuid.UUID(o.UUID).String()
	if o.Tag != "" {
		text += ":" + o.Tag
	}
	return text
}

// GTID names one transaction. Numbers start at 1; the zero GTID names none.
type GTID struct {
	Origin
	Number int64
}

// IsZero reports whether g names no transaction.
func (g GTID) IsZero() bool { return g.Number == 0 }

func (g GTID) String() string { return g.Origin.String() + ":" + strconv.FormatInt(g.Number, 10) }

// MarshalText spells g as MySQL does.
func (g GTID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (g *GTID) UnmarshalText(text []byte) error {
	set, err := Parse(string(text))
	if err != nil {
		return err
	}
	if set.Count() != 1 {
		return fmt.Errorf("%q is not a single GTID", text)
	}
	*g = GTID{set.runs[0].origin, set.runs[0].spans[0].first}
	return nil
}

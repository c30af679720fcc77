package verify

import (
	"fmt"
	"slices"
	"time"

	"syncer/change"
)

// Kind is the way in which a row differs.
type Kind string

// The kinds of difference, in the order in which they are repaired: a row that is
// in the way of a unique key goes first.
const (
	Extra      Kind = "extra"      // only in the target, or on the wrong shard
	Changed    Kind = "changed"    // fields differ
	Missing    Kind = "missing"    // only in the origin
	Systematic Kind = "systematic" // a column is off in a pattern, or a key is doubled; never repaired
)

// Kinds lists every kind, in that order.
func Kinds() []Kind { return []Kind{Extra, Changed, Missing, Systematic} }

// Outcome is what became of a difference.
type Outcome string

// The outcomes.
const (
	Open     Outcome = "open"
	Repaired Outcome = "repaired" // and found right afterwards
	Frozen   Outcome = "frozen"   // still wrong after too many repairs
)

// Difference is a confirmed fault in one row of one target shard. It holds no value but the key.
type Difference struct {
	Kind   Kind     `json:"kind"`
	Table  string   `json:"table"`
	Key    string   `json:"key"`
	Shard  string   `json:"shard"`
	Fields []string `json:"fields,omitempty"`
	// BelongsOn is set for an extra row whose key the origin places on another shard.
	BelongsOn string `json:"belongs_on,omitempty"`
	// Patterns are the regular ways in which fields are off.
	Patterns []string  `json:"patterns,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	Repairs  int       `json:"repairs"` // of this row, by this pass and earlier ones
	FoundAt  time.Time `json:"found_at"`
	At       Suspect   `json:"at"`
}

// id is equal for differences in the same row.
func (d Difference) id() string {
	return fmt.Sprintf("%d/%x/%s", d.At.Shard, []byte(d.At.Key), d.Table)
}

func describe(t Table, shape *Shape, c evidence) Difference {
	d := Difference{Kind: Changed, Table: t.Name, Key: shape.DescribeKey(c.Key), Shard: t.Shards[c.Shard], Outcome: Open, At: c.Suspect}
	switch {
	case len(c.moreGot) > 0:
		d.Kind, d.Patterns = Systematic, []string{"the shard holds this key more than once"}
	case c.doubled():
		d.Kind, d.Patterns = Systematic, []string{"several source shards hold this key"}
	case c.got == nil:
		d.Kind = Missing
	case c.want == nil:
		if d.Kind = Extra; c.home >= 0 {
			d.BelongsOn = t.Shards[c.home]
		}
	default:
		d.compare(shape, c.want.Values(nil), c.got.Values(nil))
	}
	return d
}

func (d *Difference) compare(shape *Shape, want, got []change.Value) {
	for i, column := range shape.Columns {
		if want[i].Equal(got[i]) || slices.Contains(d.Fields, column.Name) {
			continue
		}
		d.Fields = append(d.Fields, column.Name)
		if column.Witness != 0 {
			// Writing again what was read could not mend this.
			d.Kind, d.Patterns = Systematic, append(d.Patterns, column.Name+" reads the same, but the servers hold different values")
		} else if p := pattern(column.Kind, want[i], got[i]); p != "" {
			d.Patterns = append(d.Patterns, column.Name+" "+p)
		}
	}
}

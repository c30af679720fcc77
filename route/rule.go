package route

import (
	"errors"
	"time"

	"syncer/change"
)

// rule turns a row's keys into a shard number. Its functions get a key as an
// application reads it: a number as decimal text, text in UTF-8, an ENUM as its
// label. They must not allocate.
type rule struct {
	name     string // with settings, part of the fingerprint
	settings string
	inputs   []input
	zone     *time.Location // whose clock a dated input is read on

	// A rule has one of these two. The result is a slot.
	ofKey  func(key []byte) (uint64, error)
	ofKeys func(s *scratch) (uint64, error)

	slots  uint64
	owners []int // the shard of each slot; nil if each shard is one slot

	remainder remainder   // set if the shard is no more than that
	starts    []time.Time // of the buckets of an interval
}

// input is a column that a rule reads.
type input struct {
	column string
	kinds  []change.Kind // nil means any
	dated  bool          // it is read as a date and time of day
}

// keyedRule is a rule over the spec's key, with one slot for each shard.
func (s *Spec) keyedRule(name string, kinds []change.Kind, ofKey func([]byte) (uint64, error)) *rule {
	return &rule{name: name, inputs: []input{{column: s.Key, kinds: kinds}}, ofKey: ofKey, slots: uint64(s.count())}
}

func (r *rule) slot(s *scratch) (uint64, error) {
	if r.ofKey != nil {
		return r.ofKey(s.keys[0])
	}
	return r.ofKeys(s)
}

func (r *rule) shard(slot uint64) int {
	if r.owners != nil {
		return r.owners[slot]
	}
	return int(slot)
}

var (
	integerKinds = []change.Kind{change.Int, change.Uint, change.Decimal, change.Bit, change.Year, change.Text}
	textKinds    = []change.Kind{
		change.Int, change.Uint, change.Decimal, change.Year, change.Enum, change.Text, change.Binary,
		change.Date, change.Time, change.DateTime, change.Timestamp,
	}
)

var (
	errNotInteger = errors.New("is not an integer")
	errNotText    = errors.New("is not UTF-8 text")
	errOverInt    = errors.New("does not fit a Java Integer")
	errOverLong   = errors.New("does not fit a Java Long")
	errOverBig    = errors.New("has more digits than a DECIMAL")
	errOver64     = errors.New("does not fit 64 bits")
)

func (r *rule) columns() []string {
	names := make([]string, len(r.inputs))
	for i, in := range r.inputs {
		names[i] = in.column
	}
	return names
}

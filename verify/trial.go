package verify

import (
	"bytes"
	"slices"

	"syncer/change"
)

// Trial is the evidence on some suspects. Whoever gathers it keeps this order:
//
//  1. start telling Changed of every change on its way to the target;
//  2. wait until the target has all earlier changes;
//  3. read the origin for Expect and the target for Find;
//  4. go on until all that the origin had committed by then was told.
//
// A sound target then holds the row that was read, or one side of a change that was
// told. Changed may run beside Expect and Find.
type Trial struct {
	Shape *Shape
	cases []evidence
	byKey map[string][]*evidence
}

type evidence struct {
	Suspect
	want, got change.Row
	home      int      // another shard on which the origin's row belongs, or -1
	passed    []uint64 // digests of the states that changes went from and to
	// moreWanted and moreGot are a side's further rows with the same key, where there should be none.
	moreWanted, moreGot []change.Row
}

// doubled reports whether a side has the key more than once. A row that moved between
// source shards while they were read was merely seen twice.
func (e *evidence) doubled() bool {
	return len(e.moreGot) > 0 || len(e.moreWanted) > 0 && len(e.passed) == 0
}

// hold returns a side's first and further rows, once it has one more.
func hold(first change.Row, more []change.Row, row change.Row) (change.Row, []change.Row) {
	if first == nil {
		return bytes.Clone(row), more
	}
	return first, append(more, bytes.Clone(row))
}

// NewTrial opens a case for each suspect. Shape must be set before it is judged.
func NewTrial(suspects []Suspect) *Trial {
	t := &Trial{cases: make([]evidence, len(suspects)), byKey: make(map[string][]*evidence, len(suspects))}
	for i, s := range suspects {
		t.cases[i] = evidence{Suspect: s, home: -1}
		t.byKey[string(s.Key)] = append(t.byKey[string(s.Key)], &t.cases[i])
	}
	return t
}

// Expect records a row of the origin, and the shard on which it belongs.
func (t *Trial) Expect(shard int, key, row change.Row) {
	for _, c := range t.byKey[string(key)] {
		if shard == c.Shard || shard == EveryShard {
			c.want, c.moreWanted = hold(c.want, c.moreWanted, row)
		} else {
			c.home = shard
		}
	}
}

// Find records a row of the target.
func (t *Trial) Find(shard int, key, row change.Row) {
	for _, c := range t.byKey[string(key)] {
		if shard == c.Shard {
			c.got, c.moreGot = hold(c.got, c.moreGot, row)
		}
	}
}

// Changed records a change to a key in a shard; a nil row is none. The rows have no
// witnesses. It returns how many bytes it kept.
func (t *Trial) Changed(shard int, key, before, after change.Row) (kept int) {
	for _, c := range t.byKey[string(key)] {
		if shard == c.Shard || shard == EveryShard {
			c.passed, kept = append(c.passed, digest(before), digest(after)), kept+16
		}
	}
	return kept
}

// wrong returns the cases in which the target holds no state that the origin had, or a key is doubled.
func (t *Trial) wrong() (cases []evidence) {
	for _, c := range t.cases {
		if c.doubled() || !bytes.Equal(c.want, c.got) && !slices.Contains(c.passed, digest(t.Shape.Stored(c.got))) {
			cases = append(cases, c)
		}
	}
	return cases
}

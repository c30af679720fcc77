package sink

import (
	"syncer/change"
	"syncer/position"
)

// Batch is what one commit of a lane does: the last image of each key that a
// run of whole transactions touched. It copies whatever it is given.
type Batch struct {
	// Groups are in the order of their first change.
	Groups []*Group
	// Records take the place of Groups for a sink that needs every change, in order.
	Records    []Record
	Checkpoint position.Checkpoint
	Notes      Notes
	// Doubts are stored with those that the commit raises.
	Doubts []Doubt
	// Settles discards the stored doubts of commits up to this number.
	Settles uint64
	// Reshaped says that target tables were altered since the previous batch.
	Reshaped bool
	// Copying says that later batches may bring more of the copy.
	Copying bool

	groups map[Destination]*Group
	last   *Group
	arena  arena
}

// Destination is a target shard table, as rows of one shape see it.
type Destination struct {
	Table *change.Table
	Shard int // among the table's shards in the target store
}

// Group returns the batch's writes to a destination.
func (b *Batch) Group(to Destination) *Group {
	if b.last != nil && b.last.Destination == to {
		return b.last
	}
	g := b.groups[to]
	if g == nil {
		if b.groups == nil {
			b.groups = map[Destination]*Group{}
		}
		g = &Group{Destination: to, arena: &b.arena}
		b.groups[to] = g
		b.Groups = append(b.Groups, g)
	}
	b.last = g
	return g
}

// Note stores a record with the batch; nil removes it.
func (b *Batch) Note(name string, record []byte) {
	if b.Notes == nil {
		b.Notes = Notes{}
	}
	b.Notes[name] = record
}

// Doubt has a key repaired once the batch is committed.
func (b *Batch) Doubt(d Doubt) {
	b.Doubts = append(b.Doubts, d)
	b.arena.held += len(d.Key) + writeCost
}

// Empty reports whether a commit would change nothing but the checkpoint.
func (b *Batch) Empty() bool {
	return len(b.Groups) == 0 && len(b.Records) == 0 && len(b.Notes) == 0 && len(b.Doubts) == 0 && b.Settles == 0
}

// Bytes is about how much memory the batch holds.
func (b *Batch) Bytes() int { return b.arena.held }

// arena hands out small byte slices from a few large allocations.
type arena struct {
	free []byte
	held int
}

const (
	minSlab = 1 << 10
	maxSlab = 256 << 10
)

// keep returns a copy of row with room for spare more bytes.
func (a *arena) keep(row change.Row, spare int) change.Row {
	size := len(row) + spare
	if size > len(a.free) {
		a.free = make([]byte, max(size, min(max(a.held, minSlab), maxSlab)))
		a.held += len(a.free)
	}
	kept := a.free[:len(row):size]
	a.free = a.free[size:]
	copy(kept, row)
	return kept
}

// Package source is the contract between the engine and the stores it reads.
// Errors that can pass by themselves are marked fault.Transient.
package source

import (
	"context"
	"errors"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
)

// Place is where the rows of one shard are on their server.
type Place struct{ Database, Table string }

func (p Place) String() string { return p.Database + "." + p.Table }

// Shard is one physical table of a pipeline's table.
type Shard struct {
	Place
	Of    string // the table's name in the pipeline file
	Index int    // among that table's shards in the store
}

// Log is one ordered log of transactions.
type Log interface {
	// Follow delivers every transaction that is not in from, in commit order, with
	// the changes to the given shards. It returns only with an error.
	Follow(ctx context.Context, shards []Shard, from position.Set, deliver func(change.Block) error) error
	Observe(ctx context.Context) (Observation, error)
}

// Server is a log and the tables it describes.
type Server interface {
	Log
	// Locale tells how the server reads a statement that ran at some time in a time zone, which may be empty.
	Locale(ctx context.Context, zone string, at time.Time) (Locale, error)
	// Estimate guesses the number of rows in each place, cheaply.
	Estimate(ctx context.Context, places []Place) (map[Place]int64, error)
}

// Observation is what a server said of itself at one moment.
type Observation struct {
	Executed  position.Set
	Clock     time.Time
	Retention time.Duration // how long the log is kept; zero if there is no limit
	// Stamps belong in the position of a stream that begins at Executed.
	Stamps position.Set
}

// Locale is what a statement's meaning owes to the server that ran it.
type Locale struct {
	Offset    string // of the time zone at that time, such as "+05:30"
	FixedZone bool   // the zone has that offset at other times too
	FoldsCase bool   // the letter case of table and database names does not matter
}

// Opener connects a Reader.
type Opener func(ctx context.Context) (Reader, error)

// Reader reads current rows from one server, for one goroutine at a time. It takes
// no locks. The rows of one call are each as they stood at some moment during it.
type Reader interface {
	Positions
	Rows
	// Describe returns the table's present definition, or nil if there is no such table.
	Describe(ctx context.Context, at Place) (*schema.Table, error)
	Close()
}

// Positions relates what a Reader reads to the log.
type Positions interface {
	// Executed returns the transactions whose effects can be read.
	Executed(ctx context.Context) (position.Set, error)
	// Await reports whether all of set is executed within the time limit.
	Await(ctx context.Context, set position.Set, limit time.Duration) (bool, error)
}

// Rows reads a table by key. The caller owns the rows that are returned.
type Rows interface {
	// LastKey returns the greatest key, or nil if the table is empty.
	LastKey(ctx context.Context, at Place, shape *change.Table) (change.Row, error)
	// Scan returns the first rows of a range in key order, and whether more may follow.
	Scan(ctx context.Context, at Place, shape *change.Table, r Range) (rows []change.Row, more bool, err error)
	// Lookup returns the rows that match the keys. The server compares them, so a
	// row's key may differ in its bytes from the one that was asked for. Unless
	// maxBytes is 0, several keys whose rows come to more than that give ErrTooLarge.
	Lookup(ctx context.Context, at Place, shape *change.Table, keys []change.Row, maxBytes int) ([]change.Row, error)
}

// Sifter is a Reader that can tell at little cost which of many tables, each with its shape, have any of some keys.
type Sifter interface {
	Sift(ctx context.Context, places []Place, shapes []*change.Table, keys []change.Row) ([]bool, error)
}

// LookupAtOnce is how many keys a Lookup matches together. Given more, it may return
// a row twice, for two spellings of its key.
const LookupAtOnce = 1000

// ErrTooLarge tells the caller of a Lookup to ask for fewer keys at a time.
var ErrTooLarge = errors.New("the rows are too large to read at once")

// Range is the keys above After up to and including Through; nil leaves an end open.
type Range struct {
	After, Through  change.Row
	Limit, MaxBytes int
	// Each, if set, lets a reader hand over the rows as they arrive, and return none.
	// They are valid only during the call, and MaxBytes does not count them.
	Each func(change.Row) error
}

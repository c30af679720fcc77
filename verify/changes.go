package verify

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sync"
	"time"

	"syncer/change"
)

const (
	// changesBudget bounds the memory for changed keys: about 700,000 integer keys.
	changesBudget = 8 << 20
	pageBytes     = 64 << 10
	// A key is noted at most once in this many parts of the period that is remembered.
	changesSteps = 60
	filterSlots  = 1 << 16
)

// Changes remembers the keys that a pipeline has written lately, in bounded memory.
// When that is full it forgets the oldest. It is safe for concurrent use.
type Changes struct {
	memory time.Duration

	mu    sync.Mutex
	basis string
	since time.Time // every key written after this is in pages
	pages []*page   // oldest first
	open  map[string]*page
	bytes int
	// filter holds digests of keys that are in the pages of this step, so that a hot
	// key takes room once.
	filter []uint64
	stepAt time.Time
}

// page holds keys of one table that were written up to a time.
type page struct {
	table string
	until time.Time
	keys  []byte // shard, length, key, ...; only ever appended to
}

// NewChanges remembers keys for that long.
func NewChanges(memory time.Duration) *Changes { return &Changes{memory: memory} }

// Rebase forgets all keys unless they were written under the same Record.Basis.
func (c *Changes) Rebase(basis string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.basis != basis {
		c.basis, c.since, c.pages, c.bytes, c.stepAt = basis, now, nil, 0, time.Time{}
	}
}

// Note records that keys were written to a shard.
func (c *Changes) Note(now time.Time, table string, shard int, keys iter.Seq[change.Row]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.stepAt) > c.memory/changesSteps {
		c.step(now)
	}
	p, salt := c.open[table], digest(change.Row(table))+uint64(shard)
	for key := range keys {
		hash := digest(key) + salt
		if c.filter[hash%filterSlots] == hash {
			continue
		}
		if p == nil || len(p.keys) > pageBytes {
			c.forget(now)
			p = &page{table: table, until: c.stepAt.Add(c.memory / changesSteps)}
			c.pages, c.open[table] = append(c.pages, p), p
		}
		c.filter[hash%filterSlots] = hash
		c.bytes -= len(p.keys)
		p.keys = append(binary.AppendUvarint(binary.AppendUvarint(p.keys, uint64(shard)), uint64(len(key))), key...)
		c.bytes += len(p.keys)
	}
}

func (c *Changes) step(now time.Time) {
	if c.filter == nil {
		c.filter = make([]uint64, filterSlots)
	}
	clear(c.filter)
	c.stepAt, c.open = now, map[string]*page{}
}

func (c *Changes) forget(now time.Time) {
	for len(c.pages) > 0 && (c.bytes > changesBudget || now.Sub(c.pages[0].until) > c.memory) {
		oldest := c.pages[0]
		c.pages, c.bytes, c.since = slices.Delete(c.pages, 0, 1), c.bytes-len(oldest.keys), oldest.until
		if !oldest.until.Before(now) { // The filter must not hide its keys when they come again.
			clear(c.filter)
			c.since = now
		}
		if c.open[oldest.table] == oldest {
			delete(c.open, oldest.table)
		}
	}
}

// after returns a table's keys that were written after a time, and perhaps a few from
// just before. Since is later than that time if keys were forgotten.
func (c *Changes) after(table string, after time.Time) (keys keyList, since time.Time) {
	c.mu.Lock()
	for _, p := range c.pages {
		if p.table == table && p.until.After(after) {
			keys.pages = append(keys.pages, p.keys)
		}
	}
	if since = after; c.since.After(after) {
		since = c.since
	}
	c.mu.Unlock()
	keys.index()
	return keys, since
}

// keyList has each key of some pages once. It points into them, since a set of the keys
// would take several times their memory.
type keyList struct {
	pages  [][]byte
	places []keyPlace
}

type keyPlace struct{ page, offset uint32 }

func (l *keyList) index() {
	for page, keys := range l.pages {
		for at := (keyPlace{page: uint32(page)}); int(at.offset) < len(keys); {
			l.places = append(l.places, at)
			_, size := l.entry(at)
			at.offset += uint32(size)
		}
	}
	compare := func(a, b keyPlace) int {
		x, _ := l.entry(a)
		y, _ := l.entry(b)
		return cmp.Or(cmp.Compare(x.Shard, y.Shard), bytes.Compare(x.Key, y.Key))
	}
	slices.SortFunc(l.places, compare)
	l.places = slices.CompactFunc(l.places, func(a, b keyPlace) bool { return compare(a, b) == 0 })
}

func (l *keyList) entry(at keyPlace) (s Suspect, size int) {
	rest := l.pages[at.page][at.offset:]
	shard, a := binary.Uvarint(rest)
	length, b := binary.Uvarint(rest[a:])
	size = a + b + int(length)
	return Suspect{int(shard), rest[a+b : size : size]}, size
}

// all yields the keys in order, so that those of one lookup lie close together.
func (l *keyList) all(yield func(Suspect) bool) {
	for _, at := range l.places {
		if s, _ := l.entry(at); !yield(s) {
			return
		}
	}
}

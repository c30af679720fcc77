package binlog

import (
	"slices"
	"sync"

	"syncer/change"
)

const (
	chunkSize = 256 << 10
	// minSpace is the least room that a row is offered.
	minSpace = 16 << 10
)

type chunk [chunkSize]byte

// Chunks that a large transaction needed are collected once it has passed.
var chunkPool = sync.Pool{New: func() any { return new(chunk) }}

// arena is reusable memory for rows, which never move once they are in it. A
// mark divides the rows of the block from those of the open transaction.
type arena struct {
	chunks      []*chunk
	end, marked place
}

type place struct{ chunk, offset int }

// space returns an empty row to append to. A row that outgrows it ends up in
// memory of its own, so a huge one leaves nothing behind.
func (a *arena) space() change.Row {
	if chunkSize-a.end.offset < minSpace {
		a.end = place{chunk: a.end.chunk + 1}
	}
	if a.end.chunk == len(a.chunks) {
		a.chunks = append(a.chunks, chunkPool.Get().(*chunk))
	}
	return a.chunks[a.end.chunk][a.end.offset:a.end.offset]
}

// keep claims the row that was built in the last space.
func (a *arena) keep(row change.Row) change.Row {
	a.end.offset = min(a.end.offset+len(row), chunkSize)
	return slices.Clip(row)
}

func (a *arena) mark() { a.marked = a.end }

func (a *arena) dropSinceMark() {
	a.end = a.marked
	a.release(min(a.end.chunk+1, len(a.chunks)), len(a.chunks))
}

func (a *arena) dropBeforeMark() {
	if a.end == a.marked {
		a.end.offset, a.marked.offset = 0, 0
	}
	a.release(0, a.marked.chunk)
	a.end.chunk, a.marked.chunk = a.end.chunk-a.marked.chunk, 0
}

func (a *arena) release(from, to int) {
	for _, c := range a.chunks[from:to] {
		chunkPool.Put(c)
	}
	a.chunks = slices.Delete(a.chunks, from, to)
}

package shardkit

import (
	"sync/atomic"
	"time"
)

const recentTick = 100 * time.Millisecond

// recent remembers in fixed memory which keys this process has just written. Keys
// that share a cell are taken for each other, which only keeps a read with the writes.
type recent struct {
	began time.Time
	until [1 << 19]atomic.Uint32 // in ticks since began
}

func newRecent() *recent { return &recent{began: time.Now()} }

func (r *recent) cell(hash uint64) *atomic.Uint32 { return &r.until[hash>>32%uint64(len(r.until))] }

func (r *recent) add(hash uint64, keep time.Duration) {
	r.cell(hash).Store(uint32((time.Since(r.began)+keep)/recentTick) + 1)
}

func (r *recent) has(hash uint64) bool {
	return uint32(time.Since(r.began)/recentTick) < r.cell(hash).Load()
}

package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
)

const (
	// usualLimit is Go's soft memory limit. The queues are bounded well below it, and the
	// rest is room for garbage. With the program's own pages it comes to less than 256 MB.
	usualLimit = 190 << 20
	gcPercent  = 400
)

// tuneCollector trades that room for fewer collections, unless the environment has chosen.
func tuneCollector(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap(ctx)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// followLiveHeap sets the limit now and after every collection. Many pipelines, or huge rows,
// may need more than usualLimit, and a heap that is held at its limit is collected without pause.
func followLiveHeap(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	live, overhead := memoryInUse()
	debug.SetMemoryLimit(max(usualLimit, overhead+live+live/3))
	runtime.AddCleanup(new(*byte), followLiveHeap, ctx) // The next collection finds it unreachable.
}

// memoryInUse returns what the last collection left on the heap, and what else counts against the limit.
func memoryInUse() (live, overhead int64) {
	read := func(name string) int64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	for _, class := range []string{"heap/unused", "heap/stacks", "os-stacks", "metadata/mspan/inuse", "metadata/other", "other"} {
		overhead += read("/memory/classes/" + class + ":bytes")
	}
	return read("/gc/heap/live:bytes"), overhead
}

// startProfile writes a CPU profile until stop is called, unless path is empty.
func startProfile(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() { pprof.StopCPUProfile(); file.Close() }, pprof.StartCPUProfile(file)
}

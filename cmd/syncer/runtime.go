package main

import (
	"os"
	"runtime/debug"
	"runtime/pprof"
)

const (
	// memoryPerPipeline is a soft limit: the queues are bounded well below it, and
	// the rest is room for garbage.
	memoryPerPipeline = 190 << 20
	gcPercent         = 400
)

// tuneCollector trades that room for fewer collections, unless the environment has chosen.
func tuneCollector(pipelines int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(pipelines) * memoryPerPipeline)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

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

package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func TestMemoryLimitGivesWayToTheLiveHeapAndComesBack(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer debug.SetMemoryLimit(math.MaxInt64)
	defer stop()
	followLiveHeap(ctx)
	awaitLimit := func(what string, holds func(limit int64) bool) {
		t.Helper()
		mysqltest.Eventually(t, what, func() error {
			runtime.GC()
			if limit := debug.SetMemoryLimit(-1); !holds(limit) {
				return fmt.Errorf("the limit is %d MB", limit>>20)
			}
			return nil
		})
	}
	live := make([]byte, 2*usualLimit)
	awaitLimit("room above the live heap", func(limit int64) bool { return limit > 2*usualLimit*5/4 })
	runtime.KeepAlive(live)
	awaitLimit("the usual limit", func(limit int64) bool { return limit == usualLimit })
}

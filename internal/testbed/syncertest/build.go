package syncertest

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"syncer/internal/testbed"
)

// A build is the program, compiled on first use.
type build struct {
	flags []string

	once sync.Once
	// home is never closed: it goes when the test binary ends.
	home   *testbed.Workspace
	binary string
	err    error
}

var plainBuild, raceBuild = &build{}, &build{flags: []string{"-race"}}

func (b *build) path(t testing.TB) string {
	t.Helper()
	b.once.Do(func() {
		// Under the race detector each verb would else sleep for a second as it exits.
		if b.err = os.Setenv("GORACE", "atexit_sleep_ms=0"); b.err != nil {
			return
		}
		if b.home, b.err = testbed.NewWorkspace("build"); b.err == nil {
			b.binary, b.err = testbed.BuildSyncer(context.Background(), b.home.Dir, b.flags...)
		}
	})
	if b.err != nil {
		t.Fatal(b.err)
	}
	return b.binary
}

// Binary returns the program's path. It has the race detector if the test binary has.
func Binary(t testing.TB) string {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return raceBuild.path(t)
	}
	return plainBuild.path(t)
}

// wantNoRace fails the test with each report of the race detector in a program's
// output. The exit status will not do, since most nodes are killed.
func wantNoRace(t testing.TB, output string) {
	t.Helper()
	const opening, closing = "WARNING: DATA RACE", "=================="
	for _, rest := range strings.Split(output, opening)[1:] {
		report, _, _ := strings.Cut(rest, closing)
		t.Errorf("syncer has a data race:%s", report)
	}
}

// Package mysqltest gives tests real MySQL servers and databases of their own.
// A server that cannot be started fails the test; nothing is skipped.
package mysqltest

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"syncer/internal/testbed"
)

// Patience is how long a test waits for something that should happen at once.
// It is long because the machine may be busy.
const Patience = 90 * time.Second

var shared = struct {
	sync.Mutex
	servers map[int]func() (*testbed.MySQL, error)
}{servers: map[int]func() (*testbed.MySQL, error){}}

// Main is the body of a TestMain: it runs the tests, stops the shared servers and exits.
func Main(m *testing.M) {
	code := m.Run()
	for _, start := range shared.servers {
		if server, err := start(); err == nil {
			server.Stop()
		}
	}
	os.Exit(code)
}

// Shared returns the test binary's n-th server, counted from 0, starting it on
// first use. Other tests use it too: leave its global settings and its process alone.
func Shared(t testing.TB, n int) *testbed.MySQL {
	t.Helper()
	shared.Lock()
	start, ok := shared.servers[n]
	if !ok {
		start = sync.OnceValues(func() (*testbed.MySQL, error) {
			return testbed.StartMySQL(context.Background(), testbed.Options{})
		})
		shared.servers[n] = start
	}
	shared.Unlock()
	server, err := start()
	if err != nil {
		t.Fatal(err)
	}
	return server
}

// Own starts a server for this test alone, and stops it when the test ends.
func Own(t testing.TB, options testbed.Options) *testbed.MySQL {
	t.Helper()
	server, err := testbed.StartMySQL(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// Eventually polls check until it returns nil, and fails the test with its last error after Patience.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

// WantEqual fails the test unless the comparison holds now.
func WantEqual(t testing.TB, comparison testbed.Comparison) {
	t.Helper()
	if err := comparison.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// AwaitEqual fails the test unless the comparison comes to hold.
func AwaitEqual(t testing.TB, comparison testbed.Comparison) {
	t.Helper()
	Eventually(t, "the shards to equal the source", func() error { return comparison.Check(t.Context()) })
}

// Proxy starts a proxy in front of server, and closes it when the test ends.
func Proxy(t testing.TB, server *testbed.MySQL) *testbed.Proxy {
	t.Helper()
	proxy, err := testbed.StartProxy(t.Context(), server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy
}

// Replica starts a read-only replica of source for this test alone, and waits
// until it has caught up. The source's whole binlog is replayed, so it should not be a shared one.
func Replica(t testing.TB, source *testbed.MySQL) *testbed.MySQL {
	t.Helper()
	replica := Own(t, testbed.Options{Version: source.Version()})
	if err := replica.Replicate(t.Context(), source); err != nil {
		t.Fatal(err)
	}
	CatchUp(t, replica, source)
	return replica
}

// CatchUp waits until replica has executed all that source has now.
func CatchUp(t testing.TB, replica, source *testbed.MySQL) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	if err := replica.CatchUp(ctx, source); err != nil {
		t.Fatal(err)
	}
}

// Package searchtest gives tests a search cluster, index names of their own, and a proxy to break it with.
package searchtest

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"syncer/internal/testbed"
)

// shared is the test binary's one server. Its workspace ends it with the process.
var shared = sync.OnceValues(func() (*testbed.Search, error) {
	return testbed.StartSearch(context.Background(), testbed.SearchOptions{})
})

// Cluster is a server, and a name that no other test uses on it.
type Cluster struct {
	testbed.SearchClient
	Prefix string // for the names of indexes
}

// Shared returns the cluster that SYNCER_TEST_ELASTICSEARCH names, or else the binary's
// own OpenSearch. The indexes under the prefix are deleted when the test ends.
func Shared(t testing.TB) Cluster {
	t.Helper()
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	c := Cluster{server.SearchClient, "t" + strings.ToLower(rand.Text()[:8]) + "-"}
	t.Cleanup(func() { _ = c.Drop(context.Background(), c.Prefix) })
	return c
}

// Index names the alias of a table in the Store.
func (c Cluster) Index(table string) string { return c.Prefix + table }

// Store is the cluster as a store of a pipeline file, with more settings such as "user: app".
func (c Cluster) Store(settings ...string) string { return c.AsStore(c.Prefix, settings...) }

// Must is Call for a request that is to succeed.
func (c Cluster) Must(t testing.TB, method, path, body string, reply any) {
	t.Helper()
	if err := c.Call(t.Context(), method, path, body, reply); err != nil {
		t.Fatal(err)
	}
}

// Count returns how many documents of a table match a query.
func (c Cluster) Count(t testing.TB, table, query string) int {
	t.Helper()
	var reply struct{ Count int }
	c.Must(t, "POST", "/"+c.Index(table)+"/_count", `{"query": `+query+`}`, &reply)
	return reply.Count
}

// An Interceptor handles the requests to a Proxy. It may pass them on to the cluster.
type Interceptor func(w http.ResponseWriter, r *http.Request, cluster http.Handler)

// Proxy stands before a cluster.
type Proxy struct {
	// Cluster has the proxy's address, for the product to use.
	Cluster
	// CA is the file with the authority of a proxy that speaks TLS.
	CA string

	server      *httptest.Server
	interceptor atomic.Pointer[Interceptor]
}

// Proxy starts one that passes everything on, and closes it when the test ends.
func (c Cluster) Proxy(t testing.TB, secure bool) *Proxy {
	t.Helper()
	behind, err := url.Parse(c.URL)
	if err != nil {
		t.Fatal(err)
	}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		r.Out.Header.Del("Authorization")
		if password, ok := behind.User.Password(); ok {
			r.Out.SetBasicAuth(behind.User.Username(), password)
		}
	}}
	p := &Proxy{Cluster: c}
	p.Restore()
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.interceptor.Load())(w, r, forward) }))
	p.server.Config.ErrorLog = quiet
	t.Cleanup(p.server.Close)
	if secure {
		p.server.StartTLS()
		p.CA = filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(p.CA, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw}), 0o600); err != nil {
			t.Fatal(err)
		}
	} else {
		p.server.Start()
	}
	p.URL = p.server.URL
	return p
}

// Intercept has every new request go through i.
func (p *Proxy) Intercept(i Interceptor) { p.interceptor.Store(&i) }

// Restore passes everything on again.
func (p *Proxy) Restore() {
	p.Intercept(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) { cluster.ServeHTTP(w, r) })
}

// Down ends every connection, and each new one until Restore.
func (p *Proxy) Down() {
	p.Intercept(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	p.server.CloseClientConnections()
}

// Refuse answers as the servers do when they will not carry out a request.
func Refuse(w http.ResponseWriter, status int, kind string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"status": %d, "error": {"type": %q}}`, status, kind)
}

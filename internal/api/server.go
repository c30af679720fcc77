// Package api is a node's HTTP interface, and the client with which the command
// line uses it. openapi.yaml describes it. Each subject has a file with both its routes
// and the Client's calls of them.
package api

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"syncer/internal/console"
	"syncer/internal/credentials"
	"syncer/internal/metrics"
	"syncer/internal/node"
	"syncer/internal/overview"
)

//go:embed openapi.yaml
var description []byte

// Limits on requests.
const (
	maxBody     = 16 << 10
	maxHeader   = 16 << 10
	maxInFlight = 256
	maxWaits    = 128 // counted apart, so that they cannot crowd out an order
	readTime    = 10 * time.Second
	requestTime = 30 * time.Second
	// MaxWait is the longest that one request may wait for a pipeline.
	MaxWait = time.Hour
)

// Server answers for the whole cluster, on any member.
type Server struct {
	node            *node.Node
	credentials     *credentials.Credentials // nil: plain HTTP, for loopback only
	inFlight, waits chan struct{}
	polls           atomic.Int64
}

// NewServer returns the API of a node. With credentials it speaks TLS and asks
// for their token or a certificate of their authority.
func NewServer(n *node.Node, c *credentials.Credentials) *Server {
	return &Server{node: n, credentials: c, inFlight: make(chan struct{}, maxInFlight), waits: make(chan struct{}, maxWaits)}
}

// Serve answers on the listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: readTime,
		ReadTimeout:       readTime,
		WriteTimeout:      requestTime,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          slog.NewLogLogger(s.node.Log.Handler(), slog.LevelDebug),
		Protocols:         new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	failed := make(chan error, 1)
	go func() {
		if s.credentials == nil {
			failed <- server.Serve(listener)
			return
		}
		server.TLSConfig = s.credentials.APITLS()
		failed <- server.ServeTLS(listener, "", "")
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// The requests have ended with ctx; this gives their replies time to leave.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// probes are the paths that need no credentials.
func (s *Server) probes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"/healthz": func(w http.ResponseWriter, _ *http.Request) { replyOf(Health{"ok"}, nil).send(w) },
		"/readyz": func(w http.ResponseWriter, _ *http.Request) {
			if s.node.Ready() != nil {
				failure(http.StatusServiceUnavailable, "not ready; see syncer status").send(w)
				return
			}
			replyOf(Health{"ok"}, nil).send(w)
		},
	}
}

// pages are what each member serves by itself.
func (s *Server) pages() map[string]http.HandlerFunc {
	sizer := overview.NewSizer(s.node.File, s.node.Stores.Sizes)
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector{Node: s.node}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return map[string]http.HandlerFunc{
		"/metrics":                     promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}).ServeHTTP,
		"/v1/pipelines/{name}/writer":  s.pollWriter,
		"/v1/pipelines/{name}/routing": s.pollRouting,
		"/v1/pipelines/{name}/sizes": func(w http.ResponseWriter, r *http.Request) {
			replyOf(sizer.Sizes(r.Context(), r.PathValue("name"))).send(w)
		},
		"/v1/openapi.yaml": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/yaml")
			_, _ = w.Write(description) // It fails only if the client has gone.
		},
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	console.Mount(mux)
	for path, probe := range s.probes() {
		mux.Handle("GET "+path, probe)
	}
	for path, page := range s.pages() {
		mux.Handle("GET "+path, s.guard(func(w http.ResponseWriter, r *http.Request, _ string) { page(w, r) }))
	}
	for _, route := range s.routes() {
		mux.Handle(route.pattern, s.guard(func(w http.ResponseWriter, r *http.Request, who string) {
			s.answer(w, r, route, who, s.throughLeader)
		}))
	}
	return mux
}

// Forwarded is the handler for what other members pass on. They have been
// authenticated as members, and have applied the guard.
func (s *Server) Forwarded() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			s.answer(w, r, route, r.Header.Get(userHeader), s.ifLeading)
		})
	}
	return mux
}

// extend gives a request that has been read that long for its reply.
func extend(w http.ResponseWriter, limit time.Duration) error {
	control := http.NewResponseController(w)
	return errors.Join(control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Now().Add(limit+readTime)))
}

// answer applies the limits to a request and sends what dispatch makes of it.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, route route, who string, dispatch func(context.Context, route, call) reply) {
	slots := s.inFlight
	if route.kind == waiting {
		slots = s.waits
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	default:
		failure(http.StatusTooManyRequests, "too many requests are under way").send(w)
		return
	}
	c, err := readCall(w, r, who)
	limit := requestTime
	if err == nil && route.limit != nil {
		limit, err = route.limit(c)
	}
	if err != nil {
		replyOf(struct{}{}, err).send(w)
		return
	}
	if extend(w, limit) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	dispatch(ctx, route, c).send(w)
}

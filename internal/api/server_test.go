package api

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"syncer/internal/credentials"
	"syncer/internal/node/nodetest"
)

type testServer struct {
	*Server
	node   *nodetest.Node
	url    string
	client *http.Client
}

func serve(t *testing.T, c *credentials.Credentials) *testServer {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &testServer{node: nodetest.Start(t, t.TempDir()), url: "http://" + listener.Addr().String(), client: &http.Client{Transport: &http.Transport{}}}
	if c != nil {
		s.url = "https://" + listener.Addr().String()
	}
	s.Server = NewServer(s.node.Node, c)
	done := make(chan error)
	go func() { done <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return s
}

// request takes a pattern such as "GET /healthz", and headers as names and values.
func (s *testServer) request(t *testing.T, pattern, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(pattern, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	return r
}

func (s *testServer) want(t *testing.T, status int, r *http.Request) (http.Header, string) {
	t.Helper()
	response, err := s.client.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || strings.Contains(string(body), nodetest.Password) {
		t.Errorf("%s %s %.200v: want %d, got %s %s %v", r.Method, r.URL.Path, r.Header, status, response.Status, body, err)
	}
	return response.Header, string(body)
}

const pause = "POST /v1/pipelines/first/pause"

func TestAWebPageCannotDriveALocalNode(t *testing.T) {
	s := serve(t, nil)
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{403, []string{"Origin", "https://shop.example"}},
		{403, []string{"Origin", "null"}},
		{403, []string{"Origin", "http://127.0.0.1:1"}},
		{403, []string{"Sec-Fetch-Site", "cross-site"}},
		{403, []string{"Sec-Fetch-Site", "same-site"}},
		{403, []string{"Host", "rebound.example:7420", "Origin", "http://rebound.example:7420"}},
		{403, []string{"Host", "127.0.0.1.rebound.example"}},
		{415, []string{"Content-Type", "text/plain"}},
		{415, []string{"Content-Type", "application/x-www-form-urlencoded"}},
	} {
		s.want(t, c.status, s.request(t, pause, "{}", c.headers...))
	}
	s.want(t, 403, s.request(t, "GET /metrics", "", "Host", "rebound.example"))
	s.want(t, 405, s.request(t, "GET /v1/pipelines/first/pause", ""))
	if header, _ := s.want(t, 405, s.request(t, "OPTIONS /v1/pipelines/first/pause", "", "Origin", "https://shop.example")); header.Get("Access-Control-Allow-Origin") != "" {
		t.Error("a preflight request was granted")
	}
	if record := s.node.Audit(); len(record) > 0 {
		t.Fatalf("something was done: %v", record)
	}
	s.want(t, 200, s.request(t, pause, "", "Origin", s.url, "Sec-Fetch-Site", "same-origin"))
	s.want(t, 200, s.request(t, pause, "", "Host", "localhost:7420"))
	s.want(t, 200, s.request(t, pause, "", "Host", "[::1]:7420"))
}

func TestRequestsAreLimited(t *testing.T) {
	s := serve(t, nil)
	s.want(t, 413, s.request(t, pause, "{"+strings.Repeat(" ", maxBody)+"}"))
	s.want(t, 431, s.request(t, pause, "", "Padding", strings.Repeat("x", 2*maxHeader)))

	flow := s.node.Next(t, "first")
	client, err := NewClient(s.url, "ann", nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, hangUp := context.WithCancel(t.Context())
	var waiters sync.WaitGroup
	for range maxWaits {
		waiters.Go(func() { _, _ = client.Wait(ctx, "first", 0) })
	}
	nodetest.Eventually(t, "the waits", func() bool { return flow.Waiters.Load() == maxWaits })
	s.want(t, 429, s.request(t, "POST /v1/pipelines/first/wait", ""))
	s.want(t, 200, s.request(t, "GET /v1/pipelines", ""))
	hangUp()
	waiters.Wait()
	nodetest.Eventually(t, "abandoned waits to end", func() bool { return len(s.waits) == 0 })
}

func issue(t *testing.T) (member, operator *credentials.Credentials, dir string) {
	dir = t.TempDir()
	_, issueErr := credentials.Issue(dir, []string{"ann"}, nil)
	member, memberErr := credentials.LoadMember(filepath.Join(dir, "member"))
	operator, operatorErr := credentials.Load(filepath.Join(dir, "operators", "ann"))
	if err := errors.Join(issueErr, memberErr, operatorErr); err != nil {
		t.Fatal(err)
	}
	return member, operator, dir
}

func TestCredentialsAreDemandedAndRecorded(t *testing.T) {
	member, operator, dir := issue(t)
	_, stranger, _ := issue(t)
	s := serve(t, member)
	showing := func(certificates []tls.Certificate) {
		config := operator.ClientTLS()
		config.Certificates = nil
		if certificates != nil {
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificates[0], nil }
		}
		s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	}

	showing(stranger.ClientTLS().Certificates)
	if response, err := s.client.Do(s.request(t, pause, "")); err == nil {
		response.Body.Close()
		t.Errorf("another authority's certificate got %s", response.Status)
	}
	showing(nil)
	s.want(t, 200, s.request(t, "GET /healthz", ""))
	s.want(t, 401, s.request(t, "GET /metrics", ""))
	for _, header := range []string{"", "Bearer ", "Bearer " + member.Token[1:]} {
		s.want(t, 401, s.request(t, pause, "", "Authorization", header))
	}
	s.want(t, 200, s.request(t, pause, "", "Authorization", "Bearer "+member.Token, userHeader, "bob (certificate)"))
	showing(operator.ClientTLS().Certificates)
	s.want(t, 403, s.request(t, pause, "", "Origin", "https://shop.example"))
	s.want(t, 200, s.request(t, pause, "", userHeader, "bob"))

	// A directory with only the authority and the token serves the client too.
	for _, name := range []string{"cert.pem", "key.pem"} {
		if err := os.Remove(filepath.Join(dir, "member", name)); err != nil {
			t.Fatal(err)
		}
	}
	tokenOnly, err := credentials.Load(filepath.Join(dir, "member"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := NewClient("http://127.0.0.1:1", "cy", tokenOnly); err == nil {
		t.Error("the client would send the token in the clear")
	}
	client, err := NewClient(s.url, "cy", tokenOnly)
	if err == nil {
		_, err = client.Resume(t.Context(), "first")
	}
	if err != nil {
		t.Fatal(err)
	}
	var who []string
	for _, action := range s.node.Audit() {
		who = append(who, strings.TrimSuffix(action.Who, " from 127.0.0.1 via local"))
	}
	if got := strings.Join(who, ", "); got != "bobcertificate (token), ann (certificate), cy (token)" {
		t.Errorf("recorded: %s", got)
	}
}

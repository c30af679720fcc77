package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"syncer/internal/credentials"
)

// Client talks to any member. A reply that is not a success comes back as an
// *Error; any other error means that no reply came.
type Client struct {
	server, user, token string
	http                *http.Client
}

// NewClient returns a client that gives user as its name. c may be nil.
func NewClient(server, user string, c *credentials.Credentials) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the server must be a plain URL such as http://127.0.0.1:7420")
	}
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSHandshakeTimeout: readTime}
	client := &Client{server: strings.TrimRight(server, "/"), user: user, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if c != nil {
		if u.Scheme != "https" {
			return nil, fmt.Errorf("credentials go only to an https server, not %s", server)
		}
		transport.TLSClientConfig, client.token = c.ClientTLS(), c.Token
	}
	return client, nil
}

func send[Result any](ctx context.Context, c *Client, request call, limit time.Duration) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit+5*time.Second)
	defer cancel()
	request.who = c.user
	answer, err := exchange(ctx, c.http, c.server, request, c.token)
	if err != nil {
		return result, fmt.Errorf("no answer from %s: %w; is syncer run listening there? (see --server and --credentials)", c.server, err)
	}
	if answer.status == http.StatusOK {
		if err := json.Unmarshal(answer.body, &result); err != nil {
			return result, fmt.Errorf("%s does not answer as syncer does: %w", c.server, err)
		}
		return result, nil
	}
	refusal := &Error{Status: answer.status, body: answer.body}
	if json.Unmarshal(answer.body, refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answers %d: %.200q", c.server, answer.status, strings.TrimSpace(string(answer.body)))
	}
	return result, refusal
}

func fetch[Result any](ctx context.Context, c *Client, path string) (Result, error) {
	return send[Result](ctx, c, call{method: http.MethodGet, path: path}, readTimeout)
}

func submit[Result, Request any](ctx context.Context, c *Client, path string, request Request, limit time.Duration) (result Result, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	return send[Result](ctx, c, call{method: http.MethodPost, path: path, body: body}, limit)
}

func pipelinePath(name string) string { return "/v1/pipelines/" + url.PathEscape(name) }

package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"syncer/internal/credentials"
)

// Client talks to any member. A reply that is not a success comes back as an
// *Error; any other error means that no reply came.
type Client struct {
	server, user string
	http         *http.Client
}

// NewClient returns a client that gives user as its name. c may be nil.
func NewClient(server, user string, c *credentials.Credentials) (*Client, error) {
	if err := credentials.CheckServer(server, c); err != nil {
		return nil, err
	}
	return &Client{server: strings.TrimRight(server, "/"), user: user, http: credentials.NewClient(c)}, nil
}

func (c *Client) send[Result any](ctx context.Context, request call, limit time.Duration) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit+5*time.Second)
	defer cancel()
	request.who = c.user
	answer, err := exchange(ctx, c.http, c.server, request)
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

func (c *Client) fetch[Result any](ctx context.Context, path string) (Result, error) {
	return c.send[Result](ctx, call{method: http.MethodGet, path: path}, readTimeout)
}

func (c *Client) submit[Result, Request any](ctx context.Context, path string, request Request, limit time.Duration) (result Result, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	return c.send[Result](ctx, call{method: http.MethodPost, path: path, body: body}, limit)
}

func pipelinePath(name string) string { return "/v1/pipelines/" + url.PathEscape(name) }

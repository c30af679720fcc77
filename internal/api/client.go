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
	"syncer/internal/node"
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

// Pipelines describes every pipeline.
func (c *Client) Pipelines(ctx context.Context) (Pipelines, error) {
	return fetch[Pipelines](ctx, c, "/v1/pipelines")
}

// Pipeline describes one pipeline.
func (c *Client) Pipeline(ctx context.Context, name string) (node.Status, error) {
	return fetch[node.Status](ctx, c, pipelinePath(name))
}

// Audit lists the latest actions.
func (c *Client) Audit(ctx context.Context) (Audit, error) { return fetch[Audit](ctx, c, "/v1/audit") }

// Wait returns when the pipeline has caught up. A timeout of 0 is none.
func (c *Client) Wait(ctx context.Context, name string, timeout time.Duration) (node.Status, error) {
	for left := timeout; ; left -= MaxWait {
		limit := MaxWait
		if timeout > 0 {
			limit = min(left, MaxWait)
		}
		status, err := submit[node.Status](ctx, c, pipelinePath(name)+"/wait", waitRequest{new(limit.Seconds())}, limit)
		if e, ok := errors.AsType[*Error](err); !ok || e.Status != statusNotYet || timeout > 0 && left <= MaxWait {
			return status, err
		}
	}
}

// Pause returns once the pipeline has ceased to send. A commit that is already sent may still land.
func (c *Client) Pause(ctx context.Context, name string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/pause", struct{}{}, requestTime)
}

// Resume lets a paused or stopped pipeline run.
func (c *Client) Resume(ctx context.Context, name string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/resume", struct{}{}, requestTime)
}

// Recopy has a table copied again, or all if table is empty.
func (c *Client) Recopy(ctx context.Context, name, table string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/recopy", recopyRequest{table}, requestTime)
}

// Decide answers the held statement with "apply" or "skip". statement, its ID, may be empty.
func (c *Client) Decide(ctx context.Context, name, decision, statement string) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/ddl", ddlRequest{decision, statement}, requestTime)
}

// SetCopyRate limits the copy; 0 lifts the limit and nil returns to the file's.
func (c *Client) SetCopyRate(ctx context.Context, name string, rowsPerSecond *int) (node.Status, error) {
	return submit[node.Status](ctx, c, pipelinePath(name)+"/rate", rateRequest{rowsPerSecond}, requestTime)
}

// Cluster describes the members.
func (c *Client) Cluster(ctx context.Context) (node.ClusterStatus, error) {
	return fetch[node.ClusterStatus](ctx, c, "/v1/cluster")
}

// AddMember returns once the node at address has a vote.
func (c *Client) AddMember(ctx context.Context, id, address string) (node.ClusterStatus, error) {
	return submit[node.ClusterStatus](ctx, c, "/v1/cluster/add", addRequest{id, address}, requestTime)
}

// RemoveMember takes a member out of the cluster.
func (c *Client) RemoveMember(ctx context.Context, id string) (node.ClusterStatus, error) {
	return submit[node.ClusterStatus](ctx, c, "/v1/cluster/remove", removeRequest{id}, requestTime)
}

// Handover moves the lead to a member, or to any other if to is empty.
func (c *Client) Handover(ctx context.Context, to string) (node.ClusterStatus, error) {
	return submit[node.ClusterStatus](ctx, c, "/v1/cluster/handover", handoverRequest{to}, requestTime)
}

package elasticconn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"syncer/internal/fault"
)

// Cause is the server's account of an error. If it is about a document, its reasons may quote values.
type Cause struct {
	Type     string `json:"type"`
	Reason   string `json:"reason"`
	CausedBy *Cause `json:"caused_by"`
}

// Refusal is an error that the server answered with, for a request or for one item of it.
type Refusal struct {
	Status int   `json:"status"`
	Cause  Cause `json:"error"`
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.Status, cmp.Or(r.Cause.Type, http.StatusText(r.Status)))
	if r.Cause.Reason != "" {
		text += ": " + r.Cause.Reason
	}
	return text
}

// Passing reports whether the same request may succeed later.
func (r *Refusal) Passing() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout || r.Status >= http.StatusInternalServerError
}

// Status returns that of the Refusal in err, or zero.
func Status(err error) int {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Status
	}
	return 0
}

// explained is a Problem that callers can still branch on.
type explained struct {
	fault.Problem
	refusal *Refusal
}

func (e explained) Unwrap() []error { return []error{e.Problem, e.refusal} }

func (c *Client) refused(status int, body []byte) error {
	r := new(Refusal)
	_ = json.Unmarshal(body, r) // A proxy's error page has only its status to tell.
	r.Status = status
	return c.Explain(r)
}

// Explain marks a refusal as transient, or gives it a fix.
func (c *Client) Explain(r *Refusal) error {
	fix := "correct the cluster, or the store's settings and mappings"
	switch {
	case r.Passing():
		return fault.Transient(fmt.Errorf("search cluster %s: %w", c.cluster, r))
	case r.Status == http.StatusUnauthorized:
		fix = "give the store the right user and password, or api_key"
	case r.Status == http.StatusForbidden:
		fix = "lift the block on the index, or give the account the privileges that docs/search.md lists"
	}
	return explained{c.Problem("it answers "+r.Error(), fix), r}
}

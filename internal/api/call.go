package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"syncer/election"
	"syncer/internal/node"
)

// Error is the body of every reply that is not a success, and how Client reports it.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	body    []byte // of the reply that Client has read it from
}

func (e *Error) Error() string { return e.Message }

func badRequest(format string, args ...any) error {
	return &Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

// call is a request that has been read whole, so that it can be sent again.
type call struct {
	method, path string
	name         string // the pipeline or member that the path names
	who          string
	body         []byte
}

func readCall(w http.ResponseWriter, r *http.Request, who string) (call, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		return call{}, &Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the body is over %d bytes", maxBody)}
	} else if err != nil {
		return call{}, badRequest("read the body: %v", err)
	}
	// A form, which any page can submit, cannot have this type.
	if given := r.Header.Get("Content-Type"); given != "" || len(body) > 0 {
		if media, _, _ := mime.ParseMediaType(given); media != "application/json" {
			return call{}, &Error{Status: http.StatusUnsupportedMediaType, Message: "send Content-Type: application/json"}
		}
	}
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	return call{method: method, path: r.URL.EscapedPath(), name: r.PathValue("name"), who: who, body: body}, nil
}

// decode reads a call's body strictly. An empty body is an empty object.
func (c call) decode[T any]() (request T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return request, badRequest("the body is not as /v1/openapi.yaml describes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return request, badRequest("the body goes on after its JSON object")
	}
	return request, nil
}

type reply struct {
	status int
	body   []byte
}

func failure(status int, message string) reply {
	return replyOf(struct{}{}, &Error{Status: status, Message: message})
}

// replyOf encodes a result, or else the error with the status of its kind.
func replyOf[T any](result T, err error) reply {
	var body []byte
	if err == nil {
		if body, err = json.Marshal(result); err == nil {
			return reply{http.StatusOK, body}
		}
	}
	body, _ = json.Marshal(Error{Message: err.Error()}) // A string always encodes.
	return reply{statusOf(err), body}
}

// statusStoreFault passes only between members. A client gets it as 503, which a member would send again.
const statusStoreFault = http.StatusBadGateway

func statusOf(err error) int {
	switch known, ok := errors.AsType[*Error](err); {
	case ok:
		return known.Status
	case errors.As(err, new(node.BadRequest)):
		return http.StatusBadRequest
	case errors.As(err, new(node.NotFound)):
		return http.StatusNotFound
	case errors.As(err, new(election.Refusal)):
		return http.StatusConflict
	case errors.Is(err, node.ErrHandedOver):
		return http.StatusMisdirectedRequest
	case errors.As(err, new(node.StoreFault)):
		return statusStoreFault
	}
	return http.StatusServiceUnavailable
}

func (r reply) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = fmt.Fprintf(w, "%s\n", bytes.TrimSpace(r.body)) // It fails only if the client has gone.
}

// exchange sends a call and reads the whole reply.
func exchange(ctx context.Context, client *http.Client, server string, c call) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, server+c.path, bytes.NewReader(c.body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set(userHeader, c.who)
	if len(c.body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, errors.Unwrap(err) // The callers name the server themselves.
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return reply{response.StatusCode, body}, err
}

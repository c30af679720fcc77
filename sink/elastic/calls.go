package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/internal/elasticconn"
	"syncer/internal/fault"
)

const missingIndex = "index_not_found_exception"

// errNoIndex is transient because the next attempt copies a table whose index is gone.
var errNoIndex = fault.Transient(errors.New("the index is gone"))

// get reads documents as they are now, refreshed or not. A missing one is nil.
func get[Source any](ctx context.Context, client *elasticconn.Client, index string, ids []string) ([]*Source, error) {
	var reply struct {
		Docs []struct {
			Found  bool               `json:"found"`
			Source *Source            `json:"_source"`
			Error  *elasticconn.Cause `json:"error"`
		} `json:"docs"`
	}
	if err := client.Do(ctx, esapi.MgetRequest{Index: index, Body: body(map[string][]string{"ids": ids})}, &reply); err != nil {
		return nil, err
	}
	if len(reply.Docs) != len(ids) {
		return nil, miscounted(client, len(reply.Docs), len(ids))
	}
	sources := make([]*Source, len(ids))
	for i, doc := range reply.Docs {
		switch {
		case doc.Error != nil && doc.Error.Type == missingIndex:
			return nil, fmt.Errorf("read %s: %w", index, errNoIndex)
		case doc.Error != nil && doc.Error.Type == "security_exception":
			return nil, client.Explain(&elasticconn.Refusal{Status: http.StatusForbidden, Cause: *doc.Error})
		case doc.Error != nil:
			return nil, client.Explain(&elasticconn.Refusal{Status: http.StatusServiceUnavailable, Cause: *doc.Error})
		case doc.Found && doc.Source == nil:
			return nil, client.Problem("index "+index+" does not keep its documents' _source", "correct the index template that turns it off, then `syncer recopy PIPELINE`")
		}
		sources[i] = doc.Source
	}
	return sources, nil
}

func miscounted(client *elasticconn.Client, answers, asked int) error {
	return client.Problem(fmt.Sprintf("it answers for %d of %d documents", answers, asked), "check the address, and any proxy before the cluster")
}

// create makes an index unless it exists.
func (s *Sink) create(ctx context.Context, name string, definition io.Reader) error {
	err := s.client.Do(ctx, esapi.IndicesExistsRequest{Index: []string{name}}, nil)
	if elasticconn.Status(err) == http.StatusNotFound {
		err = s.client.Do(ctx, esapi.IndicesCreateRequest{Index: name, Body: definition}, nil)
	}
	if r, ok := errors.AsType[*elasticconn.Refusal](err); ok && r.Cause.Type == "resource_already_exists_exception" {
		return nil
	}
	return err
}

// shardCounts says how many shards failed to do their part of a request that succeeded.
type shardCounts struct {
	Shards struct {
		Total      int `json:"total"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"_shards"`
}

func (s *Sink) refresh(ctx context.Context, index string) error {
	var reply shardCounts
	if err := s.onIndex(ctx, esapi.IndicesRefreshRequest{Index: []string{index}}, &reply); err != nil || reply.Shards.Failed == 0 {
		return err
	}
	return incomplete(index)
}

// onIndex is Do for a request about a generation, which a person or a later leader may have deleted.
func (s *Sink) onIndex(ctx context.Context, request esapi.Request, reply any) error {
	err := s.client.Do(ctx, request, reply)
	if elasticconn.Status(err) == http.StatusNotFound {
		return errNoIndex
	}
	return err
}

func incomplete(index string) error {
	return fault.Transient(fmt.Errorf("some shards of index %s do not answer", index))
}

func raw[Value any](v Value) json.RawMessage {
	text, _ := json.Marshal(v) // Requests hold only strings, numbers and JSON that has been checked.
	return text
}

func body[Request any](request Request) io.Reader { return bytes.NewReader(raw(request)) }

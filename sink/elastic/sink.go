// Package elastic keeps each of a pipeline's tables in an index of Elasticsearch or
// OpenSearch. Its Sink is the ledger.Writer of a lane, its mirror, and makes the indexes.
package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/change"
	"syncer/internal/elasticconn"
	"syncer/internal/fault"
	"syncer/internal/searchspec"
	"syncer/sink"
	"syncer/sink/elastic/document"
	"syncer/sink/ledger"
)

// Config says what to index where.
type Config struct {
	Pipeline string
	searchspec.Store
	Log *slog.Logger
}

const (
	// lease is how long a sink writes without having looked for a later claim.
	// Invariant: lease + elasticconn.Deadline is far below keepDeletes, so whatever an
	// old leader still sends meets the version of any delete that came after it.
	lease       = 5 * time.Second
	keepDeletes = "15m"
	// answerWithin is how long the look for a claim may take.
	answerWithin = 15 * time.Second
)

// Sink is one attempt's way into a cluster.
type Sink struct {
	cfg    Config
	client *elasticconn.Client
	owner  sink.Owner // set by Claim, before any other use
	// confirmedAt is when the claim was last known to be the latest.
	confirmedAt atomic.Pointer[time.Time]

	// routing is held for reading through every Write, so an index that has left targets gets no more rows.
	routing sync.RWMutex
	targets map[string]target // by alias

	// These belong to Write.
	encoders map[*change.Table]*document.Encoder
	lead     uint64 // what this epoch's versions are ahead of its stamps

	scrolls scrolls
}

// Open makes no connection yet.
func Open(cfg Config) (*Sink, error) {
	client, err := elasticconn.Open(cfg.Cluster)
	return &Sink{cfg: cfg, client: client, targets: map[string]target{}, encoders: map[*change.Table]*document.Encoder{}}, err
}

// Close ends the connections.
func (s *Sink) Close() { s.client.Close() }

// claim is the document, in the state index, that says who writes an alias. Its version is its epoch.
type claim struct {
	Pipeline string `json:"pipeline"`
	Identity string `json:"identity"`
	Epoch    uint64 `json:"epoch"`
}

// Owner implements ledger.Writer. Whoever has written one of the aliases counts.
func (s *Sink) Owner(ctx context.Context) (owner sink.Owner, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	var aliases []string
	for _, index := range s.cfg.Indexes {
		aliases = append(aliases, index.Alias)
	}
	claims, err := get[claim](ctx, s.client, s.cfg.StateIndex, aliases)
	if errors.Is(err, errNoIndex) {
		return owner, nil
	}
	for _, c := range claims {
		if c != nil && c.Epoch > owner.Epoch {
			owner = sink.Owner{Identity: c.Identity, Epoch: c.Epoch}
		}
	}
	return owner, err
}

// Claim implements ledger.Writer.
func (s *Sink) Claim(ctx context.Context, owner sink.Owner) error {
	const definition = `{"settings":{"number_of_shards":1,"auto_expand_replicas":"0-2"},"mappings":{"enabled":false}}`
	if err := s.create(ctx, s.cfg.StateIndex, bytes.NewReader([]byte(definition))); err != nil {
		return err
	}
	for _, index := range s.cfg.Indexes {
		err := s.client.Do(ctx, esapi.IndexRequest{Index: s.cfg.StateIndex, DocumentID: index.Alias, Version: new(int(owner.Epoch)), VersionType: "external",
			Body: body(claim{s.cfg.Pipeline, owner.Identity, owner.Epoch})}, nil)
		if elasticconn.Status(err) == http.StatusConflict {
			return fault.Transient(ledger.ErrFenced)
		}
		if err != nil {
			return err
		}
	}
	s.owner = owner
	return nil
}

// confirm fails if another writer has claimed the aliases.
func (s *Sink) confirm(ctx context.Context) error {
	asked := time.Now()
	latest, err := s.Owner(ctx)
	switch {
	case err != nil:
		return err
	case latest.Epoch > s.owner.Epoch:
		return fault.Transient(ledger.ErrFenced)
	}
	s.confirmedAt.Store(&asked)
	return nil
}

// mayWrite is confirm, once in a lease.
func (s *Sink) mayWrite(ctx context.Context) error {
	if at := s.confirmedAt.Load(); at != nil && time.Since(*at) < lease {
		return nil
	}
	return s.confirm(ctx)
}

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

func body[Request any](request Request) io.Reader {
	text, _ := json.Marshal(request) // Requests hold only strings, numbers and JSON that has been checked.
	return bytes.NewReader(text)
}

package elastic

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/internal/elasticconn"
	"syncer/internal/fault"
	"syncer/sink"
	"syncer/sink/ledger"
)

const (
	// lease is how long a sink writes without having looked for a later claim.
	// Invariant: lease + elasticconn.Deadline is far below keepDeletes, so whatever an
	// old leader still sends meets the version of any delete that came after it.
	lease       = 5 * time.Second
	keepDeletes = "15m"
	// answerWithin is how long the look for a claim may take.
	answerWithin = 15 * time.Second
)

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
	if err := s.create(ctx, s.cfg.StateIndex, strings.NewReader(definition)); err != nil {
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

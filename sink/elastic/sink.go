// Package elastic keeps each of a pipeline's tables in an index of Elasticsearch or
// OpenSearch. Its Sink is the ledger.Writer of a lane, its mirror, and makes the indexes.
package elastic

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"syncer/change"
	"syncer/internal/elasticconn"
	"syncer/internal/searchspec"
	"syncer/sink"
	"syncer/sink/elastic/document"
)

// Config says what to index where.
type Config struct {
	Pipeline string
	searchspec.Store
	Log *slog.Logger
}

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

package elastic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/sink/elastic/document"
)

const (
	pageSize = 2000
	// keepScroll is how long a walk over an index may rest before it has to begin again.
	keepScroll = 10 * time.Minute
)

// Held implements sink.Mirror. It reads the index that is being written, searched or not.
func (s *Sink) Held(ctx context.Context, shape *change.Table, keys, like []change.Row) ([]change.Row, error) {
	encoder, err := document.NewEncoder(shape)
	if err != nil {
		return nil, err
	}
	index, rows := s.target(s.cfg.Indexes[shape.Name].Alias).index, make([]change.Row, 0, len(keys))
	for page := range slices.Chunk(keys, pageSize) {
		ids := make([]string, len(page))
		for i, key := range page {
			ids[i] = string(document.AppendID(nil, shape, key))
		}
		sources, err := get[document.Source](ctx, s.client, index, ids)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			var row change.Row
			if source != nil {
				row = encoder.Row(*source, like[len(rows)])
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// scroll is a walk over the ids of an index as it was at one moment. The servers cannot sort by id.
type scroll struct {
	id    string
	ahead []change.Row // read but not yet returned
	ended bool         // the server has no more
	used  time.Time
}

type bookmark struct{ table, after string }

// scrolls are the walks under way, by the last key that each has returned.
type scrolls struct {
	mu      sync.Mutex
	resting map[bookmark][]*scroll
}

func (all *scrolls) take(at bookmark) *scroll {
	all.mu.Lock()
	defer all.mu.Unlock()
	found := all.resting[at]
	if len(found) == 0 {
		return new(scroll)
	}
	all.resting[at] = found[1:]
	return found[0]
}

func (all *scrolls) leave(at bookmark, walk *scroll) {
	all.mu.Lock()
	defer all.mu.Unlock()
	walk.used = time.Now()
	kept := map[bookmark][]*scroll{at: {walk}}
	for at, walks := range all.resting {
		for _, other := range walks {
			if time.Since(other.used) < keepScroll {
				kept[at] = append(kept[at], other)
			}
		}
	}
	all.resting = kept
}

// Keys implements sink.Mirror. Only the last key of the previous call goes on with a
// walk. Any other begins it again, which repeats keys and leaves out none.
func (s *Sink) Keys(ctx context.Context, shape *change.Table, after change.Row, limit int) (keys []change.Row, more bool, err error) {
	walk := s.scrolls.take(bookmark{shape.Name, string(after)})
	for len(walk.ahead) <= limit && !walk.ended {
		if err := s.advance(ctx, shape, walk); err != nil {
			return nil, false, err
		}
	}
	if len(walk.ahead) <= limit {
		return walk.ahead, false, nil
	}
	keys, walk.ahead = walk.ahead[:limit:limit], walk.ahead[limit:]
	s.scrolls.leave(bookmark{shape.Name, string(keys[limit-1])}, walk)
	return keys, true, nil
}

type page struct {
	shardCounts
	Scroll   string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Hits     struct {
		Hits []struct {
			ID     string            `json:"_id"`
			Source map[string]string `json:"_source"`
		} `json:"hits"`
	} `json:"hits"`
}

func (s *Sink) advance(ctx context.Context, shape *change.Table, walk *scroll) (err error) {
	index := s.target(s.cfg.Indexes[shape.Name].Alias).index
	var p page
	if walk.id != "" {
		err = s.onIndex(ctx, esapi.ScrollRequest{Scroll: keepScroll, Body: body(map[string]string{"scroll_id": walk.id})}, &p)
		if errors.Is(err, errNoIndex) { // Or the scroll has expired; a new one will tell.
			walk.id = ""
			return nil
		}
	} else if err = s.refresh(ctx, index); err == nil {
		err = s.onIndex(ctx, esapi.SearchRequest{Index: []string{index}, Scroll: keepScroll, Size: new(pageSize), Sort: []string{"_doc"},
			SourceIncludes: []string{document.KeyField}}, &p)
	}
	if err != nil {
		return fmt.Errorf("list the documents of %s: %w", index, err)
	}
	if p.TimedOut || p.Shards.Successful < p.Shards.Total {
		return incomplete(index)
	}
	for _, hit := range p.Hits.Hits {
		key, ok := document.ParseID(shape, hit.ID, hit.Source[document.KeyField])
		if !ok {
			return fault.Problem{Where: fmt.Sprintf("index %s, document %q", index, hit.ID), What: "its id is that of no row, so another program wrote it",
				Fix: fmt.Sprintf("delete it, or build a new index with `syncer recopy %s %s`", s.cfg.Pipeline, shape.Name)}
		}
		walk.ahead = append(walk.ahead, key)
	}
	if walk.id, walk.ended = p.Scroll, len(p.Hits.Hits) < pageSize; walk.ended {
		_ = s.client.Do(ctx, esapi.ClearScrollRequest{Body: body(map[string]string{"scroll_id": walk.id})}, nil) // Or it expires.
	}
	return nil
}

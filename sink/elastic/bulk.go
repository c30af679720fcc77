package elastic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/change"
	"syncer/internal/elasticconn"
	"syncer/sink/ledger"
)

// patience is how long a cluster may push back before the pipeline says that it is retrying.
const patience = 30 * time.Second

// verdict decides what a document's lasting refusal means for the batch.
type verdict func(ctx context.Context, table *change.Table, key change.Row, r *elasticconn.Refusal) error

func ignore(context.Context, *change.Table, change.Row, *elasticconn.Refusal) error { return nil }

// send returns once every item is acknowledged or has had its verdict. Those that the
// cluster has no room for are sent again, after ever longer pauses.
func (w *writing) send(ctx context.Context, index string, r *request, judge verdict) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 5 * time.Second}
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		r, err = w.try(ctx, index, r, judge)
		if err != nil && r == nil {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return backoff.LastError(err)
}

// outcome is the server's word on one item.
type outcome struct {
	elasticconn.Refusal
	Index string `json:"_index"` // of a delete
}

var outcomeFields = []string{"items.*.status", "items.*.error", "items.delete._index", "error"}

// try makes one request. It returns the items that are worth another, with the reason.
func (w *writing) try(ctx context.Context, index string, r *request, judge verdict) (*request, error) {
	if err := w.mayWrite(ctx); err != nil {
		return nil, err
	}
	var reply struct {
		Items []struct{ Index, Delete *outcome }
	}
	err := w.onIndex(ctx, esapi.BulkRequest{Index: index + writeSuffix, RequireAlias: new(true), Body: bytes.NewReader(r.lines), FilterPath: outcomeFields}, &reply)
	switch refusal, _ := errors.AsType[*elasticconn.Refusal](err); {
	case elasticconn.Status(err) == http.StatusTooManyRequests:
		return r, err
	case elasticconn.Status(err) == http.StatusRequestEntityTooLarge && len(r.items) == 1:
		return nil, judge(ctx, r.table, r.items[0].key, refusal)
	case elasticconn.Status(err) == http.StatusRequestEntityTooLarge:
		if err := w.send(ctx, index, r.only(r.items[:len(r.items)/2]), judge); err != nil {
			return nil, err
		}
		return nil, w.send(ctx, index, r.only(r.items[len(r.items)/2:]), judge)
	case err != nil:
		return nil, fmt.Errorf("write to %s: %w", index, err)
	case len(reply.Items) != len(r.items):
		return nil, miscounted(w.client, len(reply.Items), len(r.items))
	}

	var again []item
	var reason *elasticconn.Refusal
	for i, it := range reply.Items {
		switch o := cmp.Or(it.Index, it.Delete); {
		case o == nil:
			return nil, miscounted(w.client, i, len(r.items))
		case o.Cause.Type == missingIndex, o.Cause.Type == "" && o.Index != "" && o.Index != index:
			// Even through an alias, a versioned delete creates the index that it misses.
			return nil, fmt.Errorf("write to %s: %w", index, errNoIndex)
		case o.Status/100 == 2, it.Delete != nil && o.Status == http.StatusNotFound && o.Cause.Type == "":
		case o.Passing():
			again, reason = append(again, r.items[i]), &o.Refusal
		default:
			if err := judge(ctx, r.table, r.items[i].key, &o.Refusal); err != nil {
				return nil, err
			}
		}
	}
	if len(again) == 0 {
		return nil, nil
	}
	if reason.Cause.Type != blocked {
		reason.Cause.Reason = "" // It may describe the request, documents and all.
	}
	return r.only(again), w.client.Explain(reason)
}

const blocked = "cluster_block_exception"

var (
	currentVersion = regexp.MustCompile(`current version \[(\d+)\]`)
	namedField     = regexp.MustCompile(`(?:field|mapping for|mapper) ?[\[=]"?([^\]".]+)`)
)

// judge is the verdict for the index that must have every row.
func (w *writing) judge(ctx context.Context, table *change.Table, key change.Row, r *elasticconn.Refusal) error {
	rejection := ledger.Rejection{Table: table, Key: key}
	switch {
	case r.Status == http.StatusConflict:
		if found := currentVersion.FindStringSubmatch(r.Cause.Reason); found != nil {
			version, _ := strconv.ParseUint(found[1], 10, 64)
			if version > w.version && version < (ledger.Stamp{Epoch: w.owner.Epoch, Sequence: 1 << 39}).Number() {
				return outrun{version}
			}
		}
		if err := w.confirm(ctx); err != nil {
			return err
		}
		rejection.Reason, rejection.Fix = "another program has given its document a higher version", "stop that program, and build a new index with `syncer recopy PIPELINE`"
	case r.Status == http.StatusRequestEntityTooLarge:
		rejection.Reason, rejection.Fix = "its document is larger than the cluster takes in one request", "raise http.max_content_length, or the limit of the proxy before it"
	case r.Status != http.StatusBadRequest || r.Cause.Type == "index_closed_exception":
		return w.client.Explain(r) // Every row would fare the same.
	default:
		rejection.Reason = "the index refuses its document with " + r.Cause.Type
		// The reason may quote the value, so only a column's name is taken from it.
		if found := namedField.FindStringSubmatch(r.Cause.Reason); found != nil && table.Index(found[1]) >= 0 {
			rejection.Reason += ", at column " + found[1]
		}
		rejection.Fix = "correct the row or the mapping, and build a new index with `syncer recopy PIPELINE`"
	}
	return w.reject(rejection)
}

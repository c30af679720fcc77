package elastic

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/sink"
	"syncer/sink/elastic/document"
	"syncer/sink/ledger"
)

const (
	// A request is sent once it has this many bytes. So many are in flight while one more is made.
	requestBytes = 1 << 20
	inFlight     = 4
	// maxDocument is what the servers take in one request unless they are told otherwise.
	maxDocument = 100<<20 - 2*requestBytes
)

// outrun says that someone has edited a document until its version passed this epoch's.
type outrun struct{ version uint64 }

func (o outrun) Error() string { return fmt.Sprintf("a document is at version %d already", o.version) }

// Write implements ledger.Writer. A batch has one write for a key, so its requests
// need no order, and they share a version that is above that of every earlier batch.
func (s *Sink) Write(ctx context.Context, at ledger.Stamp, b *sink.Batch, reject func(ledger.Rejection) error) error {
	s.routing.RLock()
	defer s.routing.RUnlock()
	if b.Reshaped {
		clear(s.encoders)
	}
	doubtOverlaps(b)
	var one sync.Mutex
	rejectAlone := func(r ledger.Rejection) error {
		one.Lock()
		defer one.Unlock()
		return reject(r)
	}
	for {
		sending, ctx := errgroup.WithContext(ctx)
		sending.SetLimit(inFlight)
		w := writing{Sink: s, version: at.Number() + s.lead, sending: sending, reject: rejectAlone}
		var err error
		for i := 0; i < len(b.Groups) && err == nil; i++ {
			err = w.group(ctx, b.Groups[i])
		}
		if failure := sending.Wait(); failure != nil {
			err = failure
		}
		ahead, again := errors.AsType[outrun](err)
		if !again {
			return err
		}
		s.lead = ahead.version + 1 - at.Number()
	}
}

// doubtOverlaps has the keys repaired that a batch writes in two shapes, as it may
// while source shards are being altered one by one. It does not know which came last.
func doubtOverlaps(b *sink.Batch) {
	shapes := map[string]int{}
	for _, g := range b.Groups {
		shapes[g.Table.Name]++
	}
	for _, g := range b.Groups {
		if shapes[g.Table.Name] == 1 {
			continue
		}
		for _, write := range g.Sorted() {
			if b.Elsewhere(g, write.Key) {
				b.Doubt(sink.Doubt{Table: g.Table.Name, Key: write.Key})
			}
		}
	}
}

// writing is one try at a batch.
type writing struct {
	*Sink
	version uint64
	sending *errgroup.Group
	reject  func(ledger.Rejection) error
}

func (w *writing) group(ctx context.Context, g *sink.Group) error {
	encoder, err := w.encoder(g.Table)
	if err != nil {
		return err
	}
	to := w.targets[w.cfg.Indexes[g.Table.Name].Alias]
	// An equal version is taken, so a request can be repeated, and every conflict means something.
	versioned := append(strconv.AppendUint([]byte(`","version":`), w.version, 10), `,"version_type":"external_gte"}}`+"\n"...)
	var r *request
	writes := g.Sorted()
	for i, write := range writes {
		if write.Rule == sink.Contested {
			continue
		}
		if r == nil {
			r = newRequest(g.Table, writes[i:])
		}
		if err := r.add(encoder, write, versioned); err != nil {
			fix := "correct the value in the source, or leave the column out, and `syncer recopy PIPELINE`"
			if err := w.reject(ledger.Rejection{Table: g.Table, Key: write.Key, Reason: err.Error(), Fix: fix}); err != nil {
				return err
			}
		}
		if len(r.lines) >= requestBytes {
			if w.dispatch(ctx, to, r); ctx.Err() != nil {
				return ctx.Err()
			}
			r = nil
		}
	}
	if r != nil && len(r.items) > 0 {
		w.dispatch(ctx, to, r)
	}
	return nil
}

func (w *writing) dispatch(ctx context.Context, to target, r *request) {
	w.sending.Go(func() error {
		if err := w.send(ctx, to.index, r, w.judge); err != nil || to.searched == "" {
			return err
		}
		// The index that is being replaced may be so because it refuses rows.
		if err := w.send(ctx, to.searched, r, ignore); fault.IsTransient(err) && !errors.Is(err, errNoIndex) {
			return err
		}
		return nil
	})
}

func (s *Sink) encoder(shape *change.Table) (*document.Encoder, error) {
	if e := s.encoders[shape]; e != nil {
		return e, nil
	}
	e, err := document.NewEncoder(shape)
	if err != nil {
		return nil, fault.Problem{Where: "table " + shape.Name, What: err.Error(), Fix: "convert the column or leave it out, then `syncer recopy PIPELINE`"}
	}
	s.encoders[shape] = e
	return e, nil
}

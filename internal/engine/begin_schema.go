package engine

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"syncer/internal/ddl"
	"syncer/internal/fault"
	"syncer/schema"
)

// beginSchemas returns the records with which tables begin a copy from those
// definitions of their source shards. Orders hold one decision, so whatever the
// tables need decided is one question.
func (f *Flow) beginSchemas(tables []*table, defs [][]*schema.Table) ([]*ddl.Record, error) {
	var begun uint64
	for _, t := range tables {
		begun = max(begun, t.note.Begun)
	}
	id := fmt.Sprintf("copy-%d-%016x", begun, fingerprint(defs))
	records := make([]*ddl.Record, len(tables))
	var question *ddl.Held
	for i, t := range tables {
		record, err := t.ddl.Begin(t.note.Schema, ddl.Beginning{ID: id, Origins: defs[i], Decision: f.decision(id),
			Redefined: t.note.Schema != nil && t.note.Transform != t.transform.Fingerprint()})
		held, isHeld := errors.AsType[*ddl.Held](err)
		switch {
		case isHeld:
			held.Cause = fmt.Sprintf("table %s has changed in the source, and %s", t.name, held.Cause)
			if question != nil {
				held.Cause = question.Cause + "; " + held.Cause
			}
			question = held
		case err != nil:
			return nil, f.unfit(t, err)
		}
		records[i] = record
	}
	if question != nil {
		return nil, f.held(id, "the new copy from store "+f.cfg.Pipeline.From.Name, question)
	}
	return records, nil
}

// unfit explains why no copy can begin from the table's present definitions.
func (f *Flow) unfit(t *table, cause error) error {
	if _, explained := errors.AsType[fault.Problem](cause); explained {
		return cause
	}
	problem := fault.Problem{Where: fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.From.Name, t.name), What: cause.Error()}
	if errors.Is(cause, ddl.ErrShardsDiffer) {
		problem.Fix = "make the same change to every source shard; the pipeline then goes on by itself"
		return fault.Transient(problem)
	}
	problem.Fix = fmt.Sprintf("alter the table, then `syncer resume %s`", f.cfg.Pipeline.Name)
	return problem
}

func fingerprint(defs [][]*schema.Table) uint64 {
	digest := xxhash.New()
	for _, shards := range defs {
		_, _ = fmt.Fprintln(digest, shards) // A digest takes any write.
	}
	return digest.Sum64()
}

// reindex queues the change of indexes that the pipeline file asks for, if any.
func (f *Flow) reindex(t *table) error {
	want := t.ddl.Indexing.Fingerprint()
	if t.note.Indexes == want {
		return nil
	}
	record, err := t.ddl.Reindex(t.note.Schema, fmt.Sprintf("indexes-%d", f.epoch))
	if err != nil {
		return f.unfit(t, err)
	}
	t.note.Indexes = want
	f.saveSchema(t, record)
	return nil
}

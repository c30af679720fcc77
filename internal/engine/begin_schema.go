package engine

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"syncer/internal/ddl"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/schema"
)

// beginSchemas returns the records with which tables begin a copy from those
// definitions of their source shards. Orders hold one decision, so whatever the
// tables need decided is one question.
func (f *Flow) beginSchemas(tables []*table.Table, defs [][]*schema.Table) ([]*ddl.Record, error) {
	var begun uint64
	for _, t := range tables {
		begun = max(begun, t.Note.Begun)
	}
	id := fmt.Sprintf("copy-%d-%016x", begun, fingerprint(defs))
	records := make([]*ddl.Record, len(tables))
	var question *ddl.Held
	for i, t := range tables {
		record, err := t.DDL.Begin(t.Note.Schema, ddl.Beginning{ID: id, Origins: defs[i], Decision: f.decision(id),
			Redefined: t.Note.Schema != nil && t.Note.Transform != t.Transform.Fingerprint()})
		held, isHeld := errors.AsType[*ddl.Held](err)
		switch {
		case isHeld:
			held.Cause = fmt.Sprintf("table %s has changed in the source, and %s", t.Name, held.Cause)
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
func (f *Flow) unfit(t *table.Table, cause error) error {
	if _, explained := errors.AsType[fault.Problem](cause); explained {
		return cause
	}
	problem := fault.Problem{Where: fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.From.Name, t.Name), What: cause.Error()}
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
func (f *Flow) reindex(t *table.Table) error {
	want := t.DDL.Indexing.Fingerprint()
	if t.Note.Indexes == want {
		return nil
	}
	record, err := t.DDL.Reindex(t.Note.Schema, fmt.Sprintf("indexes-%d", f.epoch))
	if err != nil {
		return f.unfit(t, err)
	}
	t.Note.Indexes = want
	t.SaveSchema(record)
	return nil
}

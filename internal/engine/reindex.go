package engine

import "fmt"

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

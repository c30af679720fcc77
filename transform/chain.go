package transform

import (
	"syncer/change"
)

// After returns the transform that applies first and then t, for Bind only. Either may be nil.
func (t *Transform) After(first *Transform) *Transform {
	if t == nil {
		return first
	}
	both := *t
	both.first = t.first.After(first)
	return &both
}

func (t *Transform) bindAfterFirst(in *change.Table) (*Plan, error) {
	first, err := t.first.Bind(in)
	if err != nil {
		return nil, err
	}
	own := *t
	own.first = nil
	p, err := own.Bind(first.Table)
	if err == nil {
		p.first = first
	}
	return p, err
}

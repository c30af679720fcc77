package transform

import (
	"errors"
	"fmt"
)

// Invert returns the transform that gives the rows their first names back. Their
// order needs no undoing, since sinks write columns by name. Whether a list of
// columns leaves any out, only the table's definition can tell. Nil inverts to nil.
func (t *Transform) Invert() (*Transform, error) {
	switch {
	case t == nil:
		return nil, nil
	case t.filter != nil:
		return nil, errors.New("its filter leaves rows out")
	case len(t.spec.Drop) > 0:
		return nil, fmt.Errorf("it drops column %s", t.spec.Drop[0])
	case len(t.computed) > 0:
		return nil, fmt.Errorf("it computes column %s", t.computed[0].name)
	case len(t.spec.Rename) == 0:
		return nil, nil
	}
	inverse := new(Transform)
	for _, r := range t.spec.Rename {
		inverse.spec.Rename = append(inverse.spec.Rename, Rename{From: r.To, To: r.From})
	}
	return inverse, nil
}

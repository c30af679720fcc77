package mysqljson

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"syncer/change"
)

// The operations of a partial update.
const (
	opReplace = iota
	opInsert
	opRemove
)

var (
	errDiff    = errors.New("malformed edit")
	errNoPlace = errors.New("its path is not in the document")
)

// AppendPatched appends the spelling of a binary document after a partial
// update. diffs is the list of edits as the binlog has it, less its total length.
func AppendPatched(dst, before, diffs []byte) ([]byte, error) {
	doc := root(before)
	for i, rest := 1, diffs; len(rest) > 0; i++ {
		var e edit
		var err error
		if e, rest, err = nextEdit(rest); err == nil {
			err = e.apply(&doc)
		}
		if err != nil {
			return dst, fmt.Errorf("partial JSON update, edit %d: %w", i, err)
		}
	}
	return appendDocument(dst, doc, len(before)+len(diffs))
}

type edit struct {
	op    byte
	path  []leg
	value node
}

func nextEdit(diffs []byte) (e edit, rest []byte, err error) {
	if e.op = diffs[0]; e.op > opRemove {
		return e, nil, errDiff
	}
	path, rest, err := nextField(diffs[1:])
	if err != nil {
		return e, nil, err
	}
	if e.path, err = parsePath(path); err != nil || e.op == opRemove {
		return e, rest, err
	}
	value, rest, err := nextField(rest)
	e.value = root(value)
	return e, rest, err
}

// nextField splits off a string that follows its length in the protocol's encoding.
func nextField(data []byte) (field, rest []byte, err error) {
	if change.Row(data).StartsWhole() {
		field, rest = change.Row(data).Next()
	}
	if field == nil {
		return nil, nil, errDiff
	}
	return field, rest, nil
}

func (e edit) apply(n *node) error {
	for depth, step := range e.path {
		if !n.isContainer() || n.isObject() != step.member {
			return errNoPlace
		}
		if err := n.makeEditable(); err != nil {
			return err
		}
		members := *n.edited
		i, found := step.find(members)
		switch last := depth == len(e.path)-1; {
		case last && e.op == opInsert && (!found || !step.member):
			*n.edited = slices.Insert(members, i, member{step.key, e.value})
			return nil
		case !found:
			return errNoPlace
		case last && e.op == opRemove:
			*n.edited = slices.Delete(members, i, i+1)
			return nil
		}
		n = &members[i].node
	}
	if e.op == opRemove {
		return errNoPlace
	}
	*n = e.value
	return nil
}

func (n *node) makeEditable() error {
	if n.edited != nil {
		return nil
	}
	c, err := n.open()
	if err != nil {
		return err
	}
	members := make([]member, c.count)
	for i := range members {
		if members[i], err = c.member(i); err != nil {
			return err
		}
	}
	n.edited = &members
	return nil
}

// find returns where the leg's member is, or else where it would be inserted.
func (l leg) find(members []member) (i int, found bool) {
	if l.member {
		// MySQL orders an object's keys by length first.
		return slices.BinarySearchFunc(members, l.key, func(m member, key []byte) int {
			return cmp.Or(cmp.Compare(len(m.key), len(key)), bytes.Compare(m.key, key))
		})
	}
	if i = l.index; l.fromEnd {
		i = len(members) - 1 - l.index
	}
	return min(max(i, 0), len(members)), i >= 0 && i < len(members)
}

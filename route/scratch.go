package route

import (
	"cmp"
	"sync"
	"time"
)

// scratch is the memory that routing one row takes.
type scratch struct {
	keys [][]byte // one for each input of the rule
	text []byte   // behind those that had to be spelled

	variables [maxVariables]int64 // of an expression
	err       error               // the first that an expression met
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) release() {
	clear(s.keys)
	s.keys, s.text, s.err = s.keys[:0], s.text[:0], nil
	scratches.Put(s)
}

// keep takes s.text with a key appended, and returns the key.
func (s *scratch) keep(grown []byte) []byte {
	key := grown[len(s.text):]
	s.text = grown
	return key
}

func (s *scratch) keepTime(t time.Time, zone *time.Location) []byte {
	return s.keep(t.In(zone).AppendFormat(s.text, time.DateTime))
}

// spell copies even a key that is bytes already, so that the caller's need not be on the heap.
func (s *scratch) spell(k *Key, in *input, zone *time.Location) ([]byte, error) {
	switch {
	case k.form == nullKey:
		return nil, errNull
	case k.form != timeKey:
		return s.keep(k.AppendText(s.text)), nil
	case !in.dated:
		return nil, errUndated
	}
	return s.keepTime(time.Unix(int64(k.number), 0), zone), nil
}

// fail keeps the first error of an evaluation, which runs on with zero.
func (s *scratch) fail(err error) int64 {
	s.err = cmp.Or(s.err, err)
	return 0
}

func (s *scratch) check(v int64, err error) int64 {
	if err != nil {
		return s.fail(err)
	}
	return v
}

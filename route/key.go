package route

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Key is an application's value of a shard key. The zero Key is NULL.
type Key struct {
	form   keyForm
	number uint64
	text   string
	bytes  []byte
}

type keyForm uint8

const (
	nullKey keyForm = iota
	intKey
	uintKey
	textKey
	timeKey
)

// Int is the key of a signed integer column.
func Int(v int64) Key { return Key{form: intKey, number: uint64(v)} }

// Uint is the key of an unsigned integer column.
func Uint(v uint64) Key { return Key{form: uintKey, number: v} }

// String is a key as an application reads it: a number in decimal, text in
// UTF-8, an ENUM as its label, a date as the layout's time zone shows it.
func String(v string) Key { return Key{form: textKey, text: v} }

// Bytes is String for bytes, and the key of a binary column. Nil is NULL.
func Bytes(v []byte) Key {
	if v == nil {
		return Key{}
	}
	return Key{form: textKey, bytes: v}
}

// Time is an instant, for a route that reads dates. It is read on the clock of
// the layout's time zone, which a DATETIME column must be written in too.
func Time(v time.Time) Key { return Key{form: timeKey, number: uint64(v.Unix())} }

// AppendText appends the one spelling of a key, whichever way it was made: a
// number in decimal, a time in UTC to the second, and nothing for NULL.
func (k Key) AppendText(dst []byte) []byte {
	switch k.form {
	case intKey:
		return strconv.AppendInt(dst, int64(k.number), 10)
	case uintKey:
		return strconv.AppendUint(dst, k.number, 10)
	case timeKey:
		return time.Unix(int64(k.number), 0).UTC().AppendFormat(dst, time.DateTime)
	default:
		return append(append(dst, k.text...), k.bytes...)
	}
}

var (
	errNull    = errors.New("is NULL")
	errUndated = errors.New("is a time, which must be given as the text that MySQL prints for it")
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

// Locate returns the index in Shards of the table that holds the rows with these
// keys, one for each of Columns. Where rows are not split it is zero. It is safe
// for concurrent use, and allocates only to report an error.
func (l *Layout) Locate(keys ...Key) (int, error) {
	if l.rule == nil {
		return 0, nil
	}
	slot, err := l.rule.given(keys, l.rule.slot)
	return l.rule.shard(slot), err
}

// given applies one of the rule's functions to an application's keys.
func (r *rule) given(keys []Key, apply func(*scratch) (uint64, error)) (uint64, error) {
	if len(keys) != len(r.inputs) {
		return 0, fmt.Errorf("the route needs a value for each of (%s), and got %d", strings.Join(r.columns(), ", "), len(keys))
	}
	s := scratches.Get().(*scratch)
	defer s.release()
	for i := range keys {
		key, err := s.spell(&keys[i], &r.inputs[i], r.zone)
		if err != nil {
			return 0, fmt.Errorf("the key %s %w", r.inputs[i].column, err)
		}
		s.keys = append(s.keys, key)
	}
	result, err := apply(s)
	if err != nil {
		return 0, fmt.Errorf("the key %s %w, so %s gives it no shard", strings.Trim(fmt.Sprintf("%q", s.keys), "[]"), err, r.name)
	}
	return result, nil
}

func (r *rule) columns() []string {
	names := make([]string, len(r.inputs))
	for i, in := range r.inputs {
		names[i] = in.column
	}
	return names
}

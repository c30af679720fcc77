package route

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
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

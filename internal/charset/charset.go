// Package charset reads text in MySQL's character sets as a client connected in
// utf8mb4 would receive it.
package charset

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// Charset converts from one character set. It is safe for concurrent use.
type Charset struct {
	set
	decoders sync.Pool
	errByte  error
}

// Lookup finds a character set by MySQL's name for it.
func Lookup(name string) (*Charset, error) {
	s, ok := sets[name]
	if !ok {
		return nil, fmt.Errorf("text in the character set %q cannot be read", name)
	}
	c := &Charset{set: s, errByte: fmt.Errorf("has a character that cannot be converted from %s", name)}
	c.decoders.New = func() any { return s.standard.NewDecoder() }
	return c, nil
}

// IsUTF8 reports whether converting text would leave it as it is.
func (c *Charset) IsUTF8(text []byte) bool {
	return c.standard == nil || !c.wide && !c.national && !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

// AppendUTF8 appends the converted text to dst. For a character that has no
// certain equivalent it returns an error, which never quotes the text.
func (c *Charset) AppendUTF8(dst, text []byte) ([]byte, error) {
	if c.IsUTF8(text) {
		return append(dst, text...), nil
	}
	decoder := c.decoders.Get().(*encoding.Decoder)
	defer c.decoders.Put(decoder)
	dst = slices.Grow(dst, utf8.UTFMax*len(text))
	for len(text) > 0 {
		size := min(c.size(text), len(text))
		room := dst[len(dst):cap(dst)]
		n, ok := c.convert(decoder, room, text[:size])
		if !ok {
			return nil, c.errByte
		}
		dst, text = dst[:len(dst)+n], text[size:]
	}
	return dst, nil
}

// convert writes one character, or all of a text in a wide set, to room.
func (c *Charset) convert(decoder *encoding.Decoder, room, character []byte) (n int, ok bool) {
	var code uint32
	for _, b := range character {
		code = code<<8 | uint32(b)
	}
	if r, ok := c.except[code]; ok {
		return utf8.EncodeRune(room, r), true
	}
	if slices.ContainsFunc(c.unsure, func(s span) bool { return s.first <= code && code <= s.last }) {
		return 0, false
	}
	decoder.Reset()
	n, _, err := decoder.Transform(room, character, true)
	return n, err == nil && (c.wide || !bytes.ContainsRune(room[:n], utf8.RuneError))
}

// Offset finds the nth character of UTF-8 text, counting from its end if n is negative.
func Offset(text []byte, n int64) int {
	if n < 0 {
		offset := len(text)
		for ; n < 0 && offset > 0; n++ {
			_, size := utf8.DecodeLastRune(text[:offset])
			offset -= size
		}
		return offset
	}
	offset := 0
	for ; n > 0 && offset < len(text); n-- {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}

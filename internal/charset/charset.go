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
	unicode  bool // it is UTF-8 already
	wide     bool // it has no one-byte characters, and holds every code point
	decoders sync.Pool
	table    *[256]rune // of a one-byte set; utf8.RuneError where a byte has no meaning
	errByte  error
}

// Lookup finds a character set by MySQL's name for it.
func Lookup(name string) (*Charset, error) {
	c := &Charset{errByte: fmt.Errorf("has bytes with no meaning in %s", name)}
	if slices.Contains(utf8Names, name) {
		c.unicode = true
		return c, nil
	}
	if set, ok := singleByte[name]; ok {
		c.table = set.table()
		return c, nil
	}
	enc, ok := multiByte[name]
	if !ok {
		enc, c.wide = wide[name]
	}
	if enc == nil {
		return nil, fmt.Errorf("text in the character set %q cannot be read", name)
	}
	c.decoders.New = func() any { return enc.NewDecoder() }
	return c, nil
}

// IsUTF8 reports whether converting text would leave it as it is.
func (c *Charset) IsUTF8(text []byte) bool {
	return c.unicode || !c.wide && !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

// AppendUTF8 appends the converted text to dst. Where MySQL would substitute a
// question mark it returns an error, which never quotes the text.
func (c *Charset) AppendUTF8(dst, text []byte) ([]byte, error) {
	if c.IsUTF8(text) {
		return append(dst, text...), nil
	}
	if c.table != nil {
		for _, b := range text {
			if c.table[b] == utf8.RuneError {
				return nil, c.errByte
			}
			dst = utf8.AppendRune(dst, c.table[b])
		}
		return dst, nil
	}

	decoder := c.decoders.Get().(*encoding.Decoder)
	defer c.decoders.Put(decoder)
	decoder.Reset()
	dst = slices.Grow(dst, utf8.UTFMax*len(text))
	room := dst[len(dst):cap(dst)]
	n, _, err := decoder.Transform(room, text, true)
	if err != nil || !c.wide && bytes.ContainsRune(room[:n], utf8.RuneError) {
		return nil, c.errByte
	}
	return dst[:len(dst)+n], nil
}

package mysqljson

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The tags of MySQL's binary JSON.
const (
	tagSmallObject = 0x00
	tagLargeObject = 0x01
	tagSmallArray  = 0x02
	tagLargeArray  = 0x03
	tagLiteral     = 0x04
	tagInt16       = 0x05
	tagUint16      = 0x06
	tagInt32       = 0x07
	tagUint32      = 0x08
	tagInt64       = 0x09
	tagUint64      = 0x0a
	tagDouble      = 0x0b
	tagString      = 0x0c
	tagOpaque      = 0x0f
)

// maxDepth is above the 100 levels that MySQL allows.
const maxDepth = 128

var (
	errTruncated = errors.New("binary JSON: a value runs past the end of its container")
	errOverlap   = errors.New("binary JSON: values overlap")
	errTooDeep   = fmt.Errorf("binary JSON: nested deeper than %d levels", maxDepth)
)

// node is a value in binary form. data begins at the value and may run past its end.
type node struct {
	tag  byte
	data []byte
	// edited replaces data once a partial update has reached into this container.
	edited *[]member
}

// member is an element of a container. Those of an array have no key.
type member struct {
	key []byte
	node
}

// root returns a document's outermost value. MySQL reads an empty document,
// which a lax session can leave in a NOT NULL column, as null.
func root(doc []byte) node {
	if len(doc) == 0 {
		return node{tag: tagLiteral, data: []byte{0}}
	}
	return node{tag: doc[0], data: doc[1:]}
}

func (n node) isObject() bool    { return n.tag <= tagLargeObject }
func (n node) isContainer() bool { return n.tag <= tagLargeArray }

// container gives access to the members of an object or array. Its binary form
// is a count, a size, a table of keys (objects only), a table of values, and
// what those tables point to.
type container struct {
	edited []member
	data   []byte
	count  int
	word   int // bytes in a count or offset
	values int // offset of the table of values
	object bool
}

func (n node) open() (container, error) {
	if n.edited != nil {
		return container{edited: *n.edited, count: len(*n.edited)}, nil
	}
	c := container{data: n.data, word: 2, object: n.isObject()}
	if n.tag == tagLargeObject || n.tag == tagLargeArray {
		c.word = 4
	}
	if len(c.data) < 2*c.word {
		return c, errTruncated
	}
	count, size := c.wordAt(0), c.wordAt(c.word)
	values := uint64(2 * c.word)
	if c.object {
		values += count * uint64(c.word+2)
	}
	if size > uint64(len(c.data)) || values+count*uint64(c.word+1) > size {
		return c, errTruncated
	}
	c.data, c.count, c.values = c.data[:size], int(count), int(values)
	return c, nil
}

func (c *container) wordAt(offset int) uint64 {
	if c.word == 2 {
		return uint64(binary.LittleEndian.Uint16(c.data[offset:]))
	}
	return uint64(binary.LittleEndian.Uint32(c.data[offset:]))
}

func (c *container) member(i int) (member, error) {
	if c.edited != nil {
		return c.edited[i], nil
	}
	var m member
	if c.object {
		entry := 2*c.word + i*(c.word+2)
		start := c.wordAt(entry)
		end := start + uint64(binary.LittleEndian.Uint16(c.data[entry+c.word:]))
		if end > uint64(len(c.data)) {
			return m, errTruncated
		}
		m.key = c.data[start:end]
	}
	entry := c.values + i*(c.word+1)
	m.tag = c.data[entry]
	if inlined := m.tag >= tagLiteral && (m.tag <= tagUint16 || c.word == 4 && m.tag <= tagUint32); inlined {
		m.data = c.data[entry+1:]
		return m, nil
	}
	offset := c.wordAt(entry + 1)
	if offset > uint64(len(c.data)) {
		return m, errTruncated
	}
	m.data = c.data[offset:]
	return m, nil
}

// AppendBinary appends the spelling of a document in MySQL's binary form.
func AppendBinary(dst, doc []byte) ([]byte, error) { return appendDocument(dst, root(doc), len(doc)) }

func appendDocument(dst []byte, n node, inputBytes int) ([]byte, error) {
	// No byte of input prints as more than the six of \u0001.
	p := printer{text: dst, limit: len(dst) + 6*inputBytes + len("null")}
	if err := p.print(n, 0); err != nil {
		return dst, err
	}
	return p.finish(), nil
}

type printer struct {
	speller
	// limit stops a damaged document whose offsets all lead to the same bytes
	// from printing without end.
	limit int
}

func (p *printer) print(n node, depth int) error {
	if len(p.text) > p.limit {
		return errOverlap
	}
	if n.isContainer() {
		return p.printContainer(n, depth)
	}
	text, t, err := appendScalar(p.text, n)
	if err != nil {
		return err
	}
	start := len(p.text)
	p.text = text
	p.scalar(start, t)
	return nil
}

func (p *printer) printContainer(n node, depth int) error {
	if depth >= maxDepth {
		return errTooDeep
	}
	c, err := n.open()
	if err != nil {
		return err
	}
	brackets := "[]"
	if n.isObject() {
		brackets = "{}"
	}
	p.text = append(p.text, brackets[0])
	for i := range c.count {
		m, err := c.member(i)
		if err != nil {
			return err
		}
		if i > 0 {
			p.text = append(p.text, ", "...)
		}
		if n.isObject() {
			p.text = append(appendString(p.text, m.key), ": "...)
		}
		if err := p.print(m.node, depth+1); err != nil {
			return err
		}
	}
	p.text = append(p.text, brackets[1])
	return nil
}

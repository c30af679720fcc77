package mysqljson

import (
	"bytes"
	"iter"
	"regexp"
	"strconv"
)

// Leaf is a scalar in a document's text.
type Leaf struct {
	Path   []byte // in MySQL's path syntax; valid until the next leaf
	Token  []byte // with its quotes, if it has any
	Offset int    // of Token in the text
	Type   Type   // set by TypedLeaves only
}

// leaves yields the scalars of JSON text in order. The text is MySQL's and is
// not validated: anything else yields nonsense, but ends and does not panic.
func leaves(text []byte) iter.Seq[Leaf] {
	type container struct {
		pathLen int
		index   int // of the current element, or -1 in an object
	}
	return func(yield func(Leaf) bool) {
		path := append(make([]byte, 0, 64), '$')
		open := make([]container, 0, 8)
		for i := 0; i < len(text); i++ {
			switch text[i] {
			case ' ', ':':
			case '{':
				open = append(open, container{len(path), -1})
			case '[':
				open = append(open, container{len(path), 0})
				path = append(path, "[0]"...)
			case '}', ']':
				open = open[:max(len(open)-1, 0)]
			case ',':
				if n := len(open) - 1; n >= 0 && open[n].index >= 0 {
					open[n].index++
					path = append(path[:open[n].pathLen], '[')
					path = append(strconv.AppendInt(path, int64(open[n].index), 10), ']')
				}
			default:
				end := i + tokenLen(text[i:])
				if len(open) > 0 && end < len(text) && text[end] == ':' {
					path = append(append(path[:open[len(open)-1].pathLen], '.'), text[i:end]...)
				} else if !yield(Leaf{Path: path, Token: text[i:end], Offset: i}) {
					return
				}
				i = end - 1
			}
		}
	}
}

// tokenLen returns the length of the string, number or word that text begins with.
func tokenLen(text []byte) int {
	if text[0] != '"' {
		if n := bytes.IndexAny(text[1:], ",]}"); n >= 0 {
			return n + 1
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

const opaquePrefix = `"base64:type`

var temporal = regexp.MustCompile(`^"(\d{4}-\d\d-\d\d|(\d{4}-\d\d-\d\d |-?\d?)\d\d:\d\d:\d\d\.\d{6})"$`)

// evidentType returns the type of a token, unless several types print that way.
func evidentType(token []byte) (t Type, evident bool) {
	switch c := token[0]; {
	case c == '"':
		return Plain, !bytes.HasPrefix(token, []byte(opaquePrefix)) && !looksTemporal(token)
	case c != '-' && (c < '0' || c > '9'):
		return Plain, true
	case bytes.IndexByte(token, 'e') >= 0:
		return Double, true
	default:
		return Plain, false
	}
}

func looksTemporal(token []byte) bool {
	const shortest, longest = len(`"2006-01-02"`), len(`"2006-01-02 15:04:05.000000"`)
	return len(token) >= shortest && len(token) <= longest && token[1] <= '9' && temporal.Match(token)
}

// AmbiguousPaths yields the path of every leaf whose type the text of a SELECT
// does not settle. A path is valid until the next one.
func AmbiguousPaths(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for leaf := range leaves(text) {
			if _, evident := evidentType(leaf.Token); !evident && !yield(leaf.Path) {
				return
			}
		}
	}
}

// AppendText appends the spelling of a document that a SELECT returned as text.
// types has one entry for each of its AmbiguousPaths, in their order.
func AppendText(dst, text []byte, types []Type) []byte {
	s := speller{text: dst}
	copied := 0
	for leaf := range leaves(text) {
		t, evident := evidentType(leaf.Token)
		if !evident {
			t, types = types[0], types[1:]
		}
		s.text = append(s.text, text[copied:leaf.Offset]...)
		copied = leaf.Offset + len(leaf.Token)
		start := len(s.text)
		s.text = appendToken(s.text, leaf.Token, t)
		s.scalar(start, t)
	}
	s.text = append(s.text, text[copied:]...)
	return s.finish()
}

// appendToken prints doubles anew, so that the spelling does not depend on which
// of several equally short forms the server chose.
func appendToken(dst, token []byte, t Type) []byte {
	if t == Double {
		if f, err := strconv.ParseFloat(string(token), 64); err == nil {
			return appendDouble(dst, f)
		}
	}
	return append(dst, token...)
}

// TypedLeaves yields the leaves that a value lists after its text.
func TypedLeaves(value []byte) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) {
		text, list, _ := bytes.Cut(value, []byte{0})
		next, t, list := nextListed(list)
		position := 0
		for leaf := range leaves(text) {
			if t == Plain {
				return
			}
			if position == next {
				if leaf.Type = t; !yield(leaf) {
					return
				}
				next, t, list = nextListed(list)
			}
			position++
		}
	}
}

// nextListed splits the first entry off a list of leaves. At the end its type is Plain.
func nextListed(list []byte) (position int, t Type, rest []byte) {
	for i, c := range list {
		if c < '0' || c > '9' {
			return position, Type(c), list[i+1:]
		}
		position = position*10 + int(c-'0')
	}
	return 0, Plain, nil
}

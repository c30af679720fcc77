package mysqljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

var errPath = errors.New("malformed path")

// leg is one step of a path: to an object's member or to an array's element.
type leg struct {
	member  bool
	key     []byte
	index   int
	fromEnd bool
}

// parsePath reads a path without wildcards as MySQL prints it: $.a."b c"[2][last-1].
func parsePath(path []byte) ([]leg, error) {
	rest, ok := bytes.CutPrefix(path, []byte("$"))
	var legs []leg
	for ok && len(rest) > 1 && len(legs) < maxDepth {
		var l leg
		switch rest[0] {
		case '.':
			l, rest, ok = parseMember(rest[1:])
		case '[':
			l, rest, ok = parseElement(rest[1:])
		default:
			ok = false
		}
		legs = append(legs, l)
	}
	if !ok || len(rest) > 0 {
		return nil, errPath
	}
	return legs, nil
}

func parseMember(text []byte) (l leg, rest []byte, ok bool) {
	if text[0] != '"' {
		end := bytes.IndexAny(text, ".[")
		if end < 0 {
			end = len(text)
		}
		return leg{member: true, key: text[:end]}, text[end:], end > 0
	}
	end := tokenLen(text)
	var key string
	err := json.Unmarshal(text[:end], &key)
	return leg{member: true, key: []byte(key)}, text[end:], err == nil
}

func parseElement(text []byte) (l leg, rest []byte, ok bool) {
	index, rest, closed := bytes.Cut(text, []byte("]"))
	if string(index) == "last" {
		return leg{fromEnd: true}, rest, closed
	}
	index, fromEnd := bytes.CutPrefix(index, []byte("last-"))
	n, err := strconv.ParseUint(string(index), 10, 32)
	return leg{index: int(n), fromEnd: fromEnd}, rest, closed && err == nil
}

// Package sqltoken splits MySQL's SQL into tokens. It knows quoting and
// comments but no grammar, and accepts any input.
package sqltoken

import (
	"iter"
	"slices"
	"strings"
)

// Mode is a session's sql_mode as the binlog records it.
type Mode uint64

// The modes that change how text is split.
const (
	ANSIQuotes         Mode = 1 << 2
	NoBackslashEscapes Mode = 1 << 20
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token. The zero Token stands for the end of the text.
const (
	Word   Kind = iota + 1 // a keyword, a bare name or a number
	Name                   // a quoted name
	String                 // a string literal
	Symbol                 // any other single byte
)

// Token is one element of a statement.
type Token struct {
	Kind       Kind
	Text       string // without quotes and escapes
	Start, End int    // where it stands in the statement, quotes included
}

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// IsName reports whether the token can name a table or a column.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Name }

// Split returns the tokens of sql.
func Split(sql string, mode Mode) Tokens { return slices.Collect(Scan(sql, mode)) }

// Scan yields the tokens of sql. The content of a versioned comment counts as
// SQL: a server logs the ones that it did not execute as plain comments.
func Scan(sql string, mode Mode) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		versioned := false
		for i := 0; i < len(sql); {
			rest, c := sql[i:], sql[i]
			switch {
			case c <= ' ':
				i++
			case c == '#' || strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
				i += through(rest, 1, "\n")
			case strings.HasPrefix(rest, "/*!"):
				versioned = true
				i += len("/*!") + versionLength(rest[len("/*!"):])
			case strings.HasPrefix(rest, "/*"):
				i += through(rest, 2, "*/")
			case versioned && strings.HasPrefix(rest, "*/"):
				versioned = false
				i += 2
			default:
				t := first(rest, mode)
				if t.Start, t.End = i, i+t.End; !yield(t) {
					return
				}
				i = t.End
			}
		}
	}
}

// through returns the length of s up to and including end, which is sought from an offset.
func through(s string, from int, end string) int {
	if n := strings.Index(s[from:], end); n >= 0 {
		return from + n + len(end)
	}
	return len(s)
}

func versionLength(s string) int {
	digits := len(s) - len(strings.TrimLeft(s, "0123456789"))
	switch {
	case digits < 5:
		return 0
	case digits == 6 && len(s) > 6 && s[6] <= ' ':
		return 6
	default:
		return 5
	}
}

func first(s string, mode Mode) Token {
	switch c := s[0]; {
	case c == '`' || c == '"' && mode&ANSIQuotes != 0:
		return quoted(s, Name, false)
	case c == '\'' || c == '"':
		return quoted(s, String, mode&NoBackslashEscapes == 0)
	case inWord(c):
		n := 1
		for n < len(s) && inWord(s[n]) {
			n++
		}
		return Token{Kind: Word, Text: s[:n], End: n}
	default:
		return Token{Kind: Symbol, Text: s[:1], End: 1}
	}
}

func inWord(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

func quoted(s string, kind Kind, backslashes bool) Token {
	var text strings.Builder
	for i := 1; i < len(s); i++ {
		switch c, more := s[i], i+1 < len(s); {
		case c == '\\' && backslashes && more:
			i++
			if meant, ok := escapes[s[i]]; ok {
				text.WriteString(meant)
			} else {
				text.WriteByte(s[i])
			}
		case c != s[0]:
			text.WriteByte(c)
		case more && s[i+1] == c:
			text.WriteByte(c)
			i++
		default:
			return Token{Kind: kind, Text: text.String(), End: i + 1}
		}
	}
	return Token{Kind: kind, Text: text.String(), End: len(s)}
}

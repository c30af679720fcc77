package sqltoken

import "strings"

// Tokens is what remains to be read of a statement. Reading past its end yields zero tokens.
type Tokens []Token

// Peek returns the next token.
func (ts Tokens) Peek() Token {
	if len(ts) == 0 {
		return Token{}
	}
	return ts[0]
}

// Next consumes and returns the next token.
func (ts *Tokens) Next() Token {
	t := ts.Peek()
	*ts = (*ts)[min(1, len(*ts)):]
	return t
}

// Begins reports whether a phrase, which is keywords separated by spaces, comes next.
func (ts Tokens) Begins(phrases ...string) bool { return ts.Accept(phrases...) }

// Accept consumes the first of the phrases that comes next, and reports whether one did.
func (ts *Tokens) Accept(phrases ...string) bool {
	for _, phrase := range phrases {
		rest, matches := *ts, true
		for word := range strings.SplitSeq(phrase, " ") {
			matches = matches && rest.Next().Is(word)
		}
		if matches {
			*ts = rest
			return true
		}
	}
	return false
}

// Term consumes one token or, at an opening parenthesis, all through its partner.
func (ts *Tokens) Term() Tokens {
	all, depth := *ts, 0
	for len(*ts) > 0 {
		if t := ts.Next(); t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return all[:len(all)-len(*ts)]
}

// Until consumes terms up to the first of the phrases outside parentheses, or to the end.
func (ts *Tokens) Until(phrases ...string) Tokens {
	all := *ts
	for len(*ts) > 0 && !ts.Begins(phrases...) {
		ts.Term()
	}
	return all[:len(all)-len(*ts)]
}

// List splits the tokens at commas outside parentheses.
func (ts Tokens) List() []Tokens {
	var items []Tokens
	for len(ts) > 0 {
		items = append(items, ts.Until(","))
		ts.Next()
	}
	return items
}

// Inside returns a term without its parentheses.
func (ts Tokens) Inside() Tokens {
	if len(ts) < 2 {
		return nil
	}
	return ts[1 : len(ts)-1]
}

// Text spells the tokens as they stand in sql, with one space for whatever lay between two.
func (ts Tokens) Text(sql string) string {
	var b strings.Builder
	for i, t := range ts {
		if i > 0 && ts[i-1].End != t.Start {
			b.WriteByte(' ')
		}
		b.WriteString(sql[t.Start:t.End])
	}
	return b.String()
}
